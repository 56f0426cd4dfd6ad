"""Bases for API views and serializers, which keep to the rows that the user may see."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from rest_framework import mixins, serializers, viewsets

from surveillance.access.rules import NOBODY, Rule
from surveillance.access.scopes import visible

M = TypeVar("M", bound=Model)


class VisibleRecord(serializers.PrimaryKeyRelatedField[M]):
    """A reference, by id, to a record that the user may see."""

    def get_queryset(self) -> QuerySet[M]:
        return visible(super().get_queryset().all(), self.context["request"].user)


class RecordSerializer(serializers.ModelSerializer[M]):
    serializer_related_field = VisibleRecord


class Endpoint(viewsets.GenericViewSet[M]):
    """Set `access` on the class, and pass another to any `@action` that needs its own."""

    access = Rule(NOBODY)
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> QuerySet[M]:
        return visible(super().get_queryset(), self.request.user)

    def validated(self, serializer_class: type[serializers.Serializer[Any]] | None = None) -> dict[str, Any]:
        """The request's values, or a 400."""
        serializer = (serializer_class or self.get_serializer_class())(
            data=self.request.data, context=self.get_serializer_context()
        )
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class ReadEndpoint(mixins.ListModelMixin, mixins.RetrieveModelMixin, Endpoint[M]):
    """List and detail."""
