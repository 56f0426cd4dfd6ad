import csv
import io
from contextlib import suppress
from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from surveillance.tables.errors import TableError
from surveillance.tables.reading import Column, Kind, read_table
from surveillance.tables.writing import to_csv, to_xlsx

COLUMNS = [Column("label"), Column("frames", Kind.COUNT), Column("day", Kind.DATE)]
HEADER = [column.name for column in COLUMNS]
seeded = settings(derandomize=True, deadline=None, max_examples=60)
labels = st.text("abcé吉;,\"'=+@-1", min_size=1, max_size=8).map(lambda text: f"{text}x")
tables = st.lists(
    st.tuples(labels, st.integers(0, 10**9), st.dates(date(2000, 1, 1), date(2090, 1, 1))), min_size=1, max_size=5
)


def read(content):
    return [tuple(row[name] for name in HEADER) for row in read_table(io.BytesIO(content), COLUMNS)]


@seeded
@given(tables, st.sampled_from([to_csv, to_xlsx]))
def test_an_export_reads_back_the_same(rows, export):
    assert read(export(HEADER, rows)) == rows


@seeded
@given(
    tables.filter(lambda rows: not any(label.startswith("'") for label, *_ in rows)),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.permutations(range(3)),
)
def test_how_a_table_was_saved_makes_no_difference(rows, separator, line_end, encoding, order):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end)
    writer.writerows([row[place] for place in order] for row in [HEADER, *rows])
    assert read(text.getvalue().encode(encoding)) == rows


@seeded
@given(tables, st.sampled_from([to_csv, to_xlsx]), st.floats(0, 1), st.binary(max_size=12), st.integers(0, 30))
def test_a_damaged_table_is_read_or_refused_and_never_crashes(rows, export, where, junk, lost):
    whole = export(HEADER, rows)
    at = int(where * len(whole))
    with suppress(TableError):
        assert all(
            isinstance(frames, int) and frames >= 0 for _, frames, _ in read(whole[:at] + junk + whole[at + lost :])
        )
