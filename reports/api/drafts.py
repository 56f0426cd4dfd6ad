from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from reports import issuing
from reports.drafting import discard_draft, draft_again, draft_report
from reports.models import Draft, Kind, Paper, Schedule, Signers
from reports.orders import LONGEST_TEXT, order_by
from reports.schedules import save_schedule
from reports.views.drafts import listed, preview_response
from surveillance.access.rules import MANAGERS, OFFICERS, OVERSEERS, Rule, only, signed_in
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.models import Upgrade
from surveillance.monitoring.models import Alert
from surveillance.pages.api import (
    ReadEndpoint,
    ReasonSerializer,
    RecordSerializer,
    VisibleRecord,
    WriteEndpoint,
    download,
)
from surveillance.pages.signing import Signatures, SigningSerializer
from surveillance.registry.models import Product, Site, SoftwareVersion


def _optional(model: Any, help_text: str) -> VisibleRecord[Any]:
    return VisibleRecord(queryset=model.objects.all(), required=False, allow_null=True, help_text=help_text)


def _month(**options: Any) -> serializers.DateField:
    return serializers.DateField(input_formats=["%Y-%m", "iso-8601"], help_text="2026-03, or its first day.", **options)


class RedraftSerializer(serializers.Serializer[Any]):
    instrument = _optional(Instrument, "Needed only where the latest counts come from more than one.")
    conclusion = serializers.CharField(max_length=LONGEST_TEXT, required=False, allow_blank=True)
    paper = serializers.ChoiceField(Paper.choices, required=False)
    signers = serializers.ChoiceField(Signers.choices, required=False)


class ReportCorrectionSerializer(RedraftSerializer):
    correction = serializers.CharField(max_length=LONGEST_TEXT, help_text="What was wrong. Page one says it.")


class ReportOrderSerializer(RedraftSerializer):
    kind = serializers.ChoiceField(Kind.choices)
    product = _optional(Product, "For a periodic report, with its first and last month.")
    first_month = _month(required=False)
    last_month = _month(required=False)
    reference = _optional(SoftwareVersion, "For a comparison.")
    compared = _optional(SoftwareVersion, "For a comparison.")
    upgrade = _optional(Upgrade, "For an upgrade report.")
    alert = _optional(Alert, "For a trend report.")
    site = _optional(Site, "By default, all.")
    span = serializers.ChoiceField(Span.choices, required=False, help_text="By default, the plan's.")
    internal = serializers.BooleanField(required=False, help_text="It goes to no vendor.")


class SignDraftSerializer(SigningSerializer):
    sha256 = serializers.CharField(help_text="Of the snapshot that you have read, as its draft gave it.")


class DraftSerializer(RecordSerializer[Draft]):
    subject = serializers.CharField(read_only=True)
    period = serializers.CharField(read_only=True)

    class Meta:
        model = Draft
        exclude = ["snapshot", "counted", "first_procedure_at", "last_procedure_at"]


class DraftDetailSerializer(DraftSerializer):
    report = serializers.IntegerField(source="report.pk", read_only=True, allow_null=True, help_text="Once issued.")
    signatures = Signatures()
    content = serializers.SerializerMethodField(help_text="What it says, section by section.")

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_content(self, draft: Draft) -> Any:
        return (content := draft.content) and asdict(content)


def drafted(draft: Draft) -> Response:
    return Response(DraftDetailSerializer(draft).data, status.HTTP_201_CREATED)


class DraftEndpoint(ReadEndpoint[Draft]):
    """Reports before their issue. A draft's snapshot never changes."""

    access = Rule(OVERSEERS, MANAGERS)
    queryset = listed()
    filterset_fields = ["state", "kind", "product", "site"]
    search_fields = ["number"]

    def get_serializer_class(self) -> type[DraftSerializer]:
        return DraftSerializer if self.action == "list" else DraftDetailSerializer

    @extend_schema(request=ReportOrderSerializer, responses={status.HTTP_201_CREATED: DraftDetailSerializer})
    def create(self, request: Request) -> Response:
        """Freeze the records as they stand now."""
        return drafted(draft_report(order_by(signed_in(request), self.validated(ReportOrderSerializer))))

    @download("application/pdf")
    def pdf(self, request: Request, pk: str) -> HttpResponse:
        """Its pages, watermarked and with no seal."""
        return preview_response(self.get_object())

    @extend_schema(request=SignDraftSerializer)
    @action(detail=True, methods=["post"], access=only(OFFICERS))
    def sign(self, request: Request, pk: str) -> Response:
        """The last signature issues it. If `report` is then null, `problem` says why, and sealing is tried again."""
        issuing.sign_draft(self.get_object(), **self.validated(SignDraftSerializer))
        return self.retrieve(request)

    @extend_schema(request=RedraftSerializer, responses={status.HTTP_201_CREATED: DraftDetailSerializer})
    @action(detail=True, methods=["post"])
    def redraft(self, request: Request, pk: str) -> Response:
        """Discard it, for a new draft of the same subject."""
        return drafted(draft_again(self.get_object(), **self.validated(RedraftSerializer)))

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def discard(self, request: Request, pk: str) -> Response:
        discard_draft(self.get_object(), **self.validated(ReasonSerializer))
        return self.retrieve(request)


class ReportScheduleSerializer(RecordSerializer[Schedule]):
    next_month = _month()

    class Meta:
        model = Schedule
        fields = "__all__"
        read_only_fields = ["problem"]

    def create(self, validated_data: dict[str, Any]) -> Schedule:
        return self.update(Schedule(), validated_data)

    def update(self, instance: Schedule, validated_data: dict[str, Any]) -> Schedule:
        site = signed_in(self.context["request"]).site_for(validated_data.get("site", instance.site))
        return save_schedule(instance, **validated_data | {"site": site})


class ScheduleEndpoint(WriteEndpoint[Schedule]):
    """Each drafts a product's periodic report a week after a period ends."""

    access = Rule(OVERSEERS, MANAGERS)
    queryset = Schedule.objects.all()
    serializer_class = ReportScheduleSerializer
    filterset_fields = ["product", "site", "paused"]
