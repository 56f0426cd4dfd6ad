"""A vendor's own API. Every field is named here, so that none that is added to a record leaks."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from reports import clips, delivery
from reports.disputes import raise_dispute
from reports.models import Dispute, ReleasedClip, Report
from reports.orders import LONGEST_TEXT
from reports.views.frame import VENDORS, pdf_response
from reports.views.issued import listed
from reports.views.portal import disputes_of, released
from surveillance.access.rules import Rule, only, signed_in
from surveillance.pages.api import Endpoint, ReadEndpoint, download
from surveillance.pages.signing import SignatureSerializer

NUMBER = "[0-9A-Z-]{1,20}"


class VendorDisputeSerializer(serializers.ModelSerializer[Dispute]):
    owner = serializers.CharField(source="owner.name", allow_null=True)
    signatures = SignatureSerializer(many=True)
    clips = serializers.ListField(child=serializers.CharField(), source="clip_numbers")

    class Meta:
        model = Dispute
        fields = [
            *("number", "raised_at", "grounds", "owner", "due_on"),
            *("outcome", "answer", "closed_at", "signatures", "clips"),
        ]


class VendorReportSerializer(serializers.ModelSerializer[Report]):
    subject = serializers.CharField()
    period = serializers.CharField()
    disputed = serializers.BooleanField()
    supersedes = serializers.CharField(source="supersedes.number", allow_null=True)
    superseded_by = serializers.CharField(source="successor.number", allow_null=True)
    acknowledged_at = serializers.DateTimeField(source="acknowledgement.at", allow_null=True)

    class Meta:
        model = Report
        fields = [
            *("number", "kind", "subject", "period", "verdict", "summary", "issued_at", "pdf_sha256", "certificate"),
            *("supersedes", "correction", "superseded_by", "acknowledged_at", "disputed"),
        ]


class VendorReportDetailSerializer(VendorReportSerializer):
    signatures = SignatureSerializer(many=True, read_only=True)
    disputes = serializers.SerializerMethodField()

    class Meta(VendorReportSerializer.Meta):
        fields = [*VendorReportSerializer.Meta.fields, "signatures", "disputes"]

    @extend_schema_field(VendorDisputeSerializer(many=True))
    def get_disputes(self, report: Report) -> Any:
        return VendorDisputeSerializer(disputes_of(report), many=True).data


class GroundsSerializer(serializers.Serializer[Any]):
    grounds = serializers.CharField(max_length=LONGEST_TEXT)


class VendorReportEndpoint(ReadEndpoint[Report]):
    """The reports that have been issued to your company."""

    access = only(VENDORS)
    queryset = listed()
    lookup_field, lookup_value_regex = "number", NUMBER
    filterset_fields = ["kind", "verdict"]
    search_fields = ["number"]

    def get_serializer_class(self) -> type[VendorReportSerializer]:
        return VendorReportSerializer if self.action == "list" else VendorReportDetailSerializer

    @download("application/pdf")
    def pdf(self, request: Request, number: str) -> HttpResponse:
        """The sealed PDF."""
        return pdf_response(self.get_object())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, number: str) -> Response:
        """Say that you have received it. That is no agreement with it."""
        delivery.acknowledge(self.get_object(), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=GroundsSerializer)
    @action(detail=True, methods=["post"])
    def dispute(self, request: Request, number: str) -> Response:
        raise_dispute(self.get_object(), signed_in(request), **self.validated(GroundsSerializer))
        return self.retrieve(request)


class VendorClipEndpoint(Endpoint[ReleasedClip]):
    access = Rule(VENDORS)
    queryset = released()
    lookup_field, lookup_value_regex = "number", NUMBER
    filter_backends = ()

    @download("video/mp4")
    def video(self, request: Request, number: str) -> HttpResponse:
        """A clip that an officer has released into your dispute."""
        return clips.show_released(request, self.get_object())
