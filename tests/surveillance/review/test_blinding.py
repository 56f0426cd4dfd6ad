import io
import re

import av
import cv2
import numpy as np
import pytest
from django.test import Client

from audit.models import Entry
from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.synthetic.recording import Monitor
from surveillance.outbox.models import Mail
from surveillance.review import disguise, sheets, stages
from surveillance.review.answering import give_answer
from tests.surveillance.access.test_every_url import addresses
from tests.surveillance.review.reviewed import answer_all, items_of

ONES_OWN = r"/$|/account/|/review/mine/|/api/v1/(tokens/|people/me/|review-assignments/)"
STAYS_OPEN = rf"{ONES_OWN}|/healthz|/readyz|/reports/(check|seal)/|/api/v1/($|schema/|docs/|seals/)"
GIVEAWAYS = re.compile(r"PolypEye|Acme|SN-1|North|Room 1|Procedure \d|2026-0[24]")


def signed_in(assignment):
    client = Client()
    client.force_login(assignment.reviewer)
    client.api = f"/api/v1/review-assignments/{assignment.pk}/"
    return client


def test_every_other_address_is_closed_from_the_draw_until_the_sample_ends(two_versions, draw):
    made = two_versions()
    sample = draw(made.versions, reviewers=2)
    mine = sample.assignments.first()
    client = signed_in(mine)
    answer_all(mine, lambda item: "folds")
    opened = [url for url in addresses() if not re.match(STAYS_OPEN, url) and client.get(url).status_code == 200]
    assert opened == []
    assert "until your blinded review is finished" in client.get(made.old[0].get_absolute_url()).text
    stages.cancel(sample, "Done")
    assert client.get(made.old[0].get_absolute_url()).status_code == 200


def test_nothing_that_a_reviewer_gets_names_a_version_or_anothers_answer(two_versions, draw, client_as):
    sample = draw(two_versions().versions, reviewers=2)
    mine, theirs = sample.assignments.all()
    client = signed_in(mine)
    before = client.get(client.api).json()
    answer_all(theirs, lambda item: "diverticula")
    assert client.get(client.api).json() == before
    assert {tuple(item) for item in before["items"]} == {("token", "answer", "originals")}
    for path in ("/", "/review/mine/", f"/review/mine/{mine.pk}/", client.api, "/api/v1/review-assignments/"):
        response = client.get(path)
        assert (response.status_code, GIVEAWAYS.search(response.text)) == (200, None), path
    assert not any(GIVEAWAYS.search(mail.subject + mail.body) for mail in Mail.objects.all())
    assert client.get(f"/api/v1/review-assignments/{theirs.pk}/").status_code == 404

    # Nor can an officer pass one on: the trail proves each answer, and shows neither it nor that two are the same.
    assert not Entry.objects.filter(after__contains="diverticula").exists()
    assert len({answer.seal for answer in theirs.answers.all()}) == 12
    officer = client_as("officer")
    assert "diverticula" not in officer.get(sample.get_absolute_url()).text.lower()
    assert officer.get(f"/api/v1/review-samples/{sample.pk}/answers/csv/").status_code == 400
    assert officer.get(f"/api/v1/review-samples/{sample.pk}/results/").json()["tables"] == []


def test_an_item_of_another_sample_cannot_be_reached(two_versions, draw):
    made = two_versions()
    client, foreign = signed_in(draw([made.version]).assignments.get()), items_of(draw([made.next_version]))[0]
    assert client.get(f"{client.api}items/{foreign.token}/media/").status_code == 404
    assert client.post(f"{client.api}items/{foreign.token}/answer/", {"choice": "folds"}).status_code == 404


def test_the_order_mixes_versions_differs_by_reviewer_and_does_not_follow_the_seed(two_versions, draw):
    made = two_versions([60], [60], events=(30, 30))
    sample, again = draw(made.versions, reviewers=2), draw(made.versions)

    def order(assignment):
        items = {item.token: item for item in items_of(assignment.sample)}
        return [items[line.token] for line in sheets.sheet_of(assignment)]

    mine, theirs, repeated = map(order, [*sample.assignments.all(), again.assignments.get()])
    assert len({tuple(item.event_id for item in items) for items in (mine, theirs, repeated)}) == 3
    assert {item.drawn.version for item in mine[:30]} == set(made.versions)
    give_answer(sample.assignments.first(), mine[3], "folds")
    assert order(sample.assignments.first()) == mine


def test_clips_and_pictures_have_one_size_and_no_name_and_each_viewing_is_logged(two_versions, draw):
    made = two_versions([6], [], events=(1, 1), playable=True)
    for kind, size in (("causes", None), ("frames", 5)):
        sample = draw([made.version], kind=kind, size=size)
        client = signed_in(sample.assignments.get())
        response = client.get(f"{client.api}items/{items_of(sample)[0].token}/media/")
        assert "Content-Disposition" not in response
        with av.open(io.BytesIO(response.content)) as shown:
            assert {(frame.width, frame.height) for frame in shown.decode(video=0)} == {(672, 540)}
            assert "creation_time" not in shown.metadata
    assert Entry.objects.filter(action__startswith="viewed", subject_id=made.old[0].pk).count() == 2


def shown_with(rgb, inks, stroke=3):
    screen = next(Monitor((960, 540), seed=3).screens())[6:-6, 320:-10].copy()
    if rgb:
        draw_marker(screen, (200, 150, 360, 300), MarkerStyle(rgb, "rectangle", stroke, 12))
    jpeg = disguise.picture(cv2.imencode(".jpg", screen[..., ::-1])[1].tobytes(), inks)
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).astype(int)


def greens(shown):
    return np.abs(shown - disguise.PAINT_BGR).max(axis=2) < 100


@pytest.mark.parametrize("stroke", [2, 5])
@pytest.mark.parametrize("rgb", [(0, 220, 220), (30, 80, 255), (255, 255, 0), (0, 255, 0)])
def test_every_markers_colour_is_shown_as_one_and_no_box_is_ever_added(rgb, stroke):
    shown, plain = shown_with(rgb, [rgb], stroke), shown_with(None, [])
    assert greens(shown).sum() > 600 * stroke
    assert rgb == (0, 255, 0) or (np.abs(shown - rgb[::-1]).max(axis=2) < 50).sum() == 0
    assert np.array_equal(shown_with(None, [rgb]), plain)


@pytest.mark.parametrize("rgb", [(0, 220, 220), (255, 255, 0), (0, 255, 0)])
def test_stool_bile_and_insets_in_a_markers_colour_are_left_as_they_are(rgb):
    screen = np.full((540, 672, 3), (90, 110, 210), np.uint8)
    cv2.rectangle(screen, (20, 360), (220, 520), rgb[::-1], -1)
    cv2.ellipse(screen, (400, 200), (22, 12), 30, 0, 360, (40, 170, 160), -1)
    cv2.ellipse(screen, (500, 400), (60, 40), 0, 0, 360, (30, 210, 220), -1)
    jpeg = cv2.imencode(".jpg", screen)[1].tobytes()
    assert disguise.picture(jpeg, [rgb]) == disguise.picture(jpeg, [])
