from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import MANAGERS, STAFF, Rule, signed_in
from surveillance.pages.api import ReadEndpoint, RecordSerializer, VisibleRecord
from surveillance.registry.models import Site
from surveillance.stats.validation import wording
from surveillance.stats.validation.design import Design, DesignError
from surveillance.stats.validation.sample_size import Assumptions, sample_sizes
from surveillance.studies.models import Study
from surveillance.studies.running import add_study
from surveillance.studies.views import listed


def _one(help_text: str) -> serializers.CharField:
    return serializers.CharField(max_length=500, required=False, help_text=help_text)


def _several(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=_one(""), max_length=100, required=False, help_text=help_text)


class NewStudySerializer(serializers.Serializer[Any]):
    """Columns go by their headings. Repeat a field to give several."""

    title = serializers.CharField(max_length=200)
    site = VisibleRecord(queryset=Site.objects.all(), required=False, allow_null=True)
    file = serializers.FileField(help_text="CSV or xlsx, a row a case.")
    pictures = serializers.FileField(required=False, help_text="A ZIP of the pictures that `picture` names.")
    truth = _one("The column of the truth.")
    positive = _several("The truth's values that are positive.")
    scores = _several("Columns that are higher in positive cases.")
    lower_is_positive = _several("Those of the scores that run the other way.")
    cutoffs = serializers.ListField(child=serializers.FloatField(), required=False, help_text="One, or one a score.")
    prevalence = serializers.FloatField(required=False, help_text="In the clinic, as a share of 1.")
    patient = _one("By default the column of that name.")
    gate = _one("The column that says whether a case passes the quality gate.")
    gate_above = serializers.FloatField(
        required=False, help_text="The gate's column is a score, and passes above this."
    )
    device = _one("The column of the device's calls.")
    experts = _several("A column for each expert's calls.")
    non_experts = _several("A column for each non-expert's calls.")
    assisted = _several("A column for each non-expert's calls with the device.")
    raters = _several("Two or more columns of answers on one scale.")
    scale = _one("The order of words, lowest first, with commas between.")
    grade = _one("The column of a clinical grade.")
    reference_grade = _one("For Dunnett's test. By default the lowest.")
    split = _one("The column that says training, validation or test. By default one named set or split.")
    test_set = _one("The set to judge. By default the one named test.")
    fold = _one("By default the column of that name.")
    picture = _one("The column of each picture's file or perceptual hash.")


class StudySerializer(RecordSerializer[Study]):
    class Meta:
        model = Study
        exclude = ["packed_cases", "packed_findings"]


class StudyResultSerializer(StudySerializer):
    result = serializers.SerializerMethodField(help_text="What `cadewatch study --json` prints.")

    def get_result(self, study: Study) -> dict[str, Any]:
        found = study.findings
        return wording.as_json(Design.of(found["design"]), found["results"], found["notes"], study.test_set_use)


class StudyPlotSerializer(serializers.Serializer[Any]):
    section = serializers.CharField()
    caption = serializers.CharField()
    svg = serializers.CharField()


class AssumptionsSerializer(serializers.Serializer[Any]):
    expected = serializers.FloatField(help_text="The sensitivity today, as a share of 1.")
    hoped = serializers.FloatField(help_text="The sensitivity to show.")
    power = serializers.FloatField(default=Assumptions.power)
    dropout = serializers.FloatField(default=Assumptions.dropout)
    prevalence = serializers.FloatField(default=Assumptions.prevalence)
    cases_a_patient = serializers.FloatField(default=Assumptions.cases_a_patient)
    correlation = serializers.FloatField(default=Assumptions.correlation)


class StudySizeSerializer(serializers.Serializer[Any]):
    test = serializers.CharField()
    positives = serializers.IntegerField(help_text="Positive cases to analyse.")
    to_enrol = serializers.IntegerField(help_text="Cases of either class, before dropout.")


class StudyEndpoint(ReadEndpoint[Study]):
    """Validation studies. They never change."""

    access = Rule(STAFF, MANAGERS)
    queryset = listed()
    parser_classes = [MultiPartParser]
    large_uploads = True
    filterset_fields = ["site", "test_set"]
    search_fields = ["title"]

    def get_serializer_class(self) -> type[StudySerializer]:
        return StudySerializer if self.action == "list" else StudyResultSerializer

    @extend_schema(request=NewStudySerializer, responses={status.HTTP_201_CREATED: StudyResultSerializer})
    def create(self, request: Request) -> Response:
        """Run a study on a table of cases."""
        values = self.validated(NewStudySerializer)
        title, table = values.pop("title"), values.pop("file")
        options = {"site": values.pop("site", None), "zipped_pictures": values.pop("pictures", None)}
        study = add_study(signed_in(request), title, table, values, **options)
        return Response(self.get_serializer(study).data, status.HTTP_201_CREATED)

    @extend_schema(responses=StudyPlotSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def plots(self, request: Request, pk: str) -> Response:
        """The study's plots, as SVG."""
        return Response(self.get_object().findings["plots"])

    @extend_schema(parameters=[AssumptionsSerializer], responses=StudySizeSerializer(many=True))
    @action(detail=False, url_path="sample-size", pagination_class=None, filter_backends=[])
    def sample_size(self, request: Request) -> Response:
        """How many cases a study needs to show a change in sensitivity, at a two-sided 5%."""
        try:
            sizes = sample_sizes(Assumptions(**self.validated(AssumptionsSerializer)))
        except DesignError as error:
            raise serializers.ValidationError({"non_field_errors": [error.sentence]}) from error
        return Response(StudySizeSerializer(sizes, many=True).data)


router = SimpleRouter()
router.register("studies", StudyEndpoint)
