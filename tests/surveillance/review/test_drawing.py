from collections import Counter
from datetime import date, timedelta

import pytest
from django.utils import timezone

from surveillance.intake import retention
from surveillance.intake.corrections import correct, mark_withdrawal
from surveillance.intake.models import Video
from surveillance.outbox.models import Mail
from surveillance.review import drawing, stages
from surveillance.review.causes import causes_of
from surveillance.review.models import Sample
from tests.surveillance.review.reviewed import answer_all, items_of


def events(sample):
    return [item.event_id for item in items_of(sample)]


def test_a_seed_gives_the_same_events_again_and_200_a_version_by_default(two_versions, draw):
    made = two_versions([150] * 2, [20] * 2, events=(150, 10), frames=3000)
    first, again, other = (draw(made.versions, seed=seed) for seed in (7, 7, 8))
    assert events(first) == events(again) != events(other)
    assert Counter(item.drawn.version for item in items_of(first)) == {made.version: 200, made.next_version: 20}
    assert set(first.drawn.values_list("flagged_chance", flat=True)) == {200 / 300, 1}


def test_a_procedure_with_no_event_adds_its_minutes_and_many_procedures_are_themselves_sampled(
    two_versions, draw, monkeypatch
):
    made = two_versions([30, 0, 0], [30] * 4)
    answer_all(draw([made.version]).assignments.get(), lambda item: "folds")
    table = causes_of(made.version)
    assert (table.procedures, table.minutes, table.events_per_minute) == (3, 1.5, 2)
    monkeypatch.setattr(drawing, "MOST_PROCEDURES", 2)
    assert draw([made.next_version]).drawn.count() == 2


def test_only_what_counts_is_drawn_within_the_days_and_span_asked_for(two_versions, draw):
    made = two_versions([30] * 4, [])
    correct([made.old[0]], "Pathology", polyp_free="no")
    retention.opt_out(made.old[1])
    assert {row.procedure for row in draw([made.version]).drawn.all()} == set(made.old[2:])
    assert draw([made.version], until=date(2026, 2, 3)).drawn.get().procedure == made.old[2]
    mark_withdrawal(made.old[3], 20)
    (item,) = items_of(draw([made.version], span="withdrawal"))
    assert (item.frame >= 600, item.drawn.seconds) == (True, 10)


def test_a_fifth_of_the_frames_are_flagged_ones(two_versions, draw):
    made = two_versions()
    sample = draw([made.version], kind="frames", size=50)
    assert Counter(item.flagged for item in items_of(sample)) == {True: 10, False: 40}
    assert set(sample.drawn.values_list("flagged_chance", "unflagged_chance")) == {(10 / 60, 40 / 1740)}


def test_videos_are_held_against_purging_until_the_sample_ends(two_versions, draw):
    made = two_versions()
    sample = draw([made.version])
    Video.objects.update(received_at=timezone.now() - timedelta(days=400))
    assert retention.purge_expired() == len(made.new)
    stages.cancel(sample, "Drawn by mistake")
    assert retention.purge_expired() == len(made.old)


def test_the_api_draws_and_each_reviewer_is_asked(two_versions, api_as, make_user, audit_problems):
    made, reviewers = two_versions(), [make_user("reviewer") for _ in range(3)]
    asked = {"kind": "causes", "versions": [made.version.pk], "reviewers": [one.pk for one in reviewers]}
    response = api_as("officer", sites=[made.site]).post("/api/v1/review-samples/", asked)
    assert (response.status_code, response.data["size"], response.data["site"]) == (201, 200, made.site.pk)
    assert {mail.recipient for mail in Mail.objects.all()} == {one.email for one in reviewers}
    assert api_as("officer", sites=[made.other_site]).get("/api/v1/review-samples/").data["count"] == 0
    assert audit_problems() == []


def test_a_draw_that_cannot_work_is_refused_with_its_cause(two_versions, api_as, make_user):
    made, api, reviewer = two_versions(new=[0]), api_as("officer"), make_user("reviewer")
    elsewhere = make_user("reviewer", sites=[made.other_site])
    for wrong, cause in (
        ({"reviewers": []}, "Choose 1 to 3 reviewers"),
        ({"reviewers": [make_user("reviewer").pk for _ in range(4)]}, "Choose 1 to 3 reviewers"),
        ({"reviewers": [api.user.pk]}, "Other roles can look up the version"),
        ({"reviewers": [elsewhere.pk], "site": made.site.pk}, "may not see the video of North"),
        ({"versions": [made.version.pk, made.next_version.pk]}, "PolypEye 2.0 has nothing to review"),
        ({"site": made.other_site.pk}, "No procedure that counts"),
        ({"size": 10**12}, "Choose from 5 to 2,000"),
        ({"seed": -1}, "Choose from 0"),
        ({"until": "9999-12-31"}, "No procedure is of that year"),
    ):
        asked = {"kind": "causes", "versions": [made.version.pk], "reviewers": [reviewer.pk], **wrong}
        response = api.post("/api/v1/review-samples/", asked)
        assert (response.status_code, cause in response.text) == (400, True), response.text
    assert not Sample.objects.exists()


@pytest.mark.parametrize("path", ["/review/samples/", "/api/v1/review-samples/", "/review/samples/{}/"])
def test_queries_do_not_grow_with_samples_or_items(path, two_versions, draw, client_as, django_assert_max_num_queries):
    made, client = two_versions([40] * 2, [40] * 2, events=(20, 20)), client_as("officer")
    samples = [draw(made.versions, reviewers=3) for _ in range(5)]
    client.get("/")
    with django_assert_max_num_queries(20):
        assert client.get(path.format(samples[0].pk)).status_code == 200
