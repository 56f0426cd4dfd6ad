from django.urls import path

from reports.studies import views

urlpatterns = [
    path("<int:pk>/seal/", views.seal, name="study_seal"),
    path("<int:pk>/pdf/", views.pdf, name="study_pdf"),
    path("<int:pk>/certificate/", views.certificate, name="study_certificate"),
]
