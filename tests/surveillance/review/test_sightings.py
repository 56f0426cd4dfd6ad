import pytest

from surveillance.analyses.counts import counts_for
from surveillance.intake.corrections import correct, split
from surveillance.intake.models import Hold, Procedure
from surveillance.outbox.models import Mail
from surveillance.review import sheets
from surveillance.review.answering import give_answer
from surveillance.review.causes import causes_of
from surveillance.review.models import Sighting
from tests.surveillance.review.reviewed import answer_all, items_of


@pytest.fixture
def case(two_versions, draw):
    made = two_versions(new=[])
    made.sample = draw([made.version], reviewers=2)
    made.first, made.second = made.sample.assignments.all()
    made.items = [item for item in items_of(made.sample) if item.drawn.procedure == made.old[0]]
    return made


def counting(case):
    return len(counts_for(case.version).procedures)


def test_a_lesion_excludes_the_procedure_and_mails_its_officers_at_once(
    case, make_user, client_as, mail_server, django_capture_on_commit_callbacks
):
    here, elsewhere = make_user("officer", sites=[case.site]), make_user("officer", sites=[case.other_site])
    others_sheet = sheets.sheet_of(case.second)
    with django_capture_on_commit_callbacks(execute=True):
        for item in case.items:
            give_answer(case.first, item, "lesion")
    assert counts_for(case.version).excluded == {"A reviewer saw a lesion": 1}
    told = [mail["To"] for mail in mail_server if "saw a real lesion" in mail["Subject"]]
    assert (told.count(here.email), told.count(elsewhere.email)) == (1, 0)
    assert "1 lesion report waits for an officer" in client_as("officer").get("/").text
    assert "lesion report" not in client_as("officer", sites=[case.other_site]).get("/").text
    assert sheets.sheet_of(case.second) == others_sheet


def test_undo_brings_it_back_once_nobody_says_so(case, audit_problems):
    give_answer(case.first, case.items[0], "lesion")
    give_answer(case.second, case.items[1], "lesion")
    give_answer(case.first, case.items[0], "")
    assert counting(case) == 1
    give_answer(case.second, case.items[1], "folds")
    assert (counting(case), Sighting.objects.get().outcome) == (2, "withdrawn")
    assert Mail.objects.filter(subject__contains="was taken back").exists()
    assert audit_problems() == []


@pytest.mark.parametrize(("lesion", "events", "finding"), [(True, 3, "no"), (False, 5, "yes")])
def test_it_stays_out_and_held_past_the_sample_until_an_officer_decides(case, api_as, lesion, events, finding):
    for assignment in (case.first, case.second):
        answer_all(assignment, lambda item: "lesion" if item == case.items[0] else "folds")
    assert (causes_of(case.version).events, causes_of(case.version).lesions) == (3, 1)
    assert Hold.objects.get(released_at=None).procedure == case.old[0]
    address, api = f"/api/v1/lesion-reports/{Sighting.objects.get().pk}/decide/", api_as("officer")
    assert [one["event"] for one in api.get(address.replace("decide", "events")).data] == [case.items[0].event_id]
    assert api.post(address, {"lesion": lesion, "reason": "Seen with the endoscopist"}).status_code == 200
    case.old[0].refresh_from_db()
    assert (causes_of(case.version).events, case.old[0].polyp_free) == (events, finding)
    assert not Hold.objects.filter(released_at=None).exists()
    assert "is closed" in api.post(address, {"lesion": not lesion, "reason": "Again"}).text


def test_a_lesion_outweighs_pathology_and_a_later_statement(case, client_as):
    correct([case.old[0]], "No specimen", polyp_free="yes", by_pathology=True)
    give_answer(case.first, case.items[0], "lesion")
    address = f"{Sighting.objects.get().get_absolute_url()}decide/"
    assert client_as("officer").post(address, {"lesion": "yes", "reason": "Recalled"}).status_code == 302
    correct([case.old[0]], "Worklist is right", follow_worklist=True)
    give_answer(case.first, case.items[0], "")
    assert counting(case) == 1


def test_a_part_that_was_split_off_meanwhile_is_cleared_too(case):
    give_answer(case.first, case.items[0], "lesion")
    split(case.old[0], 15, "Two patients")
    assert Procedure.objects.filter(lesion_reported=True).count() == 2
    give_answer(case.first, case.items[0], "")
    assert not Procedure.objects.filter(lesion_reported=True).exists()
