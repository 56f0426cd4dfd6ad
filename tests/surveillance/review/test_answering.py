import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage

from surveillance.intake import retention, store
from surveillance.intake.models import Hold
from surveillance.outbox.models import Mail
from surveillance.review import sheets, stages
from surveillance.review.answering import give_answer, hand_in, leave_out
from surveillance.review.causes import causes_of
from surveillance.review.models import Answer, Item
from tests.conftest import drop_triggers
from tests.surveillance.review.reviewed import agree, answer_all, items_of


@pytest.fixture
def disputed(two_versions, draw):
    """Three reviewers have handed in six items, and differ on the first."""
    made = two_versions(new=[])
    sample = draw([made.version], reviewers=3)
    sample.version, sample.first = made.version, items_of(sample)[0]
    for assignment, answer in zip(sample.assignments.all(), ("stool", "mucus", "stool"), strict=True):
        answer_all(assignment, lambda item, answer=answer: answer if item == sample.first else "folds")
    return sample


def counted(version):
    return {row.cause: row.events for row in causes_of(version).rows if row.events}


def test_only_disagreements_go_to_consensus_and_everybody_must_agree(disputed, client_as, audit_problems):
    first, second, third = disputed.assignments.all()
    (line,) = sheets.sheet_of(first)
    assert (disputed.stage, line.originals) == ("consensus", ["mucus", "stool", "stool"])
    assert Mail.objects.filter(subject__contains="needs your consensus").count() == 3
    with pytest.raises(ValidationError, match="1 of the items still has no answer"):
        agree(first)
    with pytest.raises(ValidationError, match="needs no consensus"):
        give_answer(first, items_of(disputed)[1], "stool", consensus=True)
    give_answer(first, disputed.first, "water", consensus=True)
    agree(first)
    agree(second)
    assert causes_of(disputed.version) is None
    agree(third)

    assert counted(disputed.version) == {"folds": 5, "water": 1}
    agreement = causes_of(disputed.version).agreement
    # By hand: the pairs agree 8/9 of the time, and by chance (15² + 2² + 1²) / 18².
    assert (agreement.unanimous, agreement.kappa) == (5, pytest.approx((8 / 9 - 230 / 324) / (1 - 230 / 324)))
    rows = client_as("auditor").get(f"/review/samples/{disputed.pk}/answers.csv").getvalue().decode().splitlines()
    kept = [row.split(",")[-2:] for row in rows if str(disputed.first.token) in row]
    assert kept == [[answer, "water"] for answer in ("stool", "mucus", "stool", "water")]
    assert not Hold.objects.filter(released_at=None).exists()
    assert audit_problems() == []


def test_a_changed_consensus_must_be_agreed_again(disputed):
    first, second, third = disputed.assignments.all()
    give_answer(first, disputed.first, "stool", consensus=True)
    agree(first)
    give_answer(second, disputed.first, "mucus", consensus=True)
    with pytest.raises(ValidationError, match="has changed the consensus"):
        hand_in(third, consensus=True, revision=1)
    agree(second)
    agree(third)
    assert disputed.stage == "consensus"
    agree(first)
    assert counted(disputed.version)["mucus"] == 1


def test_a_key_from_a_stale_screen_is_not_taken_for_the_consensus(disputed):
    with pytest.raises(ValidationError, match="is in consensus"):
        give_answer(disputed.assignments.first(), disputed.first, "water")


def test_undo_keeps_what_it_takes_back_and_handing_in_is_final(two_versions, draw):
    sample = draw([two_versions().version], reviewers=2)
    mine, item = sample.assignments.first(), items_of(sample)[0]
    for choice in ("stool", "stool", "", "mucus", ""):
        give_answer(mine, item, choice)
    assert [answer.choice for answer in mine.answers.all()] == ["stool", "", "mucus", ""]
    with pytest.raises(ValidationError, match="6 of the items"):
        hand_in(mine)
    with pytest.raises(ValidationError, match="not one of this sample's answers"):
        give_answer(mine, item, "box")
    answer_all(mine, lambda item: "folds")
    with pytest.raises(ValidationError, match="can no longer change"):
        give_answer(mine, item, "stool")


def test_a_sample_goes_on_without_a_released_reviewer(two_versions, draw, api_as):
    made, api = two_versions(), api_as("officer")
    sample = draw([made.version], reviewers=2)
    staying, leaving = sample.assignments.all()
    give_answer(leaving, items_of(sample)[0], "stool")

    def release(part):
        return api.post(f"/api/v1/review-samples/{sample.pk}/release/", {"assignment": part.pk, "reason": "On leave"})

    assert [row["answered"] for row in api.get(f"/api/v1/review-samples/{sample.pk}/progress/").data] == [0, 1]
    answer_all(staying, lambda item: "folds")
    assert release(leaving).data["stage"] == "finished"
    assert (counted(made.version), causes_of(made.version).agreement) == ({"folds": 6}, None)
    assert leaving.answers.count() == 1
    sample = draw([made.version])
    assert "needs one reviewer at least" in release(sample.assignments.get()).text


def test_a_cancelled_sample_gives_no_results_and_takes_no_answers(disputed):
    stages.cancel(disputed, "Wrong period")
    with pytest.raises(ValidationError, match="has ended"):
        give_answer(disputed.assignments.first(), disputed.first, "water", consensus=True)
    assert causes_of(disputed.version) is None


def test_an_erased_or_unreadable_video_is_left_out_whole(two_versions, draw, audit_problems):
    made = two_versions([12] * 3, [], playable=True)
    sample = draw([made.version])
    mine, by_procedure = sample.assignments.get(), {item.drawn.procedure: item for item in items_of(sample)}
    retention.opt_out(made.old[0])
    default_storage.delete(store.name_of(made.old[1].video.parts()[0].sha256))
    leave_out(mine, by_procedure[made.old[1]])
    with pytest.raises(ValidationError, match="can be shown"):
        leave_out(mine, by_procedure[made.old[2]])
    answer_all(mine, lambda item: "folds")
    assert (causes_of(made.version).events, causes_of(made.version).procedures) == (3, 1)
    assert ["missing or unreadable" in problem for problem in audit_problems()] == [True]


def test_verification_finds_a_changed_answer_item_or_result(disputed, audit_problems):
    give_answer(disputed.assignments.first(), disputed.first, "water", consensus=True)
    for assignment in disputed.assignments.all():
        agree(assignment)
    drop_triggers()
    Answer.objects.filter(choice="mucus").update(choice="stool")
    Item.objects.filter(pk=disputed.first.pk).update(result="stool", frame=1)
    found = " ".join(audit_problems())
    assert "no longer matches the seal" in found
    assert f"The items of {disputed}" in found
    assert f"The results of {disputed}" in found
