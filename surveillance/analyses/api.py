from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, HttpResponse
from django_filters import NumberFilter
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import MANAGERS, STAFF, Rule, only
from surveillance.access.scopes import visible
from surveillance.analyses import excerpts, imports, inbox, listing, serializers
from surveillance.analyses.models import Analysis, Instrument, Span
from surveillance.analyses.procedure_views import MARKERS
from surveillance.intake import corrections, retention
from surveillance.intake.api import answer_import
from surveillance.intake.filters import ProcedureFilters
from surveillance.intake.models import Procedure
from surveillance.pages.api import ReadEndpoint, table_download
from surveillance.pages.filters import Filters
from surveillance.registry.models import Room
from surveillance.registry.serializers import TableOutcomeSerializer


def excerpt(name: str, media_type: str) -> Callable[[Any], Any]:
    described = extend_schema(
        parameters=[OpenApiParameter("event_id", int, "path")], responses={(200, media_type): bytes}
    )
    return lambda method: described(action(detail=True, url_path=f"events/(?P<event_id>[0-9]{{1,18}})/{name}")(method))


class Procedures(ReadEndpoint[Procedure]):
    """A procedure counts when its `exclusion` is empty. `counts` holds its latest counts for each span."""

    access = Rule(STAFF, MANAGERS)
    queryset = listing.listed().prefetch_related("tallies__qualities")
    serializer_class = serializers.ProcedureSerializer
    filterset_class = ProcedureFilters

    def _shown(self, procedure: Procedure, status: int = 200) -> Response:
        return Response(self.get_serializer(listing.listed().get(pk=procedure.pk)).data, status)

    @extend_schema(responses=serializers.PileSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def inbox(self, request: Request) -> Response:
        """How many wait for each reason, and the remedy. List them with the filter `standing`."""
        return Response(
            serializers.PileSerializer(inbox.piles(self.filter_queryset(self.get_queryset())), many=True).data
        )

    # JSON alone: a form leaves out what is false, and here what is left out must stay as it is.
    @extend_schema(request=serializers.FixSerializer, responses={204: None})
    @action(detail=False, methods=["post"], parser_classes=[JSONParser])
    def correct(self, request: Request) -> Response:
        """Correct one procedure or many, all or none."""
        inbox.fix(**self.validated(serializers.FixSerializer))
        return Response(status=204)

    @extend_schema(request=serializers.WithdrawalSerializer)
    @action(detail=True, methods=["post"], access=only(MARKERS))
    def withdrawal(self, request: Request, pk: str) -> Response:
        """Mark the withdrawal. Its counts are ready at once, with no new decoding."""
        procedure = self.get_object()
        corrections.mark_withdrawal(procedure, **self.validated(serializers.WithdrawalSerializer))
        return self._shown(procedure)

    @extend_schema(request=serializers.SplitSerializer, responses={201: serializers.ProcedureSerializer})
    @action(detail=True, methods=["post"], access=only(MARKERS))
    def split(self, request: Request, pk: str) -> Response:
        """Split it between two patients. The answer is the second procedure."""
        return self._shown(corrections.split(self.get_object(), **self.validated(serializers.SplitSerializer)), 201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="opt-out")
    def opt_out(self, request: Request, pk: str) -> Response:
        """Erase its video and pictures for good, held or not. The counts stay."""
        procedure = self.get_object()
        retention.opt_out(procedure)
        return self._shown(procedure)

    @extend_schema(responses=serializers.EventSerializer(many=True), filters=False)
    @action(detail=True)
    def events(self, request: Request, pk: str) -> Response:
        """Its events, in time order. Frames are on its video's 30 fps timeline."""
        procedure = self.get_object()
        events: QuerySet[Any] = excerpts.events_of(procedure, excerpts.current_analysis(procedure))
        page: Any = self.paginate_queryset(events)
        return self.get_paginated_response(serializers.EventSerializer(page, many=True).data)

    @excerpt("picture", "image/jpeg")
    def picture(self, request: Request, pk: str, event_id: str) -> HttpResponse:
        """Cropped to the endoscopic picture. The viewing is written in the audit trail."""
        return excerpts.picture(self.get_object(), int(event_id))

    @excerpt("clip", "video/mp4")
    def clip(self, request: Request, pk: str, event_id: str) -> HttpResponse:
        """Cropped to the endoscopic picture. The viewing is written in the audit trail."""
        return excerpts.clip(request, self.get_object(), int(event_id))

    @extend_schema(parameters=[OpenApiParameter("at", float)], responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def still(self, request: Request, pk: str) -> HttpResponse:
        """The cropped picture `at` so many seconds into it. The viewing is written in the audit trail."""
        return excerpts.still(self.get_object(), request.query_params.get("at", "0"))

    @table_download
    def export(self, request: Request, suffix: str) -> FileResponse:
        """The procedures that the list's filters select, as a table."""
        return listing.export_procedures(self.filter_queryset(self.get_queryset()), suffix)

    @extend_schema(request=serializers.CountsImportSerializer, responses=TableOutcomeSerializer)
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    def import_table(self, request: Request) -> Response:
        """Import counts that were measured elsewhere: all of the table or nothing."""
        values = self.validated(serializers.CountsImportSerializer)
        table = values["file"], visible(Room, request.user), values["instrument"], Span(values["span"])
        return answer_import(
            values, lambda: imports.outcome_of(imports.import_counts(*table, values.get("date_order")))
        )


class AnalysisFilters(Filters):
    video = NumberFilter(min_value=0, max_value=10**18)

    class Meta:
        model = Analysis
        fields = ["instrument"]


class Analyses(ReadEndpoint[Analysis]):
    """Analyses never change. A later one supersedes an earlier."""

    access = Rule(STAFF)
    queryset = Analysis.objects.defer("results")
    serializer_class = serializers.AnalysisSerializer
    filterset_class = AnalysisFilters


class Instruments(ReadEndpoint[Instrument]):
    """What measured the counts. Those of different instruments are never compared."""

    access = Rule(STAFF)
    queryset = Instrument.objects.all()
    serializer_class = serializers.InstrumentSerializer
    filterset_fields = ["key", "imported"]


router = SimpleRouter()
router.register("procedures", Procedures)
router.register("analyses", Analyses)
router.register("instruments", Instruments)
