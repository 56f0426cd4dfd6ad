from django.urls import include, path

from reports import views

app_name = "reports"
urlpatterns = [
    path("", views.reports, name="reports"),
    path("issue/", views.issue, name="issue"),
    path("<int:pk>/", views.report, name="report"),
    path("<int:pk>/pdf/", views.pdf, name="pdf"),
    path("<int:pk>/certificate/", views.certificate, name="certificate"),
    path("studies/", include("reports.studies.urls")),
]
