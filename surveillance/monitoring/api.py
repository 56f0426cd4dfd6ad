from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import Serializer

from surveillance.access.rules import MANAGERS, OFFICERS, STAFF, Rule, signed_in
from surveillance.monitoring import handling, serializers
from surveillance.monitoring.alert_views import AlertFilters
from surveillance.monitoring.dashboard import needs, unit_states
from surveillance.monitoring.models import Action, Alert, Stream, Watch
from surveillance.pages.api import Endpoint, ReadEndpoint

F = TypeVar("F", bound=Callable[..., Response])


def step(request: type[Serializer[Any]], answer: type[Serializer[Any]], **options: Any) -> Callable[[F], F]:
    """A POST on one record, which answers with that record as it then stands."""
    described, posted = extend_schema(request=request, responses=answer), action(["POST"], detail=True, **options)

    def decorate(method: F) -> F:
        return cast("F", described(posted(method)))

    return decorate


class AlertEndpoint(ReadEndpoint[Alert]):
    """Alerts: open, then investigating, then closed."""

    access = Rule(STAFF, OFFICERS)
    queryset = Alert.objects.all()
    filterset_class = AlertFilters

    def get_queryset(self) -> QuerySet[Alert]:
        return super().get_queryset().defer("chart") if self.action == "list" else super().get_queryset()

    def get_serializer_class(self) -> type[serializers.AlertSerializer]:
        return serializers.AlertSerializer if self.action == "list" else serializers.AlertDetailSerializer

    @step(serializers.AlertOwnerSerializer, serializers.AlertDetailSerializer, url_path="take-up")
    def take_up(self, request: Request, pk: str) -> Response:
        """Start the investigation, or hand it to another officer."""
        alert = self.get_object()
        handling.take_up(alert, self.validated(serializers.AlertOwnerSerializer).get("owner", request.user))
        return self.retrieve(request)

    @step(serializers.AlertNoteSerializer, serializers.AlertDetailSerializer, access=Rule(STAFF, MANAGERS))
    def notes(self, request: Request, pk: str) -> Response:
        """Add a note."""
        handling.add_note(self.get_object(), signed_in(request), **self.validated(serializers.AlertNoteSerializer))
        return self.retrieve(request)

    @step(serializers.CorrectiveActionSerializer, serializers.AlertDetailSerializer, url_path="actions")
    def add_action(self, request: Request, pk: str) -> Response:
        """Plan a corrective action."""
        handling.add_action(self.get_object(), **self.validated(serializers.CorrectiveActionSerializer))
        return self.retrieve(request)

    @step(serializers.ReportabilitySerializer, serializers.AlertDetailSerializer)
    def decisions(self, request: Request, pk: str) -> Response:
        """Record whether it is reportable, or that the report has gone."""
        handling.decide(self.get_object(), signed_in(request), **self.validated(serializers.ReportabilitySerializer))
        return self.retrieve(request)

    @step(serializers.AlertClosingSerializer, serializers.AlertDetailSerializer)
    def close(self, request: Request, pk: str) -> Response:
        """Close it, with a reason and a signature."""
        handling.close_alert(alert=self.get_object(), **self.validated(serializers.AlertClosingSerializer))
        return self.retrieve(request)


class ActionEndpoint(ReadEndpoint[Action]):
    """The corrective actions of alerts."""

    access = Rule(STAFF, OFFICERS)
    queryset = Action.objects.all()
    serializer_class = serializers.CorrectiveActionSerializer
    filterset_fields = ["owner", "effective"]

    @step(serializers.ActionDoneSerializer, serializers.CorrectiveActionSerializer, access=Rule(STAFF, MANAGERS))
    def done(self, request: Request, pk: str) -> Response:
        """Record it as done."""
        handling.complete_action(self.get_object(), **self.validated(serializers.ActionDoneSerializer))
        return self.retrieve(request)

    @step(serializers.ActionCheckSerializer, serializers.CorrectiveActionSerializer)
    def check(self, request: Request, pk: str) -> Response:
        """Record whether it worked."""
        handling.check_action(self.get_object(), **self.validated(serializers.ActionCheckSerializer))
        return self.retrieve(request)


class StreamEndpoint(ReadEndpoint[Stream]):
    """The control charts of units and versions."""

    access = Rule(STAFF)
    queryset = Stream.objects.all()
    serializer_class = serializers.StreamSerializer
    filterset_fields = ["site", "kind", "unit", "version"]

    @extend_schema(responses=serializers.PointSerializer(many=True), filters=False)
    @action(detail=True)
    def points(self, request: Request, pk: str) -> Response:
        """Its procedures in time order, each with its sums and their limits."""
        points: QuerySet[Any] = self.get_object().points.select_related("limit").defer("limit__baselines")
        return self.get_paginated_response(serializers.PointSerializer(self.paginate_queryset(points), many=True).data)


class DashboardEndpoint(Endpoint[Watch]):
    access = Rule(STAFF)
    queryset = Watch.objects.all()
    filter_backends = []

    @extend_schema(responses=serializers.UnitStateSerializer(many=True))
    @action(detail=False)
    def units(self, request: Request) -> Response:
        """The state of each unit in service, the most pressing first."""
        page = self.paginate_queryset(unit_states(signed_in(request)))
        return self.get_paginated_response(serializers.UnitStateSerializer(page, many=True).data)

    @extend_schema(responses=serializers.NeedSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def needs(self, request: Request) -> Response:
        """What waits for a person. Empty: nothing does."""
        user = signed_in(request)
        return Response(serializers.NeedSerializer(needs(user, unit_states(user)), many=True).data)


router = SimpleRouter()
router.register("alerts", AlertEndpoint)
router.register("corrective-actions", ActionEndpoint)
router.register("streams", StreamEndpoint)
router.register("monitoring", DashboardEndpoint)
