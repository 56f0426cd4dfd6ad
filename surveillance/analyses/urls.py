from django.urls import path

from surveillance.analyses import list_views, procedure_views

app_name = "analyses"
urlpatterns = [
    path("inbox/", list_views.inbox_page, name="inbox"),
    path("procedures/", list_views.procedure_list, name="procedures"),
    path("procedures/correct/", list_views.fix, name="fix"),
    path("procedures/import/", list_views.import_counts, name="import-counts"),
    path("procedures/export/<slug:suffix>/", list_views.export, name="export"),
    path("procedures/holds/<int:pk>/release/", procedure_views.release, name="release"),
    path("procedures/<int:pk>/", procedure_views.procedure_page, name="procedure"),
    path("procedures/<int:pk>/progress/", procedure_views.progress, name="progress"),
    path("procedures/<int:pk>/withdrawal/", procedure_views.withdrawal, name="withdrawal"),
    path("procedures/<int:pk>/split/", procedure_views.split, name="split"),
    path("procedures/<int:pk>/hold/", procedure_views.hold, name="hold"),
    path("procedures/<int:pk>/opt-out/", procedure_views.opt_out, name="opt-out"),
    path("procedures/<int:pk>/still/", procedure_views.still, name="still"),
    path("procedures/<int:pk>/events/<int:event_id>/picture/", procedure_views.event_picture, name="picture"),
    path("procedures/<int:pk>/events/<int:event_id>/clip/", procedure_views.event_clip, name="clip"),
]
