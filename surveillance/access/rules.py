from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, update_wrapper
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import urlsplit

from django.db.models import TextChoices
from django.http import HttpRequest
from django.urls import URLPattern, URLResolver, resolve

if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser

    from surveillance.accounts.models import User

View = TypeVar("View", bound=Callable[..., Any])


class Role(TextChoices):
    ADMINISTRATOR = "administrator"
    OFFICER = "officer", "Quality officer"
    REVIEWER = "reviewer"
    AUDITOR = "auditor", "Auditor (read-only)"
    VENDOR = "vendor"


NOBODY: frozenset[Role] = frozenset()
ADMINISTRATORS = frozenset({Role.ADMINISTRATOR})
OFFICERS = frozenset({Role.OFFICER})
MANAGERS = ADMINISTRATORS | OFFICERS
STAFF = MANAGERS | {Role.REVIEWER, Role.AUDITOR}
OVERSEERS = MANAGERS | {Role.AUDITOR}
EVERYONE = frozenset(Role)

blinders: list[Callable[["User"], bool]] = []
"""Each says whether a person is in the middle of a blinded review."""


@dataclass(frozen=True)
class Rule:
    """The roles that may read (GET, HEAD, OPTIONS) and write (any other method) at an address."""

    read: frozenset[Role]
    write: frozenset[Role] = NOBODY
    all_sites: bool = False
    """Refuse people who are limited to some sites."""
    shared: bool = False
    """What is written here holds for every site, so people who are limited to some may only read."""
    public: bool = False
    blind: bool = False
    """It shows no version and no other's answer, so it stays open during a blinded review, as what vendors see does."""

    def permits(self, user: "User | AnonymousUser", method: str | None = "GET") -> bool:
        if self.public:
            return True
        reading = method in ("GET", "HEAD", "OPTIONS")
        needs_all_sites = self.all_sites or (self.shared and not reading)
        if not user.is_authenticated or (needs_all_sites and not user.all_sites):
            return False
        if not self.blind and self.read != EVERYONE and user.blinded:
            return False
        return user.role in (self.read if reading else self.write)

    def __call__(self, view: View) -> View:
        """Put a view under this rule."""
        view.access = self  # type: ignore[attr-defined]
        return view

    def over(self, patterns: Iterable[URLPattern | URLResolver]) -> list[URLPattern | URLResolver]:
        """Put a library's views under this rule."""
        patterns = list(patterns)
        for pattern in patterns:
            if isinstance(pattern, URLResolver):
                self.over(pattern.url_patterns)
            else:
                # A wrapper, since the view may be a bound method, which takes no attribute.
                pattern.callback = self(update_wrapper(partial(pattern.callback), pattern.callback))
        return patterns


def only(roles: frozenset[Role], *, all_sites: bool = False) -> Rule:
    """The rule of a form: whoever may open it may send it."""
    return Rule(roles, roles, all_sites)


PUBLIC = Rule(NOBODY, public=True)


def rule_of(view: Callable[..., Any]) -> Rule | None:
    """A function's own rule; for an API view, that of its action or else of its class."""
    of_action = getattr(view, "initkwargs", {}).get("access")
    rule: Rule | None = (
        getattr(view, "access", None) or of_action or getattr(getattr(view, "cls", None), "access", None)
    )
    return rule


def may_open(user: "User | AnonymousUser", url: str, method: str = "GET") -> bool:
    rule = rule_of(resolve(urlsplit(url).path).func)
    return rule is not None and rule.permits(user, method)


def signed_in(request: HttpRequest) -> "User":
    """The user of a view whose rule is not public."""
    return cast("User", request.user)
