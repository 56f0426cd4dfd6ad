from functools import partial

from django.urls import path

from surveillance.registry import deployment_views, record_views, table_views
from surveillance.registry.kinds import KINDS
from surveillance.registry.tables import TABLES

app_name = "registry"
urlpatterns = [
    path("units/register/", deployment_views.detector, name="detector"),
    path("units/upgrade/", deployment_views.upgrade, name="upgrade"),
    path("units/roll-back/", deployment_views.roll_back, name="roll-back"),
    path("units/move/", deployment_views.move, name="move"),
    path("units/end/", deployment_views.end, name="end"),
    path("units/deployments/", deployment_views.all_deployments, name="deployment-list"),
    path("units/deployments/add/", deployment_views.deploy, name="deploy"),
    path("units/deployments/<int:pk>/", deployment_views.deployment, name="deployment"),
    path("units/deployments/<int:pk>/correct/", deployment_views.correct, name="correct"),
    path("tables/", table_views.tables, name="tables"),
]
for name, table in TABLES.items():
    urlpatterns += [
        path(f"tables/{name}/import/", table_views.import_, {"table": table}, f"{name}-import"),
        path(f"tables/{name}.<str:suffix>", table_views.export, {"table": table}, f"{name}-export"),
    ]
for kind in KINDS.values():
    model_name = kind.model._meta.model_name
    for route, view, rule, suffix in (
        ("", record_views.records, kind.rule, "-list"),
        ("add/", record_views.add, kind.form_rule, "-add"),
        ("<int:pk>/", record_views.record, kind.rule, ""),
        ("<int:pk>/edit/", record_views.edit, kind.form_rule, "-edit"),
        ("<int:pk>/remove/", record_views.remove, kind.form_rule, "-remove"),
    ):
        urlpatterns.append(path(f"{kind.plural}/{route}", rule(partial(view, kind=kind)), name=f"{model_name}{suffix}"))
