"""All that a blinded reviewer can ask. No answer here depends on an item's version or on another's own answer."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from surveillance.pages.api import ReadEndpoint
from surveillance.review import answering, media, sheets
from surveillance.review.choices import CHOICES
from surveillance.review.models import Assignment, Stage
from surveillance.review.screen_views import REVIEWING

ITEM = "items/(?P<token>[0-9a-f-]+)"
TOKEN = OpenApiParameter("token", str, "path")


class ReviewLineSerializer(serializers.Serializer[Any]):
    token = serializers.UUIDField()
    answer = serializers.CharField(help_text="One's own or, in consensus, the agreed one. Empty: none yet.")
    originals = serializers.ListField(child=serializers.CharField(), help_text="In consensus, everybody's own.")


class ReviewAssignmentSerializer(serializers.Serializer[Assignment]):
    id = serializers.IntegerField()
    name = serializers.CharField(source="sample")
    consensus = serializers.SerializerMethodField()
    is_due = serializers.BooleanField()

    def get_consensus(self, assignment: Assignment) -> bool:
        return assignment.sample.stage == Stage.CONSENSUS


class ReviewSheetSerializer(ReviewAssignmentSerializer):
    choices = serializers.SerializerMethodField()
    revision = serializers.SerializerMethodField(help_text="Of the consensus: how many answers it has been given.")
    items = serializers.SerializerMethodField()

    def get_choices(self, assignment: Assignment) -> dict[str, str]:
        return {choice.code: choice.label for choice in CHOICES[assignment.sample.kind]}

    def get_revision(self, assignment: Assignment) -> int:
        return sheets.consensus_answers(assignment.sample).count()

    @extend_schema_field(ReviewLineSerializer(many=True))
    def get_items(self, assignment: Assignment) -> list[dict[str, Any]]:
        return [vars(line) for line in sheets.sheet_of(assignment)]


class ReviewAnswerSerializer(serializers.Serializer[Any]):
    choice = serializers.CharField(allow_blank=True, max_length=30, help_text="Empty takes the answer back.")
    consensus = serializers.BooleanField(default=False)


class ReviewHandInSerializer(serializers.Serializer[Any]):
    consensus = serializers.BooleanField(default=False)
    revision = serializers.IntegerField(default=0, help_text="Of the consensus that one agrees to.")


class Assignments(ReadEndpoint[Assignment]):
    """A reviewer's own open samples."""

    access = REVIEWING
    queryset = answering.open_assignments()
    filter_backends = ()

    def get_queryset(self) -> QuerySet[Assignment]:
        return super().get_queryset().filter(reviewer=self.request.user.pk or 0)

    def get_serializer_class(self) -> type[serializers.Serializer[Assignment]]:
        return ReviewSheetSerializer if self.action == "retrieve" else ReviewAssignmentSerializer

    @extend_schema(parameters=[TOKEN], responses={(200, "video/mp4"): bytes, (200, "image/jpeg"): bytes})
    @action(detail=True, url_path=f"{ITEM}/media")
    def media(self, request: Request, pk: str, token: str) -> HttpResponse:
        """An event's clip, or a frame's picture."""
        return media.show_blinded(answering.item_of(self.get_object(), token))

    @extend_schema(parameters=[TOKEN], request=ReviewAnswerSerializer, responses={204: None})
    @action(detail=True, methods=["post"], url_path=f"{ITEM}/answer")
    def answer(self, request: Request, pk: str, token: str) -> Response:
        """Give, change or take back an answer. Every one is kept."""
        assignment = self.get_object()
        answering.give_answer(
            assignment, answering.item_of(assignment, token), **self.validated(ReviewAnswerSerializer)
        )
        return Response(status=204)

    @extend_schema(parameters=[TOKEN], request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path=f"{ITEM}/leave-out")
    def leave_out(self, request: Request, pk: str, token: str) -> Response:
        """Leave out an item whose video cannot be read."""
        assignment = self.get_object()
        answering.leave_out(assignment, answering.item_of(assignment, token))
        return Response(status=204)

    @extend_schema(request=ReviewHandInSerializer, responses={204: None})
    @action(detail=True, methods=["post"], url_path="hand-in")
    def hand_in(self, request: Request, pk: str) -> Response:
        """Close one's own answers, or agree to the consensus."""
        answering.hand_in(self.get_object(), **self.validated(ReviewHandInSerializer))
        return Response(status=204)
