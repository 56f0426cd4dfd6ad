from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from audit.context import because
from surveillance.access.rules import ADMINISTRATORS, MANAGERS, STAFF, Rule, only
from surveillance.access.scopes import visible
from surveillance.intake import retention, serializers, sources, uploads, worklist, worklist_table
from surveillance.intake.filters import ExaminationFilters
from surveillance.intake.models import Examination, Hold, Outcome, Procedure, Recording, Source, StoragePolicy
from surveillance.pages.api import Endpoint, ReadEndpoint, ReasonSerializer, WriteEndpoint
from surveillance.pages.imports import Imported
from surveillance.pages.previews import rehearse
from surveillance.registry.models import Room
from surveillance.registry.serializers import TableImportSerializer, TableOutcomeSerializer


def answer_import(values: dict[str, Any], run: Callable[[], Imported]) -> Response:
    """Import a table, or only preview it where the request does not confirm."""
    with because(values.get("reason", "")):
        outcome = run() if values["confirm"] else rehearse(run)
    return Response(TableOutcomeSerializer({"saved": values["confirm"], **asdict(outcome)}).data)


class Sources(WriteEndpoint[Source]):
    """Watched folders. One that is no longer wanted is retired. Only administrators are shown `folder`."""

    access = Rule(STAFF, ADMINISTRATORS)
    queryset = Source.objects.all()
    serializer_class = serializers.SourceSerializer
    filterset_fields = ["room", "retired", "trouble"]
    search_fields = ["name"]

    @extend_schema(request=None, responses={202: None})
    @action(detail=True, methods=["post"], access=only(MANAGERS))
    def scan(self, request: Request, pk: str) -> Response:
        """Scan it now."""
        sources.scan_soon(self.get_object())
        return Response(status=202)


class GuardedUpload(MultiPartParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        uploads.refuse_size(int(parser_context["request"].META.get("CONTENT_LENGTH") or 0))
        return super().parse(stream, media_type, parser_context)


class Recordings(ReadEndpoint[Recording]):
    """The files taken in, by SHA-256. Their names are not kept, and their content cannot be downloaded."""

    access = Rule(STAFF, MANAGERS)
    queryset = Recording.objects.all()
    serializer_class = serializers.RecordingSerializer
    filterset_fields = ["sha256", "replaced"]
    parser_classes = [GuardedUpload]
    large_uploads = True

    @extend_schema(
        request=serializers.UploadSerializer,
        responses={201: serializers.ReceiptSerializer, 200: serializers.ReceiptSerializer},
    )
    def create(self, request: Request) -> Response:
        """Upload one file. Send the parts of a split recording one after another, under the recorder's names."""
        receipt = uploads.upload_recording(**self.validated(serializers.UploadSerializer))
        recording = receipt.recording
        showing = Procedure.objects.filter(video=recording.video_id if recording else 0).order_by("start_s")
        procedure = visible(showing, request.user).first()
        damage = recording.damage if recording else ""
        answer = {
            "outcome": receipt.outcome,
            "summary": f"Held as damaged: the file {damage}" if damage else receipt.outcome.label,
            "recording": recording.pk if recording and procedure else None,
            "procedure": procedure and procedure.pk,
            "page": procedure and procedure.get_absolute_url(),
        }
        return Response(answer, status=201 if receipt.outcome == Outcome.TAKEN else 200)


class Worklist(ReadEndpoint[Examination]):
    """Examinations from the endoscopy reporting system."""

    access = Rule(STAFF, MANAGERS)
    queryset = Examination.objects.prefetch_related("procedures")
    serializer_class = serializers.ExaminationSerializer
    filterset_class = ExaminationFilters

    @extend_schema(request=serializers.WorklistSerializer, responses=TableOutcomeSerializer)
    def create(self, request: Request) -> Response:
        """Add or correct entries, all or none. One is known by its number, or else by its room and start."""
        entries = self.validated(serializers.WorklistSerializer)["entries"]
        try:
            return answer_import({"confirm": True}, lambda: worklist_table.outcome_of(worklist.file_entries(entries)))
        except worklist.EntryError as error:
            raise ValidationError({"entries": f"Entry {error.index + 1}: {' '.join(error.messages)}."}) from None

    @extend_schema(request=TableImportSerializer, responses=TableOutcomeSerializer)
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    def import_table(self, request: Request) -> Response:
        """Import a CSV or xlsx worklist: all of it or nothing."""
        values = self.validated(TableImportSerializer)
        table = values["file"], visible(Room, request.user), values.get("date_order")
        return answer_import(values, lambda: worklist_table.outcome_of(worklist_table.import_worklist(*table)))

    @extend_schema(request=ReasonSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def remove(self, request: Request, pk: str) -> Response:
        """Remove an entry that was cancelled or made in error."""
        worklist.remove_examination(self.get_object(), **self.validated(ReasonSerializer))
        return Response(status=204)


class Holds(ReadEndpoint[Hold]):
    """An open hold keeps a procedure's video past its retention time."""

    access = Rule(STAFF, MANAGERS)
    queryset = Hold.objects.all()
    serializer_class = serializers.HoldSerializer
    filterset_fields = {"kind": ["exact"], "procedure__id": ["exact"], "released_at": ["isnull"]}

    def create(self, request: Request) -> Response:
        return Response(self.get_serializer(retention.place_hold(**self.validated())).data, status=201)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        hold = self.get_object()
        retention.release_hold(hold, **self.validated(ReasonSerializer))
        return Response(self.get_serializer(hold).data)


class Storage(Endpoint[StoragePolicy]):
    """How long video is kept, and when intake pauses."""

    access = Rule(STAFF, ADMINISTRATORS, all_sites=True)
    queryset = StoragePolicy.objects.all()
    serializer_class = serializers.PolicySerializer

    @action(detail=False, methods=["get", "patch"])
    def policy(self, request: Request) -> Response:
        policy = retention.set_policy(**self.validated()) if request.method == "PATCH" else StoragePolicy.current()
        return Response(self.get_serializer(policy).data)


router = SimpleRouter()
router.register("sources", Sources)
router.register("recordings", Recordings)
router.register("worklist", Worklist)
router.register("holds", Holds)
router.register("storage", Storage)
