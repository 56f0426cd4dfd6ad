from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

LONG = 2000


class Pages(Paginator[Any]):
    """Finds a long list's page by keys alone, from the nearer end: OFFSET reads and joins every row before it.

    The rows' order must leave no ties.
    """

    def page(self, number: int | str) -> Page[Any]:
        page = super().page(number)
        rows, before, after = self.object_list, page.start_index() - 1, self.count - page.end_index()
        if self.count >= LONG and isinstance(rows, QuerySet):
            keys, skipped = (rows, before) if before <= after else (rows.reverse(), after)
            page.object_list = rows.filter(pk__in=keys.values("pk")[skipped : skipped + self.count - before - after])
        return page
