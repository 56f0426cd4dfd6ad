import io

import pytest

from surveillance.analyses.imports import import_counts
from surveillance.analyses.models import Span
from surveillance.registry.models import Room
from tests.reports.reported import FEBRUARY, issued, periodic


def send(*days):
    rows = ["room,started,frames,flagged_frames,polyp_free", *(f"Room 1,2026-{day} 15:00,9000,90,yes" for day in days)]
    return import_counts(io.BytesIO("\n".join(rows).encode()), Room.objects.all(), "Lab", Span.WHOLE)


@pytest.mark.usefixtures("blank_charts")
def test_a_table_flags_a_report_only_for_a_row_inside_its_period(upgraded, signer):
    report = issued(periodic(upgraded, FEBRUARY, FEBRUARY), signer)
    send("01-20", "03-20")
    assert not report.flags.exists()
    _, inside, _ = send("01-21", "02-21", "03-21")
    assert report.flags.get().cause.startswith(f"{inside.tally.procedure} counts now")
