from django.urls import path

from surveillance.instruments import views

app_name = "instruments"
urlpatterns = [
    path("", views.instruments, name="instruments"),
    path("register/", views.register, name="register"),
    path("built-in/<slug:task>/", views.go_back, name="go-back-to-built-in"),
    path("models/<int:pk>/", views.model_page, name="model"),
    path("models/<int:pk>/compare/", views.start_trial, name="start-trial"),
    path("models/<int:pk>/go-back/", views.go_back, name="go-back"),
    path("trials/<int:pk>/", views.trial_page, name="trial"),
    path("trials/<int:pk>/activate/", views.activate, name="activate"),
]
