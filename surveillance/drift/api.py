from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import MANAGERS, OFFICERS, STAFF, Rule, only, signed_in
from surveillance.drift import answers, decisions, presenting, serializers
from surveillance.drift.forms import KINDS, question_for
from surveillance.drift.models import Upgrade
from surveillance.drift.upgrade_views import UpgradeFilters, listed
from surveillance.intake import corrections
from surveillance.intake.models import Procedure
from surveillance.lesions.detection import detections_of
from surveillance.lesions.wording import trade
from surveillance.pages.api import Endpoint, ReadEndpoint, ReasonSerializer
from surveillance.registry.models import SoftwareVersion
from surveillance.review.causes import cause_changes

SelectionSerializer = serializers.QUESTIONS["versions"]


def _comparing(kind: str) -> Callable[..., Response]:
    def compare(self: Endpoint[Any], request: Request) -> Response:
        chosen = serializers.QUESTIONS[kind](data=request.query_params, context=self.get_serializer_context())
        chosen.is_valid(raise_exception=True)
        question = question_for(signed_in(request), kind, chosen.validated_data)
        result = answers.for_api(question)
        used = {"span": question.span, "instrument": result["instrument"]}
        if "site" in chosen.fields:
            used["site"] = question.first.site and question.first.site.pk
        return Response(serializers.ComparisonSerializer(result | {"selection": chosen.data | used}).data)

    compare.__name__, compare.__doc__ = kind, KINDS[kind].intro
    described = extend_schema(parameters=[serializers.QUESTIONS[kind]], responses=serializers.ComparisonSerializer)
    return described(action(detail=False)(compare))


class Comparisons(Endpoint[SoftwareVersion]):
    access = Rule(STAFF)
    serializer_class = serializers.ComparisonSerializer
    pagination_class = None
    filter_backends = ()

    versions, products, sites, periods, replays = map(_comparing, KINDS)


class Upgrades(ReadEndpoint[Upgrade]):
    """The before-and-after comparison that each change of version opens."""

    access = Rule(STAFF)
    queryset = listed().prefetch_related("deployments")
    serializer_class = serializers.UpgradeComparisonSerializer
    filterset_class = UpgradeFilters

    @extend_schema(responses=serializers.UpgradeEvidenceSerializer)
    @action(detail=True)
    def evidence(self, request: Request, pk: str) -> Response:
        """Both sides of the trade: the decided comparison of false positives, and what each version found."""
        upgrade = self.get_object()
        found = detections_of([upgrade.previous, upgrade.version], [upgrade.site])
        causes = cause_changes(upgrade.previous, upgrade.version, sites=[upgrade.site])
        values = {
            "finding": upgrade.decision and presenting.as_json(decisions.finding_of(upgrade.decision)),
            "lesions": map(asdict, found),
            "trade": trade(*found),
            "causes": causes and asdict(causes),
        }
        return Response(serializers.UpgradeEvidenceSerializer(values).data)

    @extend_schema(request=serializers.DecideAgainSerializer, responses={201: serializers.UpgradeDecisionSerializer})
    @action(detail=True, methods=["post"], url_path="decide-again", access=only(OFFICERS))
    def decide_again(self, request: Request, pk: str) -> Response:
        """Supersede its decision, after a correction of the records that decided it."""
        decision = decisions.decide_again(self.get_object(), **self.validated(serializers.DecideAgainSerializer))
        return Response(serializers.UpgradeDecisionSerializer(decision).data, status=201)


class Replays(ReadEndpoint[Procedure]):
    """Procedures that show an earlier one's video played through a version. They enter paired comparisons only."""

    access = Rule(STAFF, MANAGERS)
    queryset = Procedure.objects.filter(replay_of__isnull=False)
    serializer_class = serializers.ReplaySerializer
    filterset_fields = ["replay_version", "replay_of__id"]

    @extend_schema(request=serializers.MarkReplaySerializer, responses={201: serializers.ReplaySerializer})
    def create(self, request: Request) -> Response:
        """Mark a procedure as a replay, or correct its original or version."""
        values = self.validated(serializers.MarkReplaySerializer)
        corrections.mark_replay(**values)
        return Response(self.get_serializer(Procedure.objects.get(pk=values["procedure"].pk)).data, status=201)

    @extend_schema(request=ReasonSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Say that it is no replay after all."""
        corrections.mark_replay(self.get_object(), None, None, **self.validated(ReasonSerializer))
        return Response(status=204)


router = SimpleRouter()
router.register("comparisons", Comparisons, basename="comparison")
router.register("upgrades", Upgrades)
router.register("replays", Replays, basename="replay")
