from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from django.contrib.admin.utils import lookup_spawns_duplicates
from django.db.models import Model, Q, QuerySet
from django.shortcuts import get_object_or_404

from surveillance.access.rules import STAFF, Role

if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser

    from surveillance.accounts.models import User

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Scope:
    """Who sees a model's rows. A model declares one as its attribute `scope`."""

    site: str | None
    """The lookup from a row to its site, such as "room__site". None: the rows belong to no site."""
    roles: frozenset[Role] = STAFF
    unplaced: bool = False
    """Whether people limited to some sites also see the rows that have no site yet."""
    vendor: str | None = None
    """The lookup from a row to the vendor whose accounts see it. None: no vendor does."""

    def site_id_of(self, record: Model) -> int | None:
        if self.site is None or lookup_spawns_duplicates(record._meta, self.site):
            return None
        own = type(record)._base_manager.filter(pk=record.pk).order_by()
        return next(iter(own.values_list(self.site, flat=True)), None)


def visible(rows: type[M] | QuerySet[M], user: "User | AnonymousUser") -> QuerySet[M]:
    """The rows that this user may see: none, unless the model's scope grants them."""
    queryset = rows.all() if isinstance(rows, QuerySet) else rows._default_manager.all()
    scope: Scope | None = getattr(queryset.model, "scope", None)
    if scope is None or not user.is_authenticated:
        return queryset.none()
    if user.role == Role.VENDOR and scope.vendor and user.vendor_id:
        queryset = queryset.filter(**{scope.vendor: user.vendor_id})
    elif user.role == Role.VENDOR or user.role not in scope.roles:
        return queryset.none()
    if user.all_sites or scope.site is None:
        return queryset
    here = Q(**{f"{scope.site}__in": user.site_ids})
    if scope.unplaced:
        here |= Q(**{f"{scope.site}__isnull": True})
    if lookup_spawns_duplicates(queryset.model._meta, scope.site):
        here = Q(pk__in=queryset.model._base_manager.filter(here).values("pk"))
    return queryset.filter(here)


def get_visible(rows: type[M] | QuerySet[M], user: "User | AnonymousUser", **lookup: Any) -> M:
    """One row, or 404: a row that the user may not see looks like one that does not exist."""
    return get_object_or_404(visible(rows, user), **lookup)
