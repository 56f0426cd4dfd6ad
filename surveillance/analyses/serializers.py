from typing import Any

from rest_framework import serializers

from surveillance.analyses.forms import MOST_SHIFT_MINUTES
from surveillance.analyses.inbox import MOST_AT_ONCE
from surveillance.analyses.models import Analysis, Event, Instrument, Job, QualityTally, Span, Tally
from surveillance.intake.models import HIGHEST_BOWEL_PREP, Examination, PartsDecision, PolypFree, Procedure
from surveillance.pages.api import ReasonSerializer, RecordSerializer, VisibleRecord
from surveillance.registry.models import Room
from surveillance.registry.serializers import SiteTime, TableImportSerializer


class InstrumentSerializer(RecordSerializer[Instrument]):
    class Meta:
        model = Instrument
        fields = ["id", "key", "name", "settings", "imported"]


class AnalysisSerializer(RecordSerializer[Analysis]):
    class Meta:
        model = Analysis
        exclude = ["results"]


class EventSerializer(RecordSerializer[Event]):
    class Meta:
        model = Event
        fields = ["id", "analysis", "first_frame", "last_frame", "key_frame", "key_box"]


class QualityTallySerializer(RecordSerializer[QualityTally]):
    adequate_percent = serializers.FloatField(read_only=True, allow_null=True)
    adequate_fpd_percent = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = QualityTally
        exclude = ["id", "tally"]


class TallySerializer(RecordSerializer[Tally]):
    fpd_percent = serializers.FloatField(read_only=True, allow_null=True)
    quality = QualityTallySerializer(source="qualities", many=True, read_only=True, help_text="One for each scorer.")

    class Meta:
        model = Tally
        exclude = ["id", "procedure", "current"]


class JobSerializer(RecordSerializer[Job]):
    class Meta:
        model = Job
        fields = ["state", "progress", "attempts", "cause", "analysis"]


class ProcedureSerializer(RecordSerializer[Procedure]):
    version = serializers.IntegerField(source="deployment.version_id", read_only=True, allow_null=True)
    unit = serializers.IntegerField(source="deployment.unit_id", read_only=True, allow_null=True)
    damage = serializers.CharField(source="video.damage", read_only=True, allow_null=True)
    video_erased_at = serializers.DateTimeField(source="video.erased_at", read_only=True, allow_null=True)
    job = JobSerializer(source="video.job", read_only=True, allow_null=True)
    counts = TallySerializer(source="tallies", many=True, read_only=True)

    class Meta:
        model = Procedure
        exclude = ["import_key"]


class PileSerializer(serializers.Serializer[Any]):
    standing = serializers.CharField()
    remedy = serializers.CharField()
    procedures = serializers.IntegerField()


class FixSerializer(ReasonSerializer):
    """Whatever is left out stays as it is."""

    procedures = serializers.ListField(
        child=VisibleRecord(queryset=Procedure.objects.all()), min_length=1, max_length=MOST_AT_ONCE
    )
    polyp_free = serializers.ChoiceField(PolypFree.choices, required=False)
    by_pathology = serializers.BooleanField(required=False, help_text="`polyp_free` comes from pathology.")
    colonoscopy = serializers.BooleanField(required=False)
    follow_worklist = serializers.BooleanField(required=False, help_text="Drop what people stated, but for the time.")
    examination = VisibleRecord(queryset=Examination.objects.all(), required=False, allow_null=True)
    started_at = SiteTime(required=False, help_text="Without an offset, on the site's clock.")
    shift_minutes = serializers.IntegerField(
        required=False, min_value=-MOST_SHIFT_MINUTES, max_value=MOST_SHIFT_MINUTES
    )
    room = VisibleRecord(queryset=Room.objects.all(), required=False)
    endoscopist = serializers.CharField(required=False, allow_blank=True, max_length=200)
    bowel_prep = serializers.IntegerField(required=False, allow_null=True, min_value=0, max_value=HIGHEST_BOWEL_PREP)
    one_patient = serializers.BooleanField(required=False, help_text="It shows one patient, and is no copy.")
    set_aside = serializers.BooleanField(required=False)
    parts = serializers.ChoiceField(PartsDecision.choices, required=False)
    analyze_again = serializers.BooleanField(required=False)


class WithdrawalSerializer(serializers.Serializer[Any]):
    start_s = serializers.FloatField(allow_null=True, help_text="From the procedure's start. Null clears it.")
    end_s = serializers.FloatField(required=False, allow_null=True)


class SplitSerializer(ReasonSerializer):
    at_s = serializers.FloatField(help_text="From the procedure's start.")


class CountsImportSerializer(TableImportSerializer):
    instrument = serializers.CharField(max_length=200, help_text="The method that measured them, and its version.")
    span = serializers.ChoiceField(Span.choices, default=Span.WHOLE)
