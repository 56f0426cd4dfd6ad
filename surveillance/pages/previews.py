from collections.abc import Callable
from typing import TypeVar

from django.db.transaction import set_rollback

from audit import trail

T = TypeVar("T")


def rehearse(use_case: Callable[[], T]) -> T:
    """Run a use case and undo it. A preview made so cannot differ from the real thing."""
    with trail.transaction():
        outcome = use_case()
        set_rollback(True)
    return outcome
