from rest_framework.routers import SimpleRouter

from surveillance.outbox.models import Mail
from surveillance.outbox.views import SEEING_MAIL
from surveillance.pages.api import ReadEndpoint, RecordSerializer


class MailSerializer(RecordSerializer[Mail]):
    class Meta:
        model = Mail
        fields = ["id", "recipient", "subject", "queued_at", "attempts", "last_error", "sent_at"]


class Messages(ReadEndpoint[Mail]):
    """The outbox, without the messages' bodies."""

    access = SEEING_MAIL
    queryset = Mail.objects.defer("body")
    serializer_class = MailSerializer
    filterset_fields = {"sent_at": ["isnull"], "recipient": ["exact"]}


router = SimpleRouter()
router.register("mail", Messages)
