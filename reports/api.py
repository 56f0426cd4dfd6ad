from collections.abc import Iterable

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from reports.issuing import issue_report
from reports.models import Report
from reports.views import listed, pdf_response
from surveillance.access.rules import MANAGERS, STAFF, Rule, signed_in
from surveillance.drift.api import SelectionSerializer
from surveillance.drift.forms import selection_for
from surveillance.pages.api import ReadEndpoint, RecordSerializer


class AnyType(DefaultContentNegotiation):
    """Lets a client ask for application/pdf. A refusal is still JSON."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return JSONRenderer(), JSONRenderer.media_type


class ReportSerializer(RecordSerializer[Report]):
    flagged = serializers.BooleanField(read_only=True, help_text="The records behind it have changed since its issue.")

    class Meta:
        model = Report
        exclude = ["snapshot", "first_procedure_at", "last_procedure_at"]


class ReportEndpoint(ReadEndpoint[Report]):
    """Issued reports. They never change."""

    access = Rule(STAFF, MANAGERS)
    queryset = listed()
    serializer_class = ReportSerializer
    filterset_fields = ["reference", "compared", "site", "span", "verdict"]
    search_fields = ["number"]

    @extend_schema(request=SelectionSerializer, responses={status.HTTP_201_CREATED: ReportSerializer})
    def create(self, request: Request) -> Response:
        """Compare two software versions, and issue the result as a sealed report."""
        issued = issue_report(selection_for(signed_in(request), self.validated(SelectionSerializer)))
        return Response(self.get_serializer(listed().get(pk=issued.pk)).data, status.HTTP_201_CREATED)

    @extend_schema(responses={(status.HTTP_200_OK, "application/pdf"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AnyType)
    def pdf(self, request: Request, pk: str) -> HttpResponse:
        """The sealed PDF."""
        return pdf_response(self.get_object())


router = SimpleRouter()
router.register("reports", ReportEndpoint)
