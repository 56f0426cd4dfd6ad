from django.urls import path

from surveillance.studies import views

app_name = "studies"
urlpatterns = [
    path("", views.studies, name="studies"),
    path("new/", views.new, name="new"),
    path("sample-size/", views.sample_size, name="sample_size"),
    path("<int:pk>/", views.study, name="study"),
]
