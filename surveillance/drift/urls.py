from django.urls import path

from surveillance.drift import replay_views, upgrade_views, views
from surveillance.drift.forms import KINDS

app_name = "drift"
urlpatterns = [
    path("", views.compare, name="compare"),
    *(path(f"{kind}/", views.compare, {"by": kind}, name=kind) for kind in KINDS if kind != "versions"),
    path("replays/<int:pk>/", replay_views.mark, name="mark-replay"),
    path("upgrades/", upgrade_views.upgrades, name="upgrades"),
    path("upgrades/<int:pk>/", upgrade_views.upgrade_page, name="upgrade"),
    path("upgrades/<int:pk>/decide/", upgrade_views.decide_again, name="decide-again"),
]
