"""Tests and charts are slow and depend only on their arguments, so each is worked out once for the same counts."""

import hashlib
from collections.abc import Callable
from importlib.metadata import version
from typing import ParamSpec, TypeVar, cast

from django.core.cache import cache

KEPT_S = 7 * 24 * 3600
RELEASE = version("cadewatch")

P = ParamSpec("P")
T = TypeVar("T")


def key_of(*values: object) -> str:
    return f"drift:{hashlib.sha256(repr((RELEASE, values)).encode()).hexdigest()}"


def remembered(pure: Callable[P, T], /, *args: P.args, **options: P.kwargs) -> T:
    """The arguments' `repr` must hold all of their values, as a dataclass's does."""
    return cast(T, cache.get_or_set(key_of(pure.__qualname__, args, options), lambda: pure(*args, **options), KEPT_S))
