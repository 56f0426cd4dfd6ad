from django.urls import path

from surveillance.outbox import views, webhook_views

app_name = "outbox"
urlpatterns = [
    path("mail/", views.mail, name="mail"),
    path("webhooks/", webhook_views.listing, name="webhooks"),
    path("webhooks/add/", webhook_views.add, name="add-webhook"),
    path("webhooks/<int:pk>/", webhook_views.detail, name="webhook"),
    path("webhooks/<int:pk>/change/", webhook_views.change, name="change-webhook"),
    path("webhooks/<int:pk>/secret/", webhook_views.replace_secret, name="replace-secret"),
    path("webhooks/<int:pk>/remove/", webhook_views.remove, name="remove-webhook"),
    path("webhooks/<int:pk>/test/", webhook_views.test, name="test-webhook"),
]
