from django.urls import path

from surveillance.outbox import views

app_name = "outbox"
urlpatterns = [path("", views.mail, name="mail")]
