from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.outbox import webhooks
from surveillance.outbox.models import Call, Mail, Webhook
from surveillance.outbox.views import SEEING_MAIL
from surveillance.outbox.webhook_views import FIELDS, MANAGING_WEBHOOKS
from surveillance.pages.api import ReadEndpoint, RecordSerializer, WriteEndpoint

DELIVERY = ["queued_at", "attempts", "last_error", "sent_at"]


class MailSerializer(RecordSerializer[Mail]):
    class Meta:
        model = Mail
        fields = ["id", "recipient", "subject", *DELIVERY]


class WebhookSerializer(RecordSerializer[Webhook]):
    class Meta:
        model = Webhook
        fields = ["id", *FIELDS]

    def update(self, webhook: Webhook, values: dict[str, Any]) -> Webhook:
        return webhooks.save_webhook(webhook, **values)


class WebhookWithSecretSerializer(RecordSerializer[Webhook]):
    secret = serializers.CharField(read_only=True, help_text="Given only here, once.")

    class Meta:
        model = Webhook
        fields = ["id", *FIELDS, "secret"]


class CallSerializer(RecordSerializer[Call]):
    class Meta:
        model = Call
        fields = ["id", "webhook", "event", "body", *DELIVERY]


class Messages(ReadEndpoint[Mail]):
    """The outbox, without the messages' bodies."""

    access = SEEING_MAIL
    queryset = Mail.objects.defer("body")
    serializer_class = MailSerializer
    filterset_fields = {"sent_at": ["isnull"], "recipient": ["exact"]}


class Webhooks(WriteEndpoint[Webhook]):
    """Addresses that are told of events, inside those that the server's settings allow."""

    access = MANAGING_WEBHOOKS
    queryset = Webhook.objects.all()
    serializer_class = WebhookSerializer

    @extend_schema(responses={201: WebhookWithSecretSerializer})
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        webhook = webhooks.save_webhook(Webhook(), **self.validated())
        return Response(WebhookWithSecretSerializer(webhook).data, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        webhooks.remove_webhook(self.get_object())
        return Response(status=204)

    @extend_schema(request=None, responses=WebhookWithSecretSerializer)
    @action(detail=True, methods=["post"])
    def secret(self, request: Request, pk: str) -> Response:
        """Replace the secret."""
        return Response(WebhookWithSecretSerializer(webhooks.replace_secret(self.get_object())).data)

    @extend_schema(request=None, responses={202: None})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Queue a `webhook.test` event, and try failed calls again."""
        webhooks.send_test(self.get_object())
        return Response(status=202)


class Calls(ReadEndpoint[Call]):
    """What was queued for webhooks, and whether it arrived."""

    access = SEEING_MAIL
    queryset = Call.objects.all()
    serializer_class = CallSerializer
    filterset_fields = {"sent_at": ["isnull"], "webhook": ["exact"]}


router = SimpleRouter()
router.register("mail", Messages)
router.register("webhooks", Webhooks)
router.register("webhook-calls", Calls)
