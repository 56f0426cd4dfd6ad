from django.urls import path

from surveillance.review import sample_views, screen_views, sighting_views

app_name = "review"
urlpatterns = [
    path("mine/", screen_views.mine, name="mine"),
    path("mine/<int:pk>/", screen_views.screen, name="screen"),
    path("samples/", sample_views.samples, name="samples"),
    path("samples/draw/<slug:kind>/", sample_views.draw, name="draw"),
    path("samples/<int:pk>/", sample_views.sample, name="sample"),
    path("samples/<int:pk>/cancel/", sample_views.cancel, name="cancel"),
    path("samples/<int:pk>/release/<int:assignment_id>/", sample_views.release, name="release"),
    path("samples/<int:pk>/answers.<str:suffix>", sample_views.answers, name="answers"),
    path("samples/<int:pk>/mistakes/<slug:mistake>/", sample_views.mistaken, name="mistakes"),
    path("samples/lesions/", sighting_views.reports, name="sightings"),
    path("samples/lesions/<int:pk>/", sighting_views.report, name="sighting"),
    path("samples/lesions/<int:pk>/decide/", sighting_views.decide, name="decide"),
    path("samples/lesions/<int:pk>/clips/<int:item_id>/", sighting_views.clip, name="sighting_clip"),
    path("results/", sample_views.summary, name="results"),
]
