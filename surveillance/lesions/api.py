from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import MANAGERS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import visible
from surveillance.analyses.procedure_views import MARKERS
from surveillance.intake.api import answer_import
from surveillance.intake.models import Procedure
from surveillance.lesions import imports, marking
from surveillance.lesions.detection import detections_of
from surveillance.lesions.forms import LesionFilters
from surveillance.lesions.models import Lesion
from surveillance.lesions.views import listed
from surveillance.pages.api import ReadEndpoint, ReasonSerializer, RecordSerializer, VisibleRecord
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.registry.serializers import TableImportSerializer, TableOutcomeSerializer


def _pairs(most: int, help_text: str) -> serializers.ListField:
    pair = serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, max_length=most, help_text=help_text)


def _intervals() -> serializers.ListField:
    return _pairs(marking.MOST_INTERVALS, "Starts and ends, in seconds from the procedure's start.")


def _points() -> serializers.ListField:
    return _pairs(marking.MOST_POINTS, "x and y, in the file's displayed pixels.")


class LesionSerializer(RecordSerializer[Lesion]):
    intervals = _intervals()
    score = serializers.DictField(help_text="What the device did about it. Empty until it is analysed.")

    class Meta:
        model = Lesion
        fields = ["id", "procedure", "number", "intervals", "score"]


class MarkLesionSerializer(serializers.Serializer[Any]):
    procedure = VisibleRecord(queryset=Procedure.objects.all())
    start_s = serializers.FloatField()
    end_s = serializers.FloatField()
    number = serializers.IntegerField(
        required=False, help_text="Of a lesion that is seen again. By default, a new one."
    )


class IntervalsSerializer(ReasonSerializer):
    intervals = _intervals()


class OutlineSerializer(serializers.Serializer[Any]):
    frame = serializers.IntegerField(read_only=True, help_text="On the video's timeline.")
    at_s = serializers.FloatField(write_only=True, help_text="From the procedure's start.")
    expert = serializers.CharField(required=False, max_length=200, help_text="Kept as a pseudonym. By default, you.")
    points = _points()


class DetectionChoiceSerializer(serializers.Serializer[Any]):
    version = VisibleRecord(queryset=SoftwareVersion.objects.all())
    site = VisibleRecord(queryset=Site.objects.all(), required=False, allow_null=True, help_text="By default, yours.")


class Lesions(ReadEndpoint[Lesion]):
    """When lesions are in view, where experts outlined them, and whether the device alerted."""

    access = Rule(STAFF, MARKERS)
    queryset = listed().defer("packed_outlines")
    serializer_class = LesionSerializer
    filterset_class = LesionFilters

    @extend_schema(request=MarkLesionSerializer, responses={201: LesionSerializer})
    def create(self, request: Request) -> Response:
        """Mark one stretch in which a lesion is in view. The procedure then no longer counts as polyp-free."""
        return self._shown(marking.mark_interval(**self.validated(MarkLesionSerializer)), 201)

    @extend_schema(request=IntervalsSerializer)
    @action(detail=True, methods=["post"])
    def intervals(self, request: Request, pk: str) -> Response:
        """Replace the stretches in which it is in view."""
        return self._shown(marking.set_intervals(self.get_object(), **self.validated(IntervalsSerializer)))

    @extend_schema(responses=OutlineSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=())
    def outlines(self, request: Request, pk: str) -> Response:
        return Response(OutlineSerializer(self.get_object().outlines, many=True).data)

    @extend_schema(request=OutlineSerializer)
    @action(detail=True, methods=["post"])
    def outline(self, request: Request, pk: str) -> Response:
        """Add an expert's outline on one frame, in place of any that they drew there before."""
        return self._shown(marking.add_outline(self.get_object(), **self.validated(OutlineSerializer)))

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], url_path="remove-outlines", access=only(MANAGERS))
    def remove_outlines(self, request: Request, pk: str) -> Response:
        return self._shown(marking.remove_outlines(self.get_object(), **self.validated(ReasonSerializer)))

    @extend_schema(request=ReasonSerializer, responses={204: None})
    @action(detail=True, methods=["post"], access=only(MANAGERS))
    def remove(self, request: Request, pk: str) -> Response:
        marking.remove_lesion(self.get_object(), **self.validated(ReasonSerializer))
        return Response(status=204)

    @extend_schema(request=TableImportSerializer, responses=TableOutcomeSerializer)
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser], access=only(MANAGERS))
    def import_table(self, request: Request) -> Response:
        """Import a CSV or xlsx table of lesions: all of it or nothing."""
        values = self.validated(TableImportSerializer)
        return answer_import(values, lambda: imports.import_lesions(values["file"], visible(Procedure, request.user)))

    @extend_schema(parameters=[DetectionChoiceSerializer], responses=dict)
    @action(detail=False, filter_backends=())
    def detection(self, request: Request) -> Response:
        """A version's sensitivity per lesion and per frame, time to first alert, FPD outside lesions, IoU and Dice."""
        chosen = self.validated(DetectionChoiceSerializer)
        sites = signed_in(request).site_ids_for(chosen.get("site"))
        return Response(asdict(detections_of([chosen["version"]], sites)[0]))

    def _shown(self, lesion: Lesion, status: int = 200) -> Response:
        return Response(LesionSerializer(self.get_queryset().get(pk=lesion.pk)).data, status=status)


router = SimpleRouter()
router.register("lesions", Lesions)
