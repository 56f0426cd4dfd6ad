from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import IsoDateTimeFilter, NumberFilter
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import Serializer

from surveillance.access.rules import ADMINISTRATORS, STAFF, Rule, signed_in
from surveillance.pages.api import Endpoint, ReadEndpoint, WriteEndpoint, table_download
from surveillance.pages.filters import Filters
from surveillance.pages.previews import rehearse
from surveillance.registry import deployments, serializers
from surveillance.registry.kinds import KINDS, Kind
from surveillance.registry.models import Deployment, DeploymentQuerySet, Record
from surveillance.registry.records import delete_record
from surveillance.registry.signals import DeploymentChange
from surveillance.registry.table_views import IMPORTING
from surveillance.registry.tables import TABLES, Table, export_records, import_records


class TableActions(Endpoint[Any]):
    table: Table

    @table_download
    def export(self, request: Request, suffix: str) -> FileResponse:
        """Every record that the caller may see, as a table."""
        return export_records(self.table, suffix, signed_in(request))

    @extend_schema(request=serializers.TableImportSerializer, responses=serializers.TableOutcomeSerializer)
    @action(detail=False, methods=["post"], url_path="import", access=IMPORTING, parser_classes=[MultiPartParser])
    def import_table(self, request: Request) -> Response:
        """Import a CSV or xlsx table: all of it or nothing."""
        values = self.validated(serializers.TableImportSerializer)
        saved = values.pop("confirm")
        run = partial(import_records, self.table, **values)
        return Response(
            serializers.TableOutcomeSerializer({"saved": saved, **asdict(run() if saved else rehearse(run))}).data
        )


class Records(mixins.DestroyModelMixin, TableActions, WriteEndpoint[Any]):
    def perform_destroy(self, record: Record) -> None:
        delete_record(record)


def endpoint_for(kind: Kind) -> type[Records]:
    attributes = {
        "__doc__": f"A {kind.noun} that is in use cannot be deleted: set `retired` instead.",
        "access": kind.rule,
        "queryset": kind.model._default_manager.all(),
        "serializer_class": serializers.serializer_for(kind),
        "filterset_fields": ["retired", kind.key, *filter(None, [kind.parent])],
        "search_fields": [kind.key],
        "table": TABLES[kind.plural],
    }
    return type(kind.plural.capitalize(), (Records,), attributes)


class DeploymentFilters(Filters):
    site = NumberFilter("room__site")
    at = IsoDateTimeFilter(method="running_at", label="Running at this moment")

    class Meta:
        model = Deployment
        fields = ["unit", "version", "room"]

    def running_at(self, rows: DeploymentQuerySet, name: str, moment: Any) -> QuerySet[Deployment]:
        return rows.at(moment)


def changes(request: type[Serializer[Any]], path: str, *, detail: bool = False) -> Callable[[Any], Any]:
    described = extend_schema(request=request, responses=serializers.DeploymentChangeSerializer)
    return lambda method: described(
        action(detail=detail, methods=["post"], url_path=path, serializer_class=request)(method)
    )


class Deployments(TableActions, ReadEndpoint[Deployment]):
    """Which unit ran which version in which room, and when. A time without an offset is on the site's clock."""

    access = Rule(STAFF, ADMINISTRATORS)
    queryset = Deployment.objects.all()
    serializer_class = serializers.DeploymentSerializer
    filterset_class = DeploymentFilters
    table = TABLES["deployments"]

    def _run(self, use_case: Callable[..., DeploymentChange], *, preview: bool = False, **values: Any) -> Response:
        run = partial(deployments.within_sites, signed_in(self.request), partial(use_case, **values))
        change = rehearse(run) if preview else run()
        return Response(serializers.DeploymentChangeSerializer(change, context={"saved": not preview}).data)

    def create(self, request: Request) -> Response:
        """Put a unit into service."""
        return Response(self._run(deployments.deploy, **self.validated()).data["deployments"][0], status=201)

    @changes(serializers.UpgradeSerializer, "upgrade")
    def upgrade(self, request: Request) -> Response:
        """Record that some units began to run another version, or mode."""
        return self._run(deployments.record_upgrade, **self.validated())

    @changes(serializers.RollBackSerializer, "roll-back")
    def roll_back(self, request: Request) -> Response:
        """Return each unit to the version that it ran before."""
        return self._run(deployments.roll_back, **self.validated())

    @changes(serializers.MoveSerializer, "move")
    def move(self, request: Request) -> Response:
        """Move units to other rooms. Two may swap."""
        return self._run(deployments.move, **self.validated())

    @changes(serializers.EndSerializer, "end")
    def end(self, request: Request) -> Response:
        """Take units out of service."""
        return self._run(deployments.take_out_of_service, **self.validated())

    @changes(serializers.CorrectionSerializer, "correct", detail=True)
    def correct(self, request: Request, pk: str) -> Response:
        """Correct a deployment. The answer lists the procedures that move and whatever is flagged."""
        wrong, values = self.get_object(), self.validated()
        return self._run(deployments.correct, preview=not values.pop("confirm"), deployment=wrong, **values)


router = SimpleRouter()
for kind in KINDS.values():
    router.register(kind.plural, endpoint_for(kind), kind.noun)
router.register("deployments", Deployments)
