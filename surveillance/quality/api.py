from dataclasses import asdict
from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import STAFF, Rule
from surveillance.analyses.models import Scorer
from surveillance.intake.models import Procedure
from surveillance.pages.api import Endpoint, ReadEndpoint, RecordSerializer, table_download
from surveillance.quality import procedures, versions
from surveillance.quality.filters import QualityFilters


class ScorerSerializer(RecordSerializer[Scorer]):
    class Meta:
        model = Scorer
        fields = ["id", "key", "name", "validation", "settings"]


class QualityByVersionSerializer(serializers.Serializer[Any]):
    scorer = ScorerSerializer(allow_null=True)
    versions = serializers.ListField(child=serializers.DictField(), help_text="The rows of the export.")


class ProcedureQualitySerializer(serializers.Serializer[Any]):
    scorer = ScorerSerializer()
    in_use = serializers.BooleanField(help_text="Whether that scorer is the one in use.")
    spans = serializers.ListField(
        child=serializers.DictField(),
        help_text="For each span: `means`, `thirds`, `adequate_percent`, `adequate_minutes`, `fpd_percent`, "
        "`adequate_fpd_percent`, `bands`, and the `poor` stretches in seconds from the procedure's start.",
    )


class Quality(Endpoint[Procedure]):
    """Image quality, and FPD by quality, always by one scorer."""

    access = Rule(STAFF)
    queryset = Procedure.objects.all()
    serializer_class = ProcedureQualitySerializer
    filterset_class = QualityFilters
    pagination_class = None

    def _chosen(self) -> tuple[list[versions.VersionQuality], Scorer | None]:
        filters = QualityFilters(self.request.query_params, self.get_queryset(), request=self.request)
        if not filters.is_valid():
            raise exceptions.ValidationError(filters.errors)
        return filters.chosen()

    def retrieve(self, request: Request, pk: str) -> Response:
        """Of the procedure with this id."""
        if (found := procedures.scored(self.get_object())) is None:
            raise exceptions.NotFound("This procedure's image quality has not been scored.")
        spans = [{"span": one.span, "fpd_percent": one.fpd_percent, **one.summary.as_dict()} for one in found.spans]
        return Response(self.get_serializer({"scorer": found.scorer, "in_use": found.in_use, "spans": spans}).data)

    @extend_schema(responses=QualityByVersionSerializer, filters=True)
    @action(detail=False, url_path="versions")
    def by_version(self, request: Request) -> Response:
        """Means over the procedures that count, for each software version."""
        rows, scorer = self._chosen()
        return Response(QualityByVersionSerializer({"scorer": scorer, "versions": list(map(asdict, rows))}).data)

    @table_download
    def export(self, request: Request, suffix: str) -> FileResponse:
        """The means for each software version, as a table. It takes the same filters."""
        return versions.export(*self._chosen(), suffix)


class Scorers(ReadEndpoint[Scorer]):
    """What scored image quality, and what it was and was not validated on."""

    access = Rule(STAFF)
    queryset = Scorer.objects.all()
    serializer_class = ScorerSerializer
    filterset_fields = ["key"]


router = SimpleRouter()
router.register("quality", Quality, basename="quality")
router.register("scorers", Scorers)
