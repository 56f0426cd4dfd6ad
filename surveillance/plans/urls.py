from django.urls import path

from surveillance.plans import baseline_views, plan_views

app_name = "plans"
urlpatterns = [
    path("", plan_views.plans, name="plans"),
    path("<int:pk>/", plan_views.plan, name="plan"),
    path("sites/<int:site_id>/sign/", plan_views.sign, name="sign"),
    path("sites/<int:site_id>/outlook/", plan_views.outlook, name="outlook"),
    path("sites/<int:site_id>/units/<int:unit_id>/baseline/", baseline_views.proposal, name="propose"),
    path("baselines/", baseline_views.baselines, name="baselines"),
    path("baselines/<int:pk>/", baseline_views.baseline, name="baseline"),
]
