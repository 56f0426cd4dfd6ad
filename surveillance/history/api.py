from django.http import FileResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.routers import SimpleRouter

from audit.hashing import HASHED_FIELDS
from surveillance.history.models import TrailEntry
from surveillance.history.views import READING_THE_TRAIL, TrailFilters, export_entries
from surveillance.pages.api import ReadEndpoint, RecordSerializer, table_download


class TrailEntrySerializer(RecordSerializer[TrailEntry]):
    before = serializers.DictField(source="values_before")
    after = serializers.DictField(source="values_after")

    class Meta:
        model = TrailEntry
        fields = [*HASHED_FIELDS, "hash"]


class Trail(ReadEndpoint[TrailEntry]):
    """The audit trail, newest first. Filter by `subject_type` and `subject_id` for one record's history."""

    access = READING_THE_TRAIL
    queryset = TrailEntry.objects.all()
    serializer_class = TrailEntrySerializer
    filterset_class = TrailFilters

    @table_download
    def export(self, request: Request, suffix: str) -> FileResponse:
        """The filtered entries as a table."""
        return export_entries(self.filter_queryset(self.get_queryset()), suffix)


router = SimpleRouter()
router.register("trail", Trail, "trail")
