"""Bases for API views and serializers, which keep to the rows that the user may see."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.db.models import Model, QuerySet
from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from surveillance.access.rules import NOBODY, Rule
from surveillance.access.scopes import visible

M = TypeVar("M", bound=Model)


class VisibleRecord(serializers.PrimaryKeyRelatedField[M]):
    """A reference, by id, to a record that the user may see."""

    def get_queryset(self) -> QuerySet[M]:
        return visible(cast("QuerySet[M]", super().get_queryset()), self.context["request"].user)


class RecordSerializer(serializers.ModelSerializer[M]):
    serializer_related_field = VisibleRecord


class Endpoint(viewsets.GenericViewSet[M]):
    """Set `access` on the class, and pass another to any `@action` that needs its own."""

    access = Rule(NOBODY)
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> QuerySet[M]:
        return visible(super().get_queryset(), self.request.user)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may ask for a file by its own type. Every other answer is JSON, whatever was asked for."""
        return super().perform_content_negotiation(request, force=True)

    def validated(self, serializer_class: type[serializers.Serializer[Any]] | None = None) -> dict[str, Any]:
        """The values in the request's body or, for a GET, in its query; or a 400."""
        data = self.request.query_params if self.request.method in SAFE_METHODS else self.request.data
        serializer = (serializer_class or self.get_serializer_class())(data=data, context=self.get_serializer_context())
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class ReadEndpoint(mixins.ListModelMixin, mixins.RetrieveModelMixin, Endpoint[M]):
    """List and detail."""


class WriteEndpoint(mixins.CreateModelMixin, mixins.UpdateModelMixin, ReadEndpoint[M]):
    """Also POST and PATCH. The serializer's `create` and `update` call the use cases."""

    http_method_names = ["get", "post", "patch", "delete", "head", "options"]


class ReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=1000)


def download(content_type: str, *, detail: bool = True, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a method an action that gives a file."""
    described = extend_schema(responses={(200, content_type): bytes})
    return lambda method: described(action(detail=detail, **options)(method))


def table_download(method: Callable[..., FileResponse]) -> Any:
    """Make `method(self, request, suffix)` the list's action at export/csv/ and export/xlsx/."""
    described = extend_schema(
        parameters=[OpenApiParameter("suffix", location="path", enum=["csv", "xlsx"])],
        responses={(200, "application/octet-stream"): bytes},
    )
    return described(action(detail=False, url_path="export/(?P<suffix>csv|xlsx)", pagination_class=None)(method))
