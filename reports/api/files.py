from collections.abc import Callable, Iterable
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request


class AnyType(DefaultContentNegotiation):
    """Lets a client ask for the file's own type. A refusal is still JSON."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return JSONRenderer(), JSONRenderer.media_type


def download(content_type: str, *, detail: bool = True, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a method an action that gives a file."""
    described = extend_schema(responses={(200, content_type): OpenApiTypes.BINARY})
    return lambda method: described(action(detail=detail, content_negotiation_class=AnyType, **options)(method))
