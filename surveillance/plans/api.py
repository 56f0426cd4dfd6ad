from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import OFFICERS, STAFF, Rule
from surveillance.pages.api import ReadEndpoint, RecordSerializer, VisibleRecord
from surveillance.pages.signing import Signatures, SigningSerializer
from surveillance.plans.baseline_views import listed
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.models import Baseline, Plan
from surveillance.plans.outlook import promises
from surveillance.plans.plans import draft_plan, sign_plan
from surveillance.registry.models import Site, Unit


class PlanSerializer(RecordSerializer[Plan]):
    promises = serializers.SerializerMethodField(help_text="What the settings buy, in words.")

    class Meta:
        model = Plan
        fields = "__all__"

    def get_promises(self, plan: Plan) -> list[str]:
        return promises(plan)


class SignedPlanSerializer(PlanSerializer):
    signatures = Signatures()


class PlanSettingsSerializer(RecordSerializer[Plan]):
    """Settings left out are as in the plan in force, or the defaults; units and workload are as on record."""

    class Meta:
        model = Plan
        fields = ["site", "reason", *Plan.SETTINGS]


class PlanSigningSerializer(SigningSerializer, PlanSettingsSerializer):
    class Meta(PlanSettingsSerializer.Meta):
        fields = [*PlanSettingsSerializer.Meta.fields, "password"]


class PlanEndpoint(ReadEndpoint[Plan]):
    """Signed plans. They never change, and a site's highest number is in force."""

    access = Rule(STAFF, OFFICERS)
    queryset = Plan.objects.all()
    filterset_fields = ["site"]

    def get_serializer_class(self) -> type[PlanSerializer]:
        return PlanSerializer if self.action == "list" else SignedPlanSerializer

    @extend_schema(request=PlanSigningSerializer, responses={status.HTTP_201_CREATED: SignedPlanSerializer})
    def create(self, request: Request) -> Response:
        """Sign a plan."""
        signed = sign_plan(**self.validated(PlanSigningSerializer))
        return Response(SignedPlanSerializer(signed).data, status.HTTP_201_CREATED)

    @extend_schema(request=PlanSettingsSerializer, responses=PlanSerializer)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """The plan that would be signed, and what it buys. Nothing is saved."""
        return Response(PlanSerializer(draft_plan(**self.validated(PlanSettingsSerializer))).data)


class BaselineSerializer(RecordSerializer[Baseline]):
    fpd_percent = serializers.FloatField(read_only=True)
    in_force = serializers.BooleanField(read_only=True, default=False)
    flagged = serializers.BooleanField(read_only=True, default=False, help_text="Its records changed after signing.")

    class Meta:
        model = Baseline
        fields = "__all__"


class SignedBaselineSerializer(BaselineSerializer):
    signatures = Signatures()
    procedures = serializers.SlugRelatedField[Any]("procedure_id", source="members", many=True, read_only=True)
    flags = serializers.SlugRelatedField[Any]("cause", many=True, read_only=True)


class ProposalRequestSerializer(serializers.Serializer[Any]):
    site = VisibleRecord(queryset=Site.objects.all())
    unit = VisibleRecord(queryset=Unit.objects.all())
    since = serializers.DateTimeField(default=None, allow_null=True)


class ProposalSerializer(serializers.Serializer[Any]):
    baseline = BaselineSerializer()
    procedures = serializers.ListField(source="grounds", child=serializers.IntegerField())
    sha256 = serializers.CharField()


class BaselineSigningSerializer(SigningSerializer, ProposalRequestSerializer):
    sha256 = serializers.CharField(max_length=64, help_text="Of the proposal that the signer saw.")
    reason = serializers.CharField(default="", allow_blank=True, max_length=2000)


class BaselineEndpoint(ReadEndpoint[Baseline]):
    """Signed baselines. They never change."""

    access = Rule(STAFF, OFFICERS)
    queryset = listed()
    filterset_fields = ["site", "unit", "plan"]

    def get_serializer_class(self) -> type[BaselineSerializer]:
        return BaselineSerializer if self.action == "list" else SignedBaselineSerializer

    @extend_schema(request=BaselineSigningSerializer, responses={status.HTTP_201_CREATED: SignedBaselineSerializer})
    def create(self, request: Request) -> Response:
        """Sign a proposed baseline."""
        values = self.validated(BaselineSigningSerializer)
        proposal = propose(values["unit"], values["site"], values["since"])
        signed = sign_baseline(values["signer"], proposal, reason=values["reason"], seen=values["sha256"])
        return Response(SignedBaselineSerializer(listed().get(pk=signed.pk)).data, status.HTTP_201_CREATED)

    @extend_schema(request=ProposalRequestSerializer, responses=ProposalSerializer)
    @action(detail=False, methods=["post"])
    def proposal(self, request: Request) -> Response:
        """The baseline that could be signed now, or a 400 that says what it lacks. Nothing is saved."""
        return Response(ProposalSerializer(propose(**self.validated(ProposalRequestSerializer))).data)


router = SimpleRouter()
router.register("plans", PlanEndpoint)
router.register("baselines", BaselineEndpoint)
