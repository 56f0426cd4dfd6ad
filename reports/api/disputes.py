from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from reports import clips
from reports.disputes import assign_dispute, close_dispute
from reports.models import Dispute, Outcome, ReleasedClip
from reports.orders import LONGEST_TEXT
from reports.views.disputes import event_of, listed
from surveillance.access.rules import MANAGERS, OFFICERS, OVERSEERS, Rule, only
from surveillance.accounts.models import User
from surveillance.pages.api import ReadEndpoint, ReasonSerializer, RecordSerializer, VisibleRecord, download
from surveillance.pages.signing import Signatures, SigningSerializer

CLIP = "procedures/(?P<procedure>[0-9]{1,18})/events/(?P<event>[0-9]{1,18})"
IN_PATH = [OpenApiParameter(name, int, "path") for name in ("procedure", "event")]


class ReleasedClipSerializer(RecordSerializer[ReleasedClip]):
    class Meta:
        model = ReleasedClip
        exclude = ["dispute"]


class DisputeSerializer(RecordSerializer[Dispute]):
    is_overdue = serializers.BooleanField(read_only=True)

    class Meta:
        model = Dispute
        exclude = ["videos_held"]


class DisputeDetailSerializer(DisputeSerializer):
    clips = ReleasedClipSerializer(many=True, read_only=True)
    signatures = Signatures()


class AssignDisputeSerializer(ReasonSerializer):
    owner = VisibleRecord(queryset=User.objects.all())
    due_on = serializers.DateField()


class CloseDisputeSerializer(SigningSerializer):
    outcome = serializers.ChoiceField(Outcome.choices)
    answer = serializers.CharField(max_length=LONGEST_TEXT, help_text="The vendor reads it.")


class WithdrawClipSerializer(ReasonSerializer):
    clip = serializers.CharField(help_text="Its number.")


class DisputeEndpoint(ReadEndpoint[Dispute]):
    """Vendors' disputes of their reports."""

    access = Rule(OVERSEERS, MANAGERS)
    queryset = listed()
    filterset_fields = ["outcome", "owner"]
    search_fields = ["number", "report__number"]

    def get_serializer_class(self) -> type[DisputeSerializer]:
        return DisputeSerializer if self.action == "list" else DisputeDetailSerializer

    @extend_schema(request=AssignDisputeSerializer)
    @action(detail=True, methods=["post"])
    def assign(self, request: Request, pk: str) -> Response:
        assign_dispute(self.get_object(), **self.validated(AssignDisputeSerializer))
        return self.retrieve(request)

    @extend_schema(request=CloseDisputeSerializer)
    @action(detail=True, methods=["post"], access=only(OFFICERS))
    def close(self, request: Request, pk: str) -> Response:
        """Sign its outcome. "superseded" needs the report's correction to have been issued."""
        close_dispute(self.get_object(), **self.validated(CloseDisputeSerializer))
        return self.retrieve(request)

    @extend_schema(parameters=IN_PATH)
    @download("video/mp4", url_path=f"{CLIP}/clip", access=Rule(OFFICERS))
    def clip(self, request: Request, pk: str, procedure: str, event: str) -> HttpResponse:
        """An event's cropped clip, which you must view before you release it."""
        dispute = self.get_object()
        return clips.view_clip(request, dispute, *event_of(dispute, int(procedure), int(event)))

    @extend_schema(parameters=IN_PATH, request=SigningSerializer)
    @action(detail=True, methods=["post"], url_path=f"{CLIP}/release", access=only(OFFICERS))
    def release(self, request: Request, pk: str, procedure: str, event: str) -> Response:
        """Let the vendor view that clip."""
        dispute = self.get_object()
        clips.release_clip(dispute, *event_of(dispute, int(procedure), int(event)), **self.validated(SigningSerializer))
        return self.retrieve(request)

    @extend_schema(request=WithdrawClipSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take a released clip back."""
        dispute, values = self.get_object(), self.validated(WithdrawClipSerializer)
        clips.withdraw_clip(get_object_or_404(dispute.clips, number=values["clip"]), values["reason"])
        return self.retrieve(request)
