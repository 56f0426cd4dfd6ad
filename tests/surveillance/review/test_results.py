import zipfile
from io import BytesIO

import pytest
from click.testing import CliRunner

from cadewatch.commands import label
from inference.teaching.dataset import Dataset
from surveillance.analyses.models import Instrument
from surveillance.intake import retention
from surveillance.intake.corrections import correct
from surveillance.intake.models import Procedure
from surveillance.review.causes import cause_changes, causes_of, changes_between
from surveillance.review.checks import check_of, reviewed_frames
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.analyses.measurements import newer_instrument
from tests.surveillance.review import reviewed
from tests.surveillance.review.conftest import AFTER


def test_the_cause_that_rose_is_named_and_not_those_whose_share_fell(two_versions, make_user, api_as, client_as):
    made = two_versions([20] * 6, [60] * 6, events=(2, 8))
    answers = {made.version: ["folds", "stool"], made.next_version: ["folds", "stool", *["bubbles"] * 6]}
    sample = reviewed.reviewed_causes(make_user, answers)
    changes = cause_changes(*made.versions, sites=[made.site])
    assert [(row.cause, row.change) for row in changes.changed] == [("bubbles", "rose")]
    assert "bubbles rose from 0.00 to 12.00" in changes.summary
    assert cause_changes(*made.versions, sites=[made.other_site]) is None
    before, after = (Procedure.objects.filter(deployment__version=version) for version in made.versions)
    assert changes_between(before, after).changed == changes.changed

    query = f"?version={made.version.pk}&compared={made.next_version.pk}"
    assert (
        api_as("auditor").get(f"/api/v1/review-samples/summary/{query}").data["changes"]["summary"] == changes.summary
    )
    assert api_as("auditor").get(f"/api/v1/review-samples/{sample.pk}/results/").data["tables"][1]["events"] == 48
    assert changes.summary in client_as("officer").get(f"/review/results/{query}").text
    assert "bubbles" not in client_as("officer", sites=[made.other_site]).get(f"/review/results/{query}").text


def test_an_event_that_two_samples_share_counts_once_by_the_later(two_versions, make_user):
    made = two_versions([40], [], events=(10, 0))
    reviewed.reviewed_causes(make_user, {made.version: ["folds"]})
    reviewed.reviewed_causes(make_user, {made.version: ["stool"]}, size=5)
    table = causes_of(made.version)
    assert [(row.events, row.per_minute) for row in table.rows[:2]] == [(5, 10), (5, 10)]


def test_rates_allow_for_the_events_that_were_not_drawn(two_versions, make_user):
    made = two_versions([40], [], events=(20, 0))
    reviewed.reviewed_causes(make_user, {made.version: ["folds"] * 4 + ["no_box"]}, size=5)
    table = causes_of(made.version)
    assert (table.events, table.no_box, table.events_per_minute) == (4, 1, 32)


def test_a_procedure_that_turns_out_to_be_of_another_version_speaks_for_neither(two_versions, make_user):
    made = two_versions(new=[])
    reviewed.reviewed_causes(make_user, {made.version: ["folds"]})
    correct([made.old[0]], "Wrong clock", started_at=AFTER)
    assert (causes_of(made.version).events, causes_of(made.next_version)) == (3, None)
    correct([made.old[1]], "Pathology", polyp_free="no")
    assert causes_of(made.version) is None


def test_events_of_different_instruments_are_never_compared(two_versions, make_user):
    made = two_versions(new=[])
    make_procedures(made.room, AFTER, [30], frames=900, instrument=newer_instrument())
    for version in made.versions:
        reviewed.reviewed_causes(make_user, {version: ["folds"]})
    assert all(map(causes_of, made.versions))
    assert cause_changes(*made.versions) is None


def test_a_check_is_weighted_and_holds_for_its_own_version_instrument_and_site(two_versions, make_user, client_as):
    made = two_versions()
    sample = reviewed.reviewed_frames(make_user, [made.version], false={made.version: 1}, missed={made.version: 2})
    check = check_of(made.version, sample.instrument, sites=[made.site])
    # 60 frames were flagged, 9 in 10 rightly; 1,740 were not, 2 in 40 wrongly.
    assert check.sensitivity.percent == pytest.approx(100 * 54 / (54 + 87))
    assert check.specificity.percent == pytest.approx(100 * 1653 / (1653 + 6))
    assert check.sites == ("North",)
    assert check_of(made.next_version, sample.instrument) is None
    assert check_of(made.version, sample.instrument, sites=[made.other_site]) is None
    assert check_of(made.version, Instrument.objects.create(key="other", name="Other")) is None
    assert "38.30%" in client_as("auditor").get(f"/review/results/?version={made.version.pk}").text

    assert sum(frame.weight for frame in reviewed_frames()) == pytest.approx(1800)
    retention.opt_out(made.old[0])
    assert {frame.procedure_id for frame in reviewed_frames()} == {made.old[1].pk}
    assert check_of(made.version, sample.instrument) == check


def test_mistakes_go_into_a_labelled_set_by_the_label_command(two_versions, make_user, api_as, tmp_path):
    made, api = two_versions([12], [], playable=True), api_as("officer")
    wrong = {"false": {made.version: 2}, "missed": {made.version: 1}}
    frames = reviewed.reviewed_frames(make_user, [made.version], size=15, **wrong)
    events = reviewed.reviewed_causes(make_user, {made.version: ["no_box", "folds", "folds"]})

    def unpacked(sample, mistake):
        response = api.get(f"/api/v1/review-samples/{sample.pk}/mistakes/{mistake}/")
        zipfile.ZipFile(BytesIO(response.getvalue())).extractall(tmp_path)
        return tmp_path / f"review-{sample.pk}-{mistake}-boxes"

    assert len(list(unpacked(frames, "missed").glob("images/*.png"))) == 1
    assert len(list(unpacked(events, "false").glob("images/*.png"))) == 1
    assert "has no missed boxes" in api.get(f"/api/v1/review-samples/{events.pk}/mistakes/missed/").text
    arguments = ["import", str(unpacked(frames, "false")), str(tmp_path / "set"), "--side", "train"]
    assert "2 pictures to train on, 2 with no box" in CliRunner().invoke(label.command, arguments).output
    taught = {int(example.image.stem[-6:]) for example in Dataset.read(tmp_path / "set").train}
    assert taught == set(frames.items().filter(flagged=True, result="no_box").values_list("frame", flat=True))
