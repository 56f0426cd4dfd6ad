from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from reports.studies.issuing import issue_study
from reports.studies.views import pdf_response
from surveillance.access.rules import MANAGERS, STAFF, Rule, signed_in
from surveillance.pages.api import ReadEndpoint, RecordSerializer, VisibleRecord, download
from surveillance.studies.models import SealedStudy, Study


class SealedStudySerializer(RecordSerializer[SealedStudy]):
    class Meta:
        model = SealedStudy
        exclude = ["pdf"]


class StudyToSealSerializer(serializers.Serializer[Any]):
    study = VisibleRecord(queryset=Study.objects.all())


class SealedStudyEndpoint(ReadEndpoint[SealedStudy]):
    """The sealed PDFs of studies. They never change."""

    access = Rule(STAFF, MANAGERS)
    queryset = SealedStudy.objects.defer("pdf")
    serializer_class = SealedStudySerializer
    filterset_fields = ["number"]

    @extend_schema(request=StudyToSealSerializer, responses={status.HTTP_201_CREATED: SealedStudySerializer})
    def create(self, request: Request) -> Response:
        """Seal a study. One that is sealed already gives the same record again."""
        sealed = issue_study(signed_in(request), self.validated(StudyToSealSerializer)["study"])
        return Response(self.get_serializer(sealed).data, status.HTTP_201_CREATED)

    @download("application/pdf")
    def pdf(self, request: Request, pk: str) -> HttpResponse:
        """The sealed PDF."""
        return pdf_response(self.get_object())


router = SimpleRouter()
router.register("sealed-studies", SealedStudyEndpoint)
