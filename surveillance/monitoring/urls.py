from django.urls import path

from surveillance.monitoring import alert_views, dashboard_views, handling_views, stream_views

app_name = "monitoring"
urlpatterns = [
    path("monitoring/", dashboard_views.dashboard, name="dashboard"),
    path("monitoring/charts/", stream_views.streams, name="streams"),
    path("monitoring/charts/<int:pk>/", stream_views.stream, name="stream"),
    path("monitoring/sites/<int:site_id>/units/<int:unit_id>/", stream_views.unit, name="unit"),
    path("alerts/", alert_views.alerts, name="alerts"),
    path("alerts/<int:pk>/", alert_views.alert, name="alert"),
    path("alerts/<int:pk>/take-up/", handling_views.take_up, name="take-up"),
    path("alerts/<int:pk>/note/", handling_views.add_note, name="note"),
    path("alerts/<int:pk>/action/", handling_views.add_action, name="action"),
    path("alerts/<int:pk>/decide/", handling_views.decide, name="decide"),
    path("alerts/<int:pk>/close/", handling_views.close, name="close"),
    path("alerts/actions/<int:pk>/done/", handling_views.complete_action, name="complete"),
    path("alerts/actions/<int:pk>/check/", handling_views.check_action, name="check"),
]
