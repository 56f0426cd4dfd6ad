from importlib import import_module

from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import DefaultRouter

from cadewatch.metrics import Metrics
from surveillance.access.rules import EVERYONE, Rule
from surveillance.pages.overview import overview
from surveillance.registry.admin import admin_site

api = DefaultRouter()
api.include_format_suffixes = False
api.APIRootView = type("Root", (api.APIRootView,), {"access": Rule(EVERYONE), "__doc__": "The API's lists."})


def add_endpoints(app: str) -> None:
    api.registry.extend(import_module(f"{app}.api").router.registry)


add_endpoints("surveillance.analyses")
add_endpoints("surveillance.intake")
add_endpoints("surveillance.instruments")
add_endpoints("surveillance.quality")
add_endpoints("surveillance.lesions")
add_endpoints("surveillance.review")
add_endpoints("surveillance.plans")
add_endpoints("surveillance.drift")
add_endpoints("surveillance.monitoring")
add_endpoints("surveillance.studies")
add_endpoints("reports")
add_endpoints("reports.studies")
add_endpoints("surveillance.registry")
add_endpoints("surveillance.accounts")
add_endpoints("surveillance.history")
add_endpoints("surveillance.outbox")

urlpatterns = [
    path("", overview, name="overview"),
    path("account/", include("surveillance.accounts.sign_in")),
    path("", include("surveillance.accounts.urls")),
    path("", include("surveillance.analyses.urls")),
    path("intake/", include("surveillance.intake.urls")),
    path("registry/", include("surveillance.registry.urls")),
    path("trail/", include("surveillance.history.urls")),
    path("", include("surveillance.outbox.urls")),
    path("compare/", include("surveillance.drift.urls")),
    path("instruments/", include("surveillance.instruments.urls")),
    path("quality/", include("surveillance.quality.urls")),
    path("lesions/", include("surveillance.lesions.urls")),
    path("review/", include("surveillance.review.urls")),
    path("plans/", include("surveillance.plans.urls")),
    path("", include("surveillance.monitoring.urls")),
    path("studies/", include("surveillance.studies.urls")),
    path("reports/", include("reports.urls")),
    path("admin/", admin_site.urls),
    path("api/v1/", include((api.urls, "api"))),
    path("api/v1/metrics/", Metrics.as_view(), name="metrics"),
    path("api/v1/schema/", Rule(EVERYONE)(SpectacularAPIView.as_view()), name="api-schema"),
    path("api/v1/docs/", Rule(EVERYONE)(SpectacularSwaggerSplitView.as_view(url_name="api-schema")), name="api-docs"),
]
