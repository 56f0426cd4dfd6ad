from typing import Any

from rest_framework import serializers

from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument, Span
from surveillance.pages.api import VisibleRecord
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review.choices import Kind
from surveillance.review.models import Assignment, Sample, Sighting

Plain = serializers.Serializer[Any]


def _pair() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), allow_null=True)


class ReviewDrawSerializer(Plain):
    kind = serializers.ChoiceField(Kind.choices)
    versions = VisibleRecord(queryset=SoftwareVersion.objects.all(), many=True)
    reviewers = VisibleRecord(queryset=User.objects.all(), many=True, help_text="One to three.")
    size = serializers.IntegerField(required=False, help_text="For each version. By default 200 events or 500 frames.")
    seed = serializers.IntegerField(required=False, help_text="By default, a random one.")
    site = VisibleRecord(queryset=Site.objects.all(), required=False, allow_null=True, help_text="By default, all.")
    span = serializers.ChoiceField(Span.choices, required=False)
    since = serializers.DateField(required=False, allow_null=True, help_text="The first day.")
    until = serializers.DateField(required=False, allow_null=True, help_text="The last day.")
    instrument = VisibleRecord(queryset=Instrument.objects.all(), required=False, allow_null=True)


class ReviewPartSerializer(serializers.ModelSerializer[Assignment]):
    class Meta:
        model = Assignment
        fields = ["id", "reviewer", "handed_in_at", "agreed_at", "released_at"]


class ReviewProgressSerializer(Plain):
    assignment = ReviewPartSerializer()
    answered = serializers.IntegerField()


class ReviewSampleSerializer(serializers.ModelSerializer[Sample]):
    assignments = ReviewPartSerializer(many=True)

    class Meta:
        model = Sample
        exclude = ["left_out"]


class ReviewReleaseSerializer(Plain):
    assignment = serializers.IntegerField(min_value=1, max_value=2**63 - 1)
    reason = serializers.CharField(max_length=1000)


class ReviewAgreementSerializer(Plain):
    reviewers = serializers.IntegerField()
    items = serializers.IntegerField()
    unanimous = serializers.IntegerField()
    kappa = serializers.FloatField(allow_null=True)
    kappa_ci = _pair()
    summary = serializers.CharField()


class CauseRowSerializer(Plain):
    cause = serializers.CharField()
    family = serializers.CharField()
    events = serializers.IntegerField()
    percent = serializers.FloatField(allow_null=True)
    percent_ci = _pair()
    per_minute = serializers.FloatField()


class CauseTableSerializer(Plain):
    name = serializers.CharField()
    span = serializers.CharField()
    rows = CauseRowSerializer(many=True)
    events = serializers.IntegerField()
    procedures = serializers.IntegerField()
    minutes = serializers.FloatField()
    events_per_minute = serializers.FloatField()
    no_box = serializers.IntegerField()
    lesions = serializers.IntegerField()
    agreement = ReviewAgreementSerializer(allow_null=True)
    summary = serializers.CharField()


class CauseChangeSerializer(Plain):
    cause = serializers.CharField()
    first_per_minute = serializers.FloatField()
    second_per_minute = serializers.FloatField()
    p_value = serializers.FloatField(allow_null=True)
    p_holm = serializers.FloatField(allow_null=True)
    change = serializers.CharField(help_text="rose, fell or empty.")


class CauseChangesSerializer(Plain):
    first = serializers.SerializerMethodField()
    second = serializers.SerializerMethodField()
    rows = CauseChangeSerializer(many=True)
    summary = serializers.CharField()

    def get_first(self, changes: Any) -> str:
        return str(changes.tables[0].name)

    def get_second(self, changes: Any) -> str:
        return str(changes.tables[1].name)


class CheckedPercentSerializer(Plain):
    percent = serializers.FloatField()
    low = serializers.FloatField()
    high = serializers.FloatField()


class DetectorCheckSerializer(Plain):
    name = serializers.CharField()
    sensitivity = CheckedPercentSerializer(allow_null=True)
    specificity = CheckedPercentSerializer(allow_null=True)
    frames = serializers.IntegerField()
    flagged_frames = serializers.IntegerField()
    unflagged_frames = serializers.IntegerField()
    procedures = serializers.IntegerField()
    false_frames = serializers.IntegerField()
    missed_frames = serializers.IntegerField()
    sites = serializers.ListField(child=serializers.CharField())
    agreement = ReviewAgreementSerializer(allow_null=True)
    summary = serializers.CharField()


class ReviewResultsSerializer(Plain):
    tables = CauseTableSerializer(many=True)
    changes = CauseChangesSerializer(many=True, help_text="For each pair of versions.")
    checks = DetectorCheckSerializer(many=True)


class InstrumentCheckSerializer(Plain):
    instrument = serializers.IntegerField(source="instrument.pk")
    check = DetectorCheckSerializer()


class ReviewQuestionSerializer(Plain):
    version = VisibleRecord(queryset=SoftwareVersion.objects.all())
    compared = VisibleRecord(queryset=SoftwareVersion.objects.all(), required=False)
    site = VisibleRecord(queryset=Site.objects.all(), required=False, help_text="By default, all of one's own.")


class ReviewSummarySerializer(Plain):
    tables = CauseTableSerializer(many=True)
    changes = CauseChangesSerializer(allow_null=True)
    checks = InstrumentCheckSerializer(many=True)


class LesionReportSerializer(serializers.ModelSerializer[Sighting]):
    class Meta:
        model = Sighting
        exclude = ["hold"]


class LesionEventSerializer(Plain):
    event = serializers.IntegerField(source="event_id")
    frame = serializers.IntegerField(help_text="Its key frame, on the video's timeline.")


class LesionDecisionSerializer(Plain):
    lesion = serializers.BooleanField()
    reason = serializers.CharField(max_length=1000)
