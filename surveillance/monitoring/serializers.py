from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from surveillance.accounts.models import User
from surveillance.monitoring import circumstances
from surveillance.monitoring.dashboard import STATES
from surveillance.monitoring.forms import ACTION_FIELDS, DECISION_FIELDS
from surveillance.monitoring.models import Action, Alarm, Alert, Decision, Note, Outcome, Point, Stream
from surveillance.pages.api import RecordSerializer, VisibleRecord
from surveillance.pages.signing import Signatures, SigningSerializer


class AlarmSerializer(RecordSerializer[Alarm]):
    class Meta:
        model = Alarm
        exclude = ["alert"]


class AlertNoteSerializer(RecordSerializer[Note]):
    class Meta:
        model = Note
        fields = ["id", "author", "written_at", "text", "flag"]
        read_only_fields = ["author", "written_at", "flag"]


class CorrectiveActionSerializer(RecordSerializer[Action]):
    class Meta:
        model = Action
        fields = ["id", "alert", *ACTION_FIELDS, "done_at", "result", "checked_at", "effective", "check_result"]
        read_only_fields = [name for name in fields if name not in ACTION_FIELDS]


class ReportabilitySerializer(RecordSerializer[Decision]):
    reportable = serializers.BooleanField()

    class Meta:
        model = Decision
        fields = ["id", *DECISION_FIELDS, "due_on", "decided_by", "decided_at"]
        read_only_fields = ["due_on", "decided_by", "decided_at"]


class AlertSerializer(RecordSerializer[Alert]):
    overdue = serializers.BooleanField(read_only=True)

    class Meta:
        model = Alert
        exclude = ["chart"]


class AlertDetailSerializer(AlertSerializer):
    alarms = AlarmSerializer(many=True, read_only=True)
    notes = AlertNoteSerializer(many=True, read_only=True)
    actions = CorrectiveActionSerializer(many=True, read_only=True)
    decisions = ReportabilitySerializer(many=True, read_only=True, help_text="The one that holds is first.")
    signatures = Signatures()
    sha256 = serializers.CharField(read_only=True, help_text="Of what it shows. Closing takes it.")
    procedures = serializers.SlugRelatedField[Any]("procedure_id", source="members", many=True, read_only=True)
    circumstances = serializers.SerializerMethodField(help_text="changes, contrasts, worst_events and causes.")

    class Meta:
        model = Alert
        fields = "__all__"

    def get_circumstances(self, alert: Alert) -> dict[str, Any]:
        causes = circumstances.causes(alert)
        return {
            "changes": list(map(asdict, circumstances.changes_near(alert))),
            "contrasts": list(map(asdict, circumstances.contrasts(alert))),
            "worst_events": list(map(asdict, circumstances.worst_events(alert))),
            "causes": causes and asdict(causes),
        }


class AlertOwnerSerializer(serializers.Serializer[Any]):
    owner = VisibleRecord(queryset=User.objects.all(), required=False, help_text="Left out: the caller.")


class AlertClosingSerializer(SigningSerializer):
    outcome = serializers.ChoiceField(Outcome.choices)
    closing_reason = serializers.CharField(max_length=5000)
    sha256 = serializers.CharField(max_length=64, help_text="Of the alert as you have read it.")


class ActionDoneSerializer(serializers.Serializer[Any]):
    result = serializers.CharField(max_length=2000)


class ActionCheckSerializer(serializers.Serializer[Any]):
    effective = serializers.BooleanField()
    check_result = serializers.CharField(max_length=2000)


class StreamSerializer(RecordSerializer[Stream]):
    class Meta:
        model = Stream
        fields = "__all__"
        validators: list[Any] = []


class PointSerializer(RecordSerializer[Point]):
    plan = serializers.IntegerField(source="limit.plan_id")
    rise_limit = serializers.FloatField(source="limit.rise")
    fall_limit = serializers.FloatField(source="limit.fall")

    class Meta:
        model = Point
        fields = ["procedure", "at", "plan", "baseline", "frames", "value", "rise", "rise_limit", "fall", "fall_limit"]


class UnitStateSerializer(serializers.Serializer[Any]):
    site = serializers.IntegerField()
    unit = serializers.IntegerField()
    name = serializers.CharField()
    room = serializers.CharField()
    version = serializers.CharField()
    state = serializers.CharField(help_text=f"One of: {', '.join(STATES)}.")
    detail = serializers.CharField()
    baseline = serializers.IntegerField(allow_null=True)
    last_at = serializers.DateTimeField(allow_null=True)
    trend = serializers.ListField(child=serializers.FloatField(), help_text="FPD over the baseline's, oldest first.")
    alerts = serializers.ListField(child=serializers.IntegerField())


class NeedSerializer(serializers.Serializer[Any]):
    tone = serializers.CharField()
    text = serializers.CharField()
    url = serializers.CharField()
