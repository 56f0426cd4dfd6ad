from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from surveillance.access.rules import EVERYONE, Rule, only
from surveillance.accounts import people
from surveillance.accounts.models import Token, User
from surveillance.accounts.tokens import revoke_token
from surveillance.accounts.views import SEEING_PEOPLE
from surveillance.pages.api import ReadEndpoint, ReasonSerializer, RecordSerializer, WriteEndpoint


class PersonSerializer(RecordSerializer[User]):
    reason = serializers.CharField(write_only=True, required=False, max_length=1000)

    class Meta:
        model = User
        fields = ["id", "email", "name", "role", "vendor", "all_sites", "sites", "is_active", "last_login", "reason"]
        read_only_fields = ["all_sites", "last_login"]

    def create(self, values: dict[str, Any]) -> User:
        values.pop("reason", None)
        return people.invite(**values)

    def update(self, person: User, values: dict[str, Any]) -> User:
        return people.change_person(person, **values)


class People(WriteEndpoint[User]):
    """Creating a person invites them. An empty `sites` means all sites."""

    access = SEEING_PEOPLE
    queryset = User.objects.prefetch_related("sites")
    serializer_class = PersonSerializer
    filterset_fields = ["role", "is_active", "vendor", "sites"]
    search_fields = ["name", "email"]

    @action(detail=False, access=Rule(EVERYONE))
    def me(self, request: Request) -> Response:
        """The caller's own account."""
        return Response(self.get_serializer(request.user).data)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path="send-link")
    def send_link(self, request: Request, pk: str) -> Response:
        """Mail an invitation or a reset link."""
        people.send_link(self.get_object())
        return Response(status=204)

    @extend_schema(request=ReasonSerializer, responses={204: None})
    @action(detail=True, methods=["post"], url_path="remove-second-factor")
    def remove_second_factor(self, request: Request, pk: str) -> Response:
        people.remove_second_factor(self.get_object(), **self.validated(ReasonSerializer))
        return Response(status=204)


class TokenSerializer(RecordSerializer[Token]):
    class Meta:
        model = Token
        fields = ["id", "name", "created_at", "expires_at", "last_used_at"]


class Tokens(mixins.DestroyModelMixin, ReadEndpoint[Token]):
    """The caller's own tokens. New ones are made in the browser, so that a token cannot outlive its expiry."""

    access = only(EVERYONE)
    queryset = Token.objects.none()
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return Token.objects.filter(user_id=self.request.user.pk or 0)

    def perform_destroy(self, token: Token) -> None:
        revoke_token(token)


router = SimpleRouter()
router.register("people", People, "person")
router.register("tokens", Tokens, "token")
