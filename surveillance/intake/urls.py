from django.urls import path

from surveillance.intake import source_views, storage_views, worklist_views

app_name = "intake"
urlpatterns = [
    path("sources/", source_views.source_list, name="sources"),
    path("sources/add/", source_views.add_source, name="add-source"),
    path("sources/<int:pk>/", source_views.source_page, name="source"),
    path("sources/<int:pk>/change/", source_views.change_source, name="change-source"),
    path("sources/<int:pk>/scan/", source_views.scan, name="scan"),
    path("upload/", storage_views.upload, name="upload"),
    path("storage/", storage_views.storage, name="storage"),
    path("storage/change/", storage_views.change_storage, name="change-storage"),
    path("worklist/", worklist_views.worklist, name="worklist"),
    path("worklist/import/", worklist_views.import_worklist, name="import-worklist"),
    path("worklist/<int:pk>/", worklist_views.examination_page, name="examination"),
    path("worklist/<int:pk>/remove/", worklist_views.remove, name="remove-examination"),
]
