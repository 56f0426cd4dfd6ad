from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import OFFICERS, OVERSEERS, STAFF, Rule, signed_in
from surveillance.pages.api import ReadEndpoint, ReasonSerializer
from surveillance.review import mistakes, results, serializers, sightings, stages
from surveillance.review.drawing import draw_sample
from surveillance.review.models import Sample, Sighting
from surveillance.review.sample_views import listed
from surveillance.review.screen_api import Assignments
from surveillance.review.summaries import summarize

FILE = {(200, "application/octet-stream"): bytes}


class Samples(ReadEndpoint[Sample]):
    """Random samples of events, for their causes, and of frames, to check the detector."""

    access = Rule(OVERSEERS, OFFICERS)
    queryset = listed()
    serializer_class = serializers.ReviewSampleSerializer
    filterset_fields = ["site", "versions"]

    def _shown(self, sample: Sample, status: int = 200) -> Response:
        return Response(self.get_serializer(listed().get(pk=sample.pk)).data, status)

    @extend_schema(request=serializers.ReviewDrawSerializer)
    def create(self, request: Request) -> Response:
        """Draw a sample, hold its videos and ask its reviewers."""
        return self._shown(draw_sample(signed_in(request), **self.validated(serializers.ReviewDrawSerializer)), 201)

    @extend_schema(responses=serializers.ReviewProgressSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=())
    def progress(self, request: Request, pk: str) -> Response:
        """How many items each reviewer has answered."""
        return Response(serializers.ReviewProgressSerializer(results.progress_of(self.get_object()), many=True).data)

    @extend_schema(responses=serializers.ReviewResultsSerializer)
    @action(detail=True)
    def results(self, request: Request, pk: str) -> Response:
        """Empty until the sample is finished."""
        return Response(serializers.ReviewResultsSerializer(results.results_of(self.get_object())).data)

    @extend_schema(parameters=[serializers.ReviewQuestionSerializer], responses=serializers.ReviewSummarySerializer)
    @action(detail=False, access=Rule(STAFF), pagination_class=None, filter_backends=())
    def summary(self, request: Request) -> Response:
        """What all finished samples say of a version, or of the change from it to another."""
        found = summarize(signed_in(request), **self.validated(serializers.ReviewQuestionSerializer))
        return Response(serializers.ReviewSummarySerializer(found).data)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        stages.cancel(sample := self.get_object(), **self.validated(ReasonSerializer))
        return self._shown(sample)

    @extend_schema(request=serializers.ReviewReleaseSerializer)
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Go on without one reviewer."""
        sample, values = self.get_object(), self.validated(serializers.ReviewReleaseSerializer)
        stages.release(get_object_or_404(sample.assignments, pk=values["assignment"]), values["reason"])
        return self._shown(sample)

    @extend_schema(parameters=[OpenApiParameter("suffix", location="path", enum=["csv", "xlsx"])], responses=FILE)
    @action(detail=True, url_path="answers/(?P<suffix>[a-z0-9]+)")
    def answers(self, request: Request, pk: str, suffix: str) -> FileResponse:
        """Every answer ever given, once the sample has ended."""
        return results.export_answers(self.get_object(), suffix)

    @extend_schema(parameters=[OpenApiParameter("mistake", location="path", enum=["false", "missed"])], responses=FILE)
    @action(detail=True, url_path="mistakes/(?P<mistake>[a-z0-9]+)", access=Rule(OFFICERS))
    def mistakes(self, request: Request, pk: str, mistake: str) -> FileResponse:
        """The detector's false or missed boxes, as a ZIP for `cadewatch label import`."""
        return mistakes.export_mistakes(self.get_object(), mistake)


class Sightings(ReadEndpoint[Sighting]):
    """Real lesions that reviewers saw in procedures recorded as polyp-free."""

    access = Rule(OVERSEERS, OFFICERS)
    queryset = Sighting.objects.all()
    serializer_class = serializers.LesionReportSerializer
    filterset_fields = ["outcome"]

    @extend_schema(responses=serializers.LesionEventSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=())
    def events(self, request: Request, pk: str) -> Response:
        """The procedure's events that were called a lesion."""
        return Response(serializers.LesionEventSerializer(sightings.events_of(self.get_object()), many=True).data)

    # JSON alone: a form that left `lesion` out would be read as saying that there is none.
    @extend_schema(request=serializers.LesionDecisionSerializer)
    @action(detail=True, methods=["post"], parser_classes=[JSONParser])
    def decide(self, request: Request, pk: str) -> Response:
        sightings.decide(sighting := self.get_object(), **self.validated(serializers.LesionDecisionSerializer))
        return Response(self.get_serializer(sighting).data)


router = SimpleRouter()
router.register("review-samples", Samples, basename="review-sample")
router.register("review-assignments", Assignments, basename="review-assignment")
router.register("lesion-reports", Sightings, basename="lesion-report")
