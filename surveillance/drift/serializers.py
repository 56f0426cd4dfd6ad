from typing import Any

from rest_framework import serializers

from surveillance.analyses.models import Span
from surveillance.drift.forms import BELIEVABLE_DAY, INSTRUMENT, KINDS, Choice
from surveillance.drift.models import VERDICTS, Decision, Upgrade
from surveillance.intake.models import Procedure
from surveillance.pages.api import ReasonSerializer, RecordSerializer, VisibleRecord
from surveillance.pages.signing import SigningSerializer
from surveillance.registry.models import SoftwareVersion


def _field(choice: Choice) -> "serializers.Field[Any, Any, Any, Any]":
    optional = choice.otherwise is not None
    text = f"{choice.label}." + (f" By default: {choice.otherwise.lower()}." if choice.otherwise else "")
    options: dict[str, Any] = {"required": not optional, "allow_null": optional, "help_text": text}
    if choice.model is None:
        return serializers.DateField(validators=BELIEVABLE_DAY, **options)
    return VisibleRecord(queryset=choice.model._default_manager.all(), **options)


def _question_serializer(kind: str) -> type[serializers.Serializer[Any]]:
    fields = {name: _field(choice) for name, choice in (KINDS[kind].choices | {"instrument": INSTRUMENT}).items()}
    span = serializers.ChoiceField(Span.choices, required=False, help_text="By default, the whole examination.")
    name = "Selection" if kind == "versions" else f"{kind.capitalize()}Selection"
    return type(f"{name}Serializer", (serializers.Serializer,), fields | {"span": span})


QUESTIONS = {kind: _question_serializer(kind) for kind in KINDS}


class ComparedGroupSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(allow_null=True, help_text="Null where its procedures ran on several.")
    name = serializers.CharField()
    n = serializers.IntegerField()
    frames = serializers.IntegerField()
    flagged_frames = serializers.IntegerField()
    mean_fpd_percent = serializers.FloatField(allow_null=True)
    sd_fpd_percent = serializers.FloatField(allow_null=True)
    median_fpd_percent = serializers.FloatField(allow_null=True)
    mean_flagged_frames_per_minute = serializers.FloatField(allow_null=True)
    sd_flagged_frames_per_minute = serializers.FloatField(allow_null=True)
    mean_boxes = serializers.FloatField(allow_null=True)
    mean_events = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="Of at least 0, 0.5, 1 and 2 s."
    )
    mean_events_per_minute = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    excluded = serializers.DictField(child=serializers.IntegerField(), help_text="Procedures left out, by reason.")
    on_time_known = serializers.BooleanField()


class FindingSerializer(serializers.Serializer[Any]):
    """The keys of `cadewatch compare --json`."""

    groups = ComparedGroupSerializer(many=True)
    ratio = serializers.FloatField(allow_null=True)
    ratio_ci = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    p_value = serializers.FloatField(allow_null=True)
    permutations = serializers.IntegerField()
    exact = serializers.BooleanField()
    tests = serializers.DictField(child=serializers.FloatField(allow_null=True))
    paired = serializers.BooleanField()
    paired_t = serializers.FloatField(allow_null=True)
    wilcoxon = serializers.FloatField(allow_null=True)
    adjusted = serializers.DictField(allow_null=True, help_text="Negative binomial regression.")
    quality = serializers.DictField(allow_null=True, help_text="The ratio before and after allowing for quality.")
    secondary = serializers.ListField(child=serializers.DictField())
    more_needed = serializers.ListField(child=serializers.IntegerField(), allow_null=True)
    instrument = serializers.IntegerField(allow_null=True)
    instrument_error = serializers.DictField(allow_null=True, help_text="What our own detector's error does to it.")
    test_verdict = serializers.ChoiceField(VERDICTS, help_text="Before allowing for that error.")
    verdict = serializers.ChoiceField(VERDICTS)
    method = serializers.DictField()
    summary = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())


class ComparisonSerializer(FindingSerializer):
    """The keys of `cadewatch compare --json`, and what was compared."""

    selection = serializers.DictField()


class UpgradeDecisionSerializer(RecordSerializer[Decision]):
    class Meta:
        model = Decision
        fields = ["number", "decided_at", "verdict", "summary", "ratio", "p_value", "instrument", "reason"]


class UpgradeComparisonSerializer(RecordSerializer[Upgrade]):
    decisions = UpgradeDecisionSerializer(many=True, read_only=True, help_text="The one in force comes first.")

    class Meta:
        model = Upgrade
        exclude = ["stale", "sample_until", "sampled"]


class UpgradeEvidenceSerializer(serializers.Serializer[Any]):
    finding = FindingSerializer(allow_null=True, help_text="Null until it is decided.")
    lesions = serializers.ListField(
        child=serializers.DictField(), help_text="Before and after, as lesions/detection/ gives."
    )
    trade = serializers.CharField()
    causes = serializers.DictField(allow_null=True)


class DecideAgainSerializer(SigningSerializer, ReasonSerializer):
    pass


class ReplaySerializer(RecordSerializer[Procedure]):
    procedure = serializers.IntegerField(source="pk")
    original = serializers.IntegerField(source="replay_of_id")
    version = serializers.IntegerField(source="replay_version_id")

    class Meta:
        model = Procedure
        fields = ["procedure", "original", "version", "exclusion"]


class MarkReplaySerializer(ReasonSerializer):
    procedure = VisibleRecord(queryset=Procedure.objects.all(), help_text="The recording of the replay.")
    original = VisibleRecord(queryset=Procedure.objects.all(), help_text="The procedure whose video was played.")
    version = VisibleRecord(queryset=SoftwareVersion.objects.all(), help_text="What it was played through.")
