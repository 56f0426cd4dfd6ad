from typing import Any

from rest_framework import serializers

from surveillance.access.rules import ADMINISTRATORS
from surveillance.intake.corrections import checked_time
from surveillance.intake.forms import POLICY_FIELDS, SOURCE_FIELDS
from surveillance.intake.models import Examination, Hold, Outcome, Recording, Source, StoragePolicy
from surveillance.intake.sources import add_source, save_source
from surveillance.intake.worklist import MOST_ENTRIES
from surveillance.pages.api import RecordSerializer, VisibleRecord
from surveillance.registry.models import Room
from surveillance.registry.serializers import SiteTime

ENTRY_TIMES = ("started_at", "ended_at", "withdrawal_started_at", "withdrawal_ended_at")


class SourceSerializer(RecordSerializer[Source]):
    reason = serializers.CharField(write_only=True, required=False, max_length=1000)

    class Meta:
        model = Source
        read_only_fields = ["trouble", "scanned_at", "next_scan_at", "last_file_at"]
        fields = ["id", *SOURCE_FIELDS, "retired", *read_only_fields, "reason"]

    def to_representation(self, source: Source) -> dict[str, Any]:
        hidden = {} if self.context["request"].user.role in ADMINISTRATORS else {"folder": ""}
        return super().to_representation(source) | hidden

    def create(self, values: dict[str, Any]) -> Source:
        values.pop("reason", "")
        return add_source(**values)

    def update(self, source: Source, values: dict[str, Any]) -> Source:
        reason = values.pop("reason", "")
        for name, value in values.items():
            setattr(source, name, value)
        return save_source(source, reason)


class RecordingSerializer(RecordSerializer[Recording]):
    class Meta:
        model = Recording
        exclude = ["path_key", "middle_sha256", "stub", "stored"]


class UploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    room = VisibleRecord(queryset=Room.objects.all())
    path = serializers.CharField(
        required=False, max_length=1000, help_text="The file's name with its folders, which may hold its time."
    )
    started_at = SiteTime(required=False, help_text="Without an offset, on the site's clock.")
    polyp_free = serializers.BooleanField(default=False, help_text="It is a colonoscopy with no lesion seen.")


class ReceiptSerializer(serializers.Serializer[Any]):
    outcome = serializers.ChoiceField(Outcome.choices)
    summary = serializers.CharField()
    recording = serializers.IntegerField(allow_null=True)
    procedure = serializers.IntegerField(allow_null=True)
    page = serializers.CharField(allow_null=True)


class ExaminationSerializer(RecordSerializer[Examination]):
    procedures: "serializers.PrimaryKeyRelatedField[Any]" = serializers.PrimaryKeyRelatedField(
        many=True, read_only=True
    )

    class Meta:
        model = Examination
        exclude = ["reference"]


class WorklistEntrySerializer(serializers.Serializer[Any]):
    """Times without an offset are on the site's clock."""

    room = VisibleRecord(queryset=Room.objects.select_related("site"))
    number = serializers.CharField(required=False, max_length=200, help_text="The system's own. Only a hash is kept.")
    started_at = SiteTime()
    ended_at = SiteTime(required=False, allow_null=True)
    colonoscopy = serializers.BooleanField()
    lesion_seen = serializers.BooleanField(allow_null=True)
    pathology_lesion = serializers.BooleanField(required=False, allow_null=True)
    endoscopist = serializers.CharField(required=False, allow_blank=True, help_text="Only a pseudonym is kept.")
    bowel_prep = serializers.IntegerField(required=False, allow_null=True)
    withdrawal_started_at = SiteTime(required=False, allow_null=True)
    withdrawal_ended_at = SiteTime(required=False, allow_null=True)

    def validate(self, entry: dict[str, Any]) -> dict[str, Any]:
        return entry | {name: checked_time(entry["room"], entry[name]) for name in ENTRY_TIMES if entry.get(name)}


class WorklistSerializer(serializers.Serializer[Any]):
    entries = serializers.ListField(child=WorklistEntrySerializer(), min_length=1, max_length=MOST_ENTRIES)


class HoldSerializer(RecordSerializer[Hold]):
    class Meta:
        model = Hold
        fields = ["id", "procedure", "kind", "reason", "released_at"]
        read_only_fields = ["released_at"]


class PolicySerializer(RecordSerializer[StoragePolicy]):
    class Meta:
        model = StoragePolicy
        fields = POLICY_FIELDS
