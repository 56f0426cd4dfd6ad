import pytest
from django.core.paginator import Paginator
from django.db.models import F

from audit import trail
from audit.models import Entry
from surveillance.pages import paging

pytestmark = pytest.mark.database


@pytest.mark.parametrize("order", [["-sequence"], [F("actor_id").desc(nulls_first=True), "reason", "-sequence"]])
def test_a_long_lists_pages_hold_what_an_offset_would_give(db, order, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(paging, "LONG", 1)
    for number in range(26):
        trail.record("noted" if number % 9 else "other", reason=str(number % 4))
    rows = Entry.objects.filter(action="noted").order_by(*order)
    for page in Paginator(rows, 5):
        expected = list(page)
        with django_assert_num_queries(2):
            assert list(paging.Pages(rows, 5).page(page.number)) == expected
