from django.urls import path

from surveillance.lesions import views

app_name = "lesions"
urlpatterns = [
    path("", views.lesions, name="lesions"),
    path("import/", views.import_table, name="import"),
    path("mark/<int:pk>/", views.mark, name="mark"),
    path("<int:pk>/", views.lesion_page, name="lesion"),
    path("<int:pk>/outline/", views.outline, name="outline"),
    path("<int:pk>/change/", views.change, name="change"),
    path("<int:pk>/clear/", views.clear, name="clear"),
    path("<int:pk>/remove/", views.remove, name="remove"),
]
