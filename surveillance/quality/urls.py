from django.urls import path

from surveillance.quality import views

app_name = "quality"
urlpatterns = [path("", views.overview, name="overview"), path("export/<slug:suffix>/", views.export, name="export")]
