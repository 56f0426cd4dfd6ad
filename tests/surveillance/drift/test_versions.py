import io
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from surveillance.analyses.models import Instrument, Span
from surveillance.registry.records import save_record
from surveillance.stats import wording
from surveillance.stats.comparison import compare
from surveillance.stats.table import read_two_groups
from surveillance.tables.writing import to_csv
from tests.surveillance.drift.counted import AFTER, NEW, OLD, count, run_at_the_other_site, upgrade_for_the_worse

PAGE, API = "/compare/", "/api/v1/comparisons/versions/"
LATER = AFTER + timedelta(days=30)


@pytest.fixture
def upgraded(registry):
    return upgrade_for_the_worse(registry)


def sizes(response):
    return [group["n"] for group in response.json()["groups"]]


def test_page_api_and_table_give_the_same_comparison(upgraded, client_as, api_as):
    count(upgraded.room, LATER, [5000], polyp_free=False)
    rows = [["PolypEye 1.0", 10_000, k] for k in OLD] + [["PolypEye 2.0", 10_000, k] for k in NEW]
    first, second, _ = read_two_groups(io.BytesIO(to_csv(["group", "frames", "flagged_frames"], rows)))
    expected = wording.as_json(compare(first, second))

    result = api_as("auditor").get(API, upgraded.choice).json()
    assert set(expected) <= set(result)
    assert all(result[key] == expected[key] for key in ("ratio", "p_value", "tests", "verdict", "summary"))
    assert [group["excluded"] for group in result["groups"]] == [{}, {"A lesion was found": 1}]
    assert "on-time is unknown for PolypEye 1.0 and PolypEye 2.0" in result["warnings"][-1]

    page = client_as("auditor").get(PAGE, upgraded.choice).text
    assert all(part in page for part in (expected["summary"], "A lesion was found", "<svg", "on-time is unknown"))
    assert "Draft a report" not in page


def test_instruments_are_never_mixed(upgraded, client_as, api_as):
    count(upgraded.room, LATER, [1, 2], instrument="Other lab")
    api = api_as("officer")
    refused = api.get(API, upgraded.choice)
    assert refused.status_code == 400
    assert "different instruments" in refused.json()["instrument"][0]
    page = client_as("officer").get(PAGE, upgraded.choice).text
    assert "different instruments" in page
    assert "Finding" not in page

    chosen = api.get(API, upgraded.choice | {"instrument": Instrument.objects.get(name="Lab").pk})
    assert sizes(chosen) == [6, 6]
    assert chosen.json()["groups"][1]["excluded"] == {"Measured with another instrument": 2}


def test_spans_are_never_mixed(upgraded, api_as):
    count(upgraded.room, LATER, [1, 2], span=Span.WITHDRAWAL)
    api = api_as("officer")
    assert sizes(api.get(API, upgraded.choice)) == [6, 6]
    withdrawal = api.get(API, upgraded.choice | {"span": "withdrawal"})
    assert (sizes(withdrawal), withdrawal.json()["verdict"]) == ([0, 2], "too_few")
    assert withdrawal.json()["groups"][0]["mean_fpd_percent"] is None


def test_people_compare_only_at_their_own_sites(upgraded, api_as, client_as):
    run_at_the_other_site(upgraded, [1, 2, 3])
    assert sizes(api_as("officer").get(API, upgraded.choice)) == [6, 9]
    limited = api_as("officer", sites=[upgraded.other_site])
    assert sizes(limited.get(API, upgraded.choice)) == [0, 3]
    elsewhere = upgraded.choice | {"site": upgraded.site.pk}
    assert limited.get(API, elsewhere).status_code == 400
    assert "Finding" not in client_as("officer", sites=[upgraded.other_site]).get(PAGE, elsewhere).text
    assert "site" in api_as("officer", sites=[upgraded.site, upgraded.other_site]).get(API, upgraded.choice).json()
    assert api_as("vendor", vendor=upgraded.vendor).get(API, upgraded.choice).status_code == 403


@pytest.mark.parametrize("compared", ["", "x", "9" * 30, "same"])
def test_a_bad_choice_is_named(registry, api_as, client_as, compared):
    choice = {"reference": registry.version.pk, "compared": registry.version.pk if compared == "same" else compared}
    assert list(api_as().get(API, choice).json()) == ["compared"]
    assert list(client_as().get(PAGE, choice).context["form"].errors) == ["compared"]


def test_names_stay_text_on_the_page_and_in_its_chart(upgraded, client_as):
    upgraded.version.name = "--><script>1</script>"
    save_record(upgraded.version)
    assert "<script>1" not in client_as().get(PAGE, upgraded.choice).text


def test_queries_do_not_grow_with_procedures(upgraded, client_as):
    client = client_as("officer")

    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(PAGE, upgraded.choice)
        return len(made)

    queries()
    few = queries()
    count(upgraded.room, LATER, range(20))
    queries()
    assert queries() == few
