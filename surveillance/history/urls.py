from django.urls import path

from surveillance.history import views

app_name = "history"
urlpatterns = [path("", views.entries, name="trail"), path("export.<str:suffix>", views.export, name="export")]
