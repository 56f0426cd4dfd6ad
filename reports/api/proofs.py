"""Seals, verification by upload, and exports for an inspector."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from reports.inspection.exporting import request_export
from reports.models import Export, Report
from reports.seals import change_seal, every_seal, trust_bundle
from reports.views.exports import file_response
from reports.views.frame import certificate_response
from reports.views.seals import checked
from surveillance.access.rules import ADMINISTRATORS, EVERYONE, MANAGERS, OVERSEERS, Rule, only
from surveillance.pages.api import Endpoint, ReadEndpoint, ReasonSerializer, RecordSerializer, download


class SealSerializer(serializers.Serializer[Any]):
    subject = serializers.CharField()
    issuer = serializers.CharField()
    fingerprint = serializers.CharField(help_text="SHA-256 of the certificate.")
    valid_from = serializers.DateTimeField()
    valid_until = serializers.DateTimeField()
    in_use = serializers.BooleanField()
    certificate = serializers.CharField()


class ChangeSealSerializer(ReasonSerializer):
    file = serializers.FileField(required=False, help_text="PKCS#12.")
    passphrase = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    generate = serializers.BooleanField(required=False, help_text="In place of a file.")


class SealedFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="A report, or an export.")


class SealCheckSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    passed = serializers.BooleanField()
    detail = serializers.CharField()


class VerificationSerializer(serializers.Serializer[Any]):
    """The keys of `cadewatch verify --json`, and one more."""

    verified = serializers.BooleanField()
    checks = SealCheckSerializer(many=True)
    summary = serializers.CharField(allow_null=True)
    not_recomputed = serializers.ListField(child=serializers.CharField())
    not_checked = serializers.CharField()
    superseded_by = serializers.CharField(allow_null=True, help_text="The number of its correction.")


class SealEndpoint(Endpoint[Report]):
    """Every seal that this installation has used, the one in use first."""

    access = Rule(EVERYONE, ADMINISTRATORS, shared=True)
    serializer_class = SealSerializer
    pagination_class = None
    filter_backends = ()

    def list(self, request: Request) -> Response:
        return Response(SealSerializer(every_seal(), many=True).data)

    @extend_schema(request=ChangeSealSerializer, responses={status.HTTP_201_CREATED: SealSerializer})
    def create(self, request: Request) -> Response:
        """Seal with another key from now on."""
        change_seal(**self.validated(ChangeSealSerializer))
        return Response(SealSerializer(every_seal()[0]).data, status.HTTP_201_CREATED)

    @download("application/x-pem-file", detail=False)
    def certificates(self, request: Request) -> HttpResponse:
        """All their certificates in one file, for `cadewatch verify --trust`."""
        return certificate_response(trust_bundle())

    @extend_schema(request=SealedFileSerializer, responses=VerificationSerializer)
    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser], access=only(EVERYONE))
    def verify(self, request: Request) -> Response:
        """Check a file against these seals. It is not kept."""
        return Response(checked(request, self.validated(SealedFileSerializer)["file"].file))


class ExportSerializer(RecordSerializer[Export]):
    class Meta:
        model = Export
        fields = ["id", "number", "first_day", "last_day", "requested_at", "requested_by", "problem", "sha256", "size"]
        read_only_fields = [name for name in fields if not name.endswith("_day")]


class ExportEndpoint(ReadEndpoint[Export]):
    """A period's reports, plans, alerts, results and trail, for an inspector. One is ready once it has a `sha256`."""

    access = Rule(OVERSEERS, MANAGERS, all_sites=True)
    queryset = Export.objects.all()
    serializer_class = ExportSerializer

    def create(self, request: Request) -> Response:
        return Response(ExportSerializer(request_export(**self.validated())).data, status.HTTP_201_CREATED)

    @download("application/zip")
    def file(self, request: Request, pk: str) -> HttpResponseBase:
        return file_response(self.get_object())
