from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from reports.api.drafts import DraftDetailSerializer, ReportCorrectionSerializer, drafted
from reports.delivery import send_to_new_contacts
from reports.drafting import draft_report
from reports.issuing import issue_report
from reports.models import Report
from reports.orders import same_subject
from reports.views.frame import pdf_response
from reports.views.issued import listed
from surveillance.access.rules import MANAGERS, STAFF, Rule, signed_in
from surveillance.drift.api import SelectionSerializer
from surveillance.drift.forms import selection_for
from surveillance.pages.api import ReadEndpoint, RecordSerializer, download
from surveillance.pages.signing import SignatureSerializer


class ReportSerializer(RecordSerializer[Report]):
    subject = serializers.CharField(read_only=True)
    period = serializers.CharField(read_only=True)
    flagged = serializers.BooleanField(read_only=True, help_text="The records behind it have changed since its issue.")
    disputed = serializers.BooleanField(read_only=True)
    superseded_by = serializers.IntegerField(source="successor.pk", read_only=True, allow_null=True)
    acknowledged_at = serializers.DateTimeField(source="acknowledgement.at", read_only=True, allow_null=True)

    class Meta:
        model = Report
        exclude = ["snapshot", "first_procedure_at", "last_procedure_at"]


class ReportDeliverySerializer(serializers.Serializer[Any]):
    recipient = serializers.EmailField(source="mail.recipient")
    queued_at = serializers.DateTimeField(source="mail.queued_at")
    attempts = serializers.IntegerField(source="mail.attempts")
    last_error = serializers.CharField(source="mail.last_error")
    sent_at = serializers.DateTimeField(source="mail.sent_at", allow_null=True)


class ReportDetailSerializer(ReportSerializer):
    signatures = SignatureSerializer(many=True, read_only=True)
    deliveries = ReportDeliverySerializer(many=True, read_only=True)


class ReportEndpoint(ReadEndpoint[Report]):
    """Issued reports. They never change."""

    access = Rule(STAFF, MANAGERS)
    queryset = listed()
    filterset_fields = ["kind", "product", "reference", "compared", "site", "span", "verdict", "vendor"]
    search_fields = ["number"]

    def get_serializer_class(self) -> type[ReportSerializer]:
        return ReportSerializer if self.action == "list" else ReportDetailSerializer

    @extend_schema(request=SelectionSerializer, responses={status.HTTP_201_CREATED: ReportDetailSerializer})
    def create(self, request: Request) -> Response:
        """Seal a comparison of two versions at once. It is watermarked NOT SIGNED, and no vendor gets it."""
        issued = issue_report(selection_for(signed_in(request), self.validated(SelectionSerializer)))
        return Response(self.get_serializer(listed().get(pk=issued.pk)).data, status.HTTP_201_CREATED)

    @download("application/pdf")
    def pdf(self, request: Request, pk: str) -> HttpResponse:
        """The sealed PDF."""
        return pdf_response(self.get_object())

    @extend_schema(request=ReportCorrectionSerializer, responses={status.HTTP_201_CREATED: DraftDetailSerializer})
    @action(detail=True, methods=["post"])
    def correct(self, request: Request, pk: str) -> Response:
        """Draft a correction. Once signed, it supersedes this report."""
        wrong = self.get_object()
        return drafted(
            draft_report(same_subject(wrong, supersedes=wrong, **self.validated(ReportCorrectionSerializer)))
        )

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def send(self, request: Request, pk: str) -> Response:
        """Mail it to those of its vendor's contacts who have not had it."""
        send_to_new_contacts(self.get_object())
        return self.retrieve(request)
