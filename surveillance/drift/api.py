from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import STAFF, Rule, signed_in
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.forms import selection_for
from surveillance.drift.versions import compare_versions
from surveillance.pages.api import Endpoint, VisibleRecord
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.stats import wording
from surveillance.stats.comparison import Verdict


class SelectionSerializer(serializers.Serializer[Any]):
    reference = VisibleRecord(queryset=SoftwareVersion.objects.all(), help_text="A software version.")
    compared = VisibleRecord(queryset=SoftwareVersion.objects.all(), help_text="Another software version.")
    span = serializers.ChoiceField(Span.choices, required=False, help_text="By default, the whole examination.")
    site = VisibleRecord(queryset=Site.objects.all(), required=False, allow_null=True, help_text="By default, all.")
    instrument = VisibleRecord(
        queryset=Instrument.objects.all(),
        required=False,
        allow_null=True,
        help_text="Needed only where the procedures' latest counts come from more than one.",
    )


class ComparedGroupSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField()
    name = serializers.CharField()
    n = serializers.IntegerField()
    frames = serializers.IntegerField()
    flagged_frames = serializers.IntegerField()
    mean_fpd_percent = serializers.FloatField(allow_null=True)
    sd_fpd_percent = serializers.FloatField(allow_null=True)
    median_fpd_percent = serializers.FloatField(allow_null=True)
    mean_flagged_frames_per_minute = serializers.FloatField(allow_null=True)
    sd_flagged_frames_per_minute = serializers.FloatField(allow_null=True)
    mean_boxes = serializers.FloatField(allow_null=True)
    mean_events = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="Of at least 0, 0.5, 1 and 2 s."
    )
    mean_events_per_minute = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    excluded = serializers.DictField(child=serializers.IntegerField(), help_text="Procedures left out, by reason.")
    on_time_known = serializers.BooleanField()


class ComparisonSerializer(serializers.Serializer[Any]):
    """The keys of `cadewatch compare --json`, and what was compared."""

    selection = SelectionSerializer()
    groups = ComparedGroupSerializer(many=True)
    ratio = serializers.FloatField(allow_null=True)
    ratio_ci = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    p_value = serializers.FloatField(allow_null=True)
    permutations = serializers.IntegerField()
    exact = serializers.BooleanField()
    tests = serializers.DictField(child=serializers.FloatField(allow_null=True))
    verdict = serializers.ChoiceField([(verdict.value, wording.HEADLINES[verdict]) for verdict in Verdict])
    method = serializers.DictField()
    summary = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())


class ComparisonEndpoint(Endpoint[SoftwareVersion]):
    access = Rule(STAFF)
    serializer_class = ComparisonSerializer
    pagination_class = None
    filter_backends = ()

    @extend_schema(parameters=[SelectionSerializer], responses=ComparisonSerializer(many=False))
    @action(detail=False)
    def versions(self, request: Request) -> Response:
        """Compare the false positives of two software versions."""
        chosen = SelectionSerializer(data=request.query_params, context=self.get_serializer_context())
        chosen.is_valid(raise_exception=True)
        comparison = compare_versions(selection_for(signed_in(request), chosen.validated_data))
        result = wording.as_json(comparison.result, comparison.limits)
        for group, arm in zip(result["groups"], comparison.arms, strict=True):
            group.update(version=arm.version.pk, excluded=arm.counts.excluded, on_time_known=arm.counts.on_time_known)
        return Response(ComparisonSerializer(result | {"selection": comparison.selection}).data)


router = SimpleRouter()
router.register("comparisons", ComparisonEndpoint, basename="comparison")
