"""Named in the settings, so REST framework loads this while its own views are still being defined."""

from typing import Any

from django.core.exceptions import ValidationError
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import exceptions
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error

from surveillance.pages.filters import Filters
from surveillance.pages.paging import Pages
from surveillance.tables.errors import TableError


class Paging(PageNumberPagination):
    django_paginator_class = Pages
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class FilterBackend(DjangoFilterBackend):  # type: ignore[misc]
    filterset_base = Filters


def explain_refusal(error: Exception, context: dict[str, Any]) -> Response | None:
    """A use case's refusal is a 400 that names the cause."""
    from rest_framework.views import exception_handler

    if isinstance(error, ValidationError):
        problems = as_serializer_error(error)
        if "__all__" in problems:
            problems["non_field_errors"] = problems.pop("__all__")
        error = exceptions.ValidationError(problems)
    elif isinstance(error, TableError):
        error = exceptions.ValidationError({"file": [str(problem) for problem in error.problems]})
    return exception_handler(error, context)
