from django.urls import path

from surveillance.drift import views

app_name = "drift"
urlpatterns = [path("", views.compare, name="compare")]
