from datetime import datetime
from typing import Any

from rest_framework import serializers

from surveillance.pages.api import RecordSerializer, VisibleRecord
from surveillance.registry.kinds import Kind
from surveillance.registry.models import Deployment, Record, Room, SoftwareVersion, Unit
from surveillance.registry.records import save_record


class RegistrySerializer(RecordSerializer[Any]):
    kind: Kind
    reason = serializers.CharField(write_only=True, required=False, max_length=1000)

    def create(self, values: dict[str, Any]) -> Record:
        reason = values.pop("reason", "")
        return save_record(self.kind.model(**values), reason)

    def update(self, record: Record, values: dict[str, Any]) -> Record:
        reason = values.pop("reason", "")
        for name, value in values.items():
            setattr(record, name, value)
        return save_record(record, reason)


def serializer_for(kind: Kind) -> type[RegistrySerializer]:
    fields = ["id", *kind.fields, "retired", "reason"]
    untrimmed = {"udi_di": {"trim_whitespace": False}}
    meta = type("Meta", (), {"model": kind.model, "fields": fields, "extra_kwargs": untrimmed})
    return type(f"{kind.noun.capitalize()}Serializer", (RegistrySerializer,), {"Meta": meta, "kind": kind})


class SiteTime(serializers.DateTimeField):
    """A time without an offset stays so, for the use case to read on the site's clock."""

    def enforce_timezone(self, value: datetime) -> datetime:
        return value


class NotesSerializer(serializers.Serializer[Any]):
    change_control_reference = serializers.CharField(required=False, allow_blank=True, max_length=200)
    reason = serializers.CharField(required=False, allow_blank=True, max_length=1000)


class DeploymentSerializer(RecordSerializer[Deployment]):
    started_at = SiteTime()
    ended_at = SiteTime(required=False, allow_null=True)
    reason = serializers.CharField(write_only=True, required=False, max_length=1000)

    class Meta:
        model = Deployment
        fields = [
            "id",
            "unit",
            "version",
            "room",
            "mode",
            "started_at",
            "ended_at",
            "change_control_reference",
            "reason",
        ]


class CorrectionSerializer(NotesSerializer):
    started_at = SiteTime(required=False)
    ended_at = SiteTime(required=False, allow_null=True)
    version = VisibleRecord(queryset=SoftwareVersion.objects.all(), required=False)
    room = VisibleRecord(queryset=Room.objects.all(), required=False)
    mode = serializers.CharField(required=False, allow_blank=True, max_length=100)
    reason = serializers.CharField(max_length=1000)
    confirm = serializers.BooleanField(default=False, help_text="Without it, the answer is a preview.")


class EndSerializer(serializers.Serializer[Any]):
    units = VisibleRecord(queryset=Unit.objects.all(), many=True, allow_empty=False)
    at = SiteTime()
    reason = serializers.CharField(required=False, allow_blank=True, max_length=1000)


class RollBackSerializer(EndSerializer, NotesSerializer):
    pass


class UpgradeSerializer(RollBackSerializer):
    version = VisibleRecord(queryset=SoftwareVersion.objects.all())
    mode = serializers.CharField(required=False, allow_blank=True, max_length=100)


class UnitMoveSerializer(serializers.Serializer[Any]):
    unit = VisibleRecord(queryset=Unit.objects.all())
    room = VisibleRecord(queryset=Room.objects.all())


class MoveSerializer(NotesSerializer):
    moves = UnitMoveSerializer(many=True, allow_empty=False)
    at = SiteTime()

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        moves = values.pop("moves")
        values["rooms"] = {move["unit"]: move["room"] for move in moves}
        if len(values["rooms"]) < len(moves):
            raise serializers.ValidationError({"moves": "A unit is listed twice."})
        return values


class EffectSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    url = serializers.CharField()
    detail = serializers.CharField()


class DeploymentChangeSerializer(serializers.Serializer[Any]):
    saved = serializers.SerializerMethodField()
    deployments = DeploymentSerializer(many=True)
    effects = EffectSerializer(many=True)

    def get_saved(self, change: object) -> bool:
        return bool(self.context["saved"])


class TableImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    date_order = serializers.ChoiceField(["dmy", "mdy"], required=False)
    reason = serializers.CharField(required=False, allow_blank=True, max_length=1000)
    confirm = serializers.BooleanField(default=False, help_text="Without it, the answer is a preview.")


class TableOutcomeSerializer(serializers.Serializer[Any]):
    saved = serializers.BooleanField()
    summary = serializers.CharField()
    headings = serializers.ListField(child=serializers.CharField())
    rows = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))
