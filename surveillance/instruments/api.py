from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import MANAGERS, OVERSEERS, Rule
from surveillance.analyses import active
from surveillance.instruments import activating, registering, tables, trials
from surveillance.instruments.models import Activation, ModelTask, RegisteredModel, Trial, TrialCase
from surveillance.instruments.views import PREPARING, SEEING, SIGNING
from surveillance.pages.api import ReadEndpoint, ReasonSerializer, RecordSerializer, VisibleRecord
from surveillance.pages.signing import Signatures, SigningSerializer


class RegisteredModelSerializer(RecordSerializer[RegisteredModel]):
    class Meta:
        model = RegisteredModel
        exclude = ["files", "taught_on"]


class ModelUploadSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=200)
    provenance = serializers.CharField(max_length=2000, help_text="What it was trained and tested on.")
    files = serializers.ListField(child=serializers.FileField(), help_text=f"{registering.WHICH_FILES}.")


class InUseSerializer(serializers.Serializer[Any]):
    detector_key = serializers.CharField()
    scorer_key = serializers.CharField()
    models = RegisteredModelSerializer(many=True, help_text="A task that has none here uses the built-in model.")
    backlog = serializers.IntegerField(help_text="Kept videos that wait to be measured again.")


class NewTrialSerializer(serializers.Serializer[Any]):
    recordings = serializers.IntegerField(default=trials.RECORDINGS, min_value=1, max_value=trials.MOST_RECORDINGS)
    seed = serializers.IntegerField(required=False, min_value=0, max_value=trials.LARGEST_SEED)


class TrialSerializer(RecordSerializer[Trial]):
    summary = serializers.SerializerMethodField()

    class Meta:
        model = Trial
        fields = "__all__"

    def get_summary(self, trial: Trial) -> str:
        return tables.summary_of(trial)


class TrialCaseSerializer(RecordSerializer[TrialCase]):
    class Meta:
        model = TrialCase
        fields = ["procedure", "analysis", "version", "attempts", "cause", "figures"]


class ActivateSerializer(ReasonSerializer, SigningSerializer):
    pass


class GoBackSerializer(ActivateSerializer):
    task = serializers.ChoiceField(ModelTask.choices)
    model = VisibleRecord(queryset=RegisteredModel.objects.all(), allow_null=True, help_text="Null: the built-in one.")


class ActivationSerializer(RecordSerializer[Activation]):
    class Meta:
        model = Activation
        fields = "__all__"


class SignedActivationSerializer(ActivationSerializer):
    signatures = Signatures()


class Models(ReadEndpoint[RegisteredModel]):
    """A site's own detectors and quality models."""

    access = Rule(OVERSEERS, MANAGERS, all_sites=True)
    queryset = RegisteredModel.objects.all()
    serializer_class = RegisteredModelSerializer
    filterset_fields = ["task", "sha256"]
    large_uploads = True

    @extend_schema(request=ModelUploadSerializer, responses={201: RegisteredModelSerializer})
    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser])
    def register(self, request: Request) -> Response:
        """Register a model that `cadewatch train` wrote. It measures nothing yet."""
        model = registering.register_model(**self.validated(ModelUploadSerializer))
        return Response(self.get_serializer(model).data, 201)

    @extend_schema(responses=InUseSerializer, filters=False)
    @action(detail=False, url_path="in-use", pagination_class=None)
    def in_use(self, request: Request) -> Response:
        """The instruments that new analyses use."""
        outfit = active.Outfit.active()
        models = self.get_queryset().filter(sha256__in=[one.sha256 for one in outfit.models])
        keys = {"detector_key": outfit.detector.key, "scorer_key": outfit.scorer.key}
        return Response(InUseSerializer({**keys, "models": models, "backlog": active.backlog()}).data)

    @extend_schema(request=NewTrialSerializer, responses={201: TrialSerializer})
    @action(detail=True, methods=["post"], access=PREPARING)
    def compare(self, request: Request, pk: str) -> Response:
        """Start a trial of it beside the instrument in use. The trial's `result` is null until it has finished."""
        trial = trials.start_trial(self.get_object(), **self.validated(NewTrialSerializer))
        return Response(TrialSerializer(trial).data, 201)


class Trials(ReadEndpoint[Trial]):
    """In `result`, `current` is the instrument that was in use and `candidate` the registered model."""

    access = SEEING
    queryset = Trial.objects.select_related("model")
    serializer_class = TrialSerializer
    filterset_fields = ["model"]

    @extend_schema(responses=TrialCaseSerializer(many=True), filters=False)
    @action(detail=True)
    def cases(self, request: Request, pk: str) -> Response:
        """The figures of each of its procedures."""
        cases: Any = self.get_object().cases.all()
        return self.get_paginated_response(TrialCaseSerializer(self.paginate_queryset(cases), many=True).data)

    @extend_schema(request=ActivateSerializer, responses={201: SignedActivationSerializer})
    @action(detail=True, methods=["post"], access=SIGNING)
    def activate(self, request: Request, pk: str) -> Response:
        """Sign its model into use. Kept videos are then measured again in the background."""
        activation = activating.activate(trial=self.get_object(), **self.validated(ActivateSerializer))
        return Response(SignedActivationSerializer(activation).data, 201)


class Activations(ReadEndpoint[Activation]):
    """Which model was signed into use, when and why. Each one's own address also gives its signature."""

    access = SEEING
    queryset = Activation.objects.all()
    filterset_fields = ["task", "model"]

    def get_serializer_class(self) -> type[ActivationSerializer]:
        return ActivationSerializer if self.action == "list" else SignedActivationSerializer

    @extend_schema(request=GoBackSerializer, responses={201: SignedActivationSerializer})
    @action(detail=False, methods=["post"], url_path="go-back", access=SIGNING)
    def go_back(self, request: Request) -> Response:
        """Go back to the built-in model, or to one that was in use before. It takes no trial."""
        return Response(self.get_serializer(activating.go_back(**self.validated(GoBackSerializer))).data, 201)


router = SimpleRouter()
router.register("models", Models)
router.register("model-trials", Trials)
router.register("activations", Activations)
