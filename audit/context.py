"""Who is acting, through what, and why: set once at the edge, and read by every entry written inside."""

import os
import pwd
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from celery import current_task
from django.db.models import Model


@dataclass(frozen=True)
class Actor:
    name: str
    channel: str
    user_id: int | None = None

    @classmethod
    def of(cls, who: Model | str, channel: str) -> "Actor":
        if isinstance(who, str):
            return cls(who, channel)
        return cls(getattr(who, "audit_name", str(who)), channel, who.pk)


def _process_actor() -> Actor:
    if current_task:
        return Actor("cadewatch", "worker")
    try:
        account = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # A container may run under an id that has no name.
        account = str(os.getuid())
    return Actor(f"system account {account}", "command")


# A function, because a request's user is known only once the API has read its token.
_find_actor: ContextVar[Callable[[], Actor]] = ContextVar("actor", default=_process_actor)
_reason: ContextVar[str] = ContextVar("reason", default="")


def current_actor() -> Actor:
    return _find_actor.get()()


def current_reason() -> str:
    return _reason.get()


@contextmanager
def acting(find_actor: Callable[[], Actor]) -> Iterator[None]:
    token = _find_actor.set(find_actor)
    try:
        yield
    finally:
        _find_actor.reset(token)


@contextmanager
def acting_as(who: Model | str) -> Iterator[None]:
    actor = Actor.of(who, current_actor().channel)
    with acting(lambda: actor):
        yield


@contextmanager
def because(reason: str) -> Iterator[None]:
    token = _reason.set(reason)
    try:
        yield
    finally:
        _reason.reset(token)
