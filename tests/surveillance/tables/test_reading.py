import io
import zipfile
from datetime import UTC, date, datetime, time, timedelta, timezone

import openpyxl
import pytest

from surveillance.tables import reading, sheets
from surveillance.tables.errors import TableError
from surveillance.tables.reading import Column, Kind, read_table

COLUMNS = [Column("room", aliases=("suite",)), Column("frames", Kind.COUNT), Column("rate", Kind.NUMBER)]
CLEAN = "room,frames,rate\nSüd,10361,2.5\nB,7,1234.75\n"
EXPECTED = [{"room": "Süd", "frames": 10361, "rate": 2.5}, {"room": "B", "frames": 7, "rate": 1234.75}]


def read(data, columns=COLUMNS, **options):
    rows = read_table(io.BytesIO(data.encode() if isinstance(data, str) else data), columns, **options)
    return [dict(row.values) for row in rows]


def cells(kind, *texts, separator=";", **options):
    lines = [f'id{separator}"value"', *(f'x{separator}"{text}"' for text in texts)]
    return [row["value"] for row in read("\n".join(lines), [Column("value", kind, required=False)], **options)]


def workbook(*pages, formats=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in pages:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for address, number_format in formats:
        sheet[address].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("ü", "u\u0308"),
        "room;frames;rate\r\nSüd;10.361;2,5\r\nB;7;1.234,75\r\n".encode("cp1252"),
        'Rooms, 2026\n\n" Suite ",FRAMES,Rate,note\n,,\nSüd ,"10,361",2.5%,"two\nlines"\n\nB,7.0,"1,234.75"\n,,,\n',
        "sep=;\n;rate;frames;room\n;2,5;10\u202f361;Süd\n;rate;frames;room\n;1'234,75;７;B\n",
        workbook([["Notes"]], [["Title"], [], ["Room", "Frames", "Rate"], ["Süd", 10361, 2.5], ["B", "7", 1234.75]]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    assert read(saved) == EXPECTED


@pytest.mark.parametrize(("name", "encoding"), [("№1", "utf-8"), ("吉田", "utf-16"), ("Ñandú", "cp1252")])
def test_names_survive(name, encoding):
    assert read(f"room\n{name}\n".encode(encoding), [Column("room")]) == [{"room": name}]


def test_problems_name_row_column_and_cause():
    with pytest.raises(TableError) as refused:
        read("Title\nroom,frames,rate\nA,many,1\n\n,-3,1\nC,2.5,inf\nD,1,2,5\n")
    assert [str(problem) for problem in refused.value.problems] == [
        "row 3, column frames: 'many' is not a number",
        "row 5, column room: needs a value",
        "row 5, column frames: '-3' is negative",
        "row 6, column frames: '2.5' is not a whole number: write it with no decimals and no mark between thousands",
        "row 6, column rate: 'inf' is not a number",
        "row 7: has 4 cells, and the header 3: quote any cell with ','",
    ]
    assert str(refused.value).endswith("(and 5 more)")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "empty"),
        (bytes(range(256)) * 4, "neither an xlsx workbook nor readable text"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old .xls"),
        (workbook([["room"]])[:900], "damaged"),
        ("a,b\n1,2\n", "no header was found"),
        ("room,rate\nA,2\n", "row 1: the header has no column named frames"),
        ("room,frames,rate,Frames\nA,1,2,3\n", "column frames: is in the header more than once"),
        ('room,frames,rate,note\nA,1,2,"odd\nB,1,2,x\n', "row 2: a quotation mark is opened and not closed"),
        (workbook(*[[["room", "frames", "rate"], ["A", 1, 2]]] * 2), "each hold such a table"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(saved, cause):
    with pytest.raises(TableError, match=cause):
        read(saved)


def test_limits_are_refused(monkeypatch):
    with pytest.raises(TableError, match="limit of 20 MB"):
        read(b"a" * (sheets.MAX_BYTES + 1))
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(sheets.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(TableError, match="unpacks to more than the limit"):
        read(packed.getvalue())
    monkeypatch.setattr(reading, "MAX_ROWS", 2)
    assert read(CLEAN) == EXPECTED
    with pytest.raises(TableError, match="more rows than the limit"):
        read(CLEAN + "C,1,1\n")


def test_an_absent_optional_column_is_told_from_an_empty_one():
    columns = [Column("a"), Column("b", required=False), Column("c", required=False)]
    (row,) = read_table(io.BytesIO(b"a,b\nx,\n"), columns)
    assert (row["b"], row["c"], row.has("b"), row.has("c")) == (None, None, True, False)


def test_a_mark_that_could_be_either_is_settled_by_other_cells_or_refused():
    assert cells(Kind.NUMBER, "1.234", "2,5") == [1234, 2.5]
    assert cells(Kind.NUMBER, "1.234", "2.5") == [1.234, 2.5]
    assert cells(Kind.NUMBER, "1.234", separator=",") == [1.234]
    assert cells(Kind.NUMBER, "1,234") == [1.234]
    with pytest.raises(TableError, match=r"row 2, column value: '1\.234' could be 1\.234 or 1234"):
        cells(Kind.NUMBER, "1.234")


@pytest.mark.parametrize(
    "text",
    [
        "2026-04-25 14:30",
        "2026-04-25T14:30:00",
        "2026/4/25 14:30",
        "25/04/2026 14:30",
        "4/25/26 2:30 PM",
        "25.04.2026, 14:30",
        "25-Apr-2026 14:30",
        "April 25, 2026 2:30pm",
        "2026年4月25日 14:30",
        "20260425T143000",
        "46137,6041667",
    ],
)
def test_date_spellings(text):
    assert cells(Kind.DATETIME, text) == [datetime.fromisoformat("2026-04-25 14:30")]


def test_offsets_are_kept():
    assert cells(Kind.DATETIME, "2026-04-25T14:30Z", "2026-04-25 14:30 UTC+2") == [
        datetime(2026, 4, 25, 14, 30, tzinfo=UTC),
        datetime(2026, 4, 25, 14, 30, tzinfo=timezone(timedelta(hours=2))),
    ]


def test_day_and_month_are_settled_by_other_cells_or_by_the_user():
    assert cells(Kind.DATE, "03/04/2026", "25/04/2026")[0] == date(2026, 4, 3)
    assert cells(Kind.DATE, "03/04/2026", "04/25/2026")[0] == date(2026, 3, 4)
    assert cells(Kind.DATE, "03/04/2026", date_order="mdy") == [date(2026, 3, 4)]
    assert cells(Kind.DATE, "03.04.2026", "2026-03-04", date_order="dmy") == [date(2026, 4, 3), date(2026, 3, 4)]
    with pytest.raises(TableError, match="is not a date with the month first"):
        cells(Kind.DATE, "25/04/2026", date_order="mdy")


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        (Kind.DATE, "03/04/2026", "row 2, column value: '03/04/2026' could be day first or month first"),
        (Kind.DATE, "03 04 2026", "could be day first or month first"),
        (Kind.DATE, "030426", "is not a whole date"),
        (Kind.DATE, "April 2026", "is not a whole date"),
        (Kind.DATE, "31/02/2026", "is not a date"),
        (Kind.DATETIME, "2026-04-25", "has no time of day"),
        (Kind.DATETIME, "2026-04-25 14:30 IST", "names the zone IST"),
        (Kind.TIME, "25:00", "is not a time of day"),
        (Kind.TIME, "03.04.2026 14:30", "is not a time of day"),
        (Kind.TIME, "0.35", "is not a time of day"),
        (Kind.TIME_OR_DATETIME, "03.04.26", "has no time of day"),
        (Kind.YES_NO, "perhaps", "is neither yes nor no"),
        (Kind.COUNT, "8%", "is a percentage"),
        (Kind.COUNT, "1e99", "larger than the limit"),
        (Kind.DURATION, "6:75", "is not a length of time"),
    ],
)
def test_a_cell_that_is_wrong_or_ambiguous_is_refused(kind, text, cause):
    with pytest.raises(TableError, match=cause):
        cells(kind, text)


def test_answers_times_and_durations():
    assert cells(Kind.YES_NO, "Yes", "N", "TRUE", "0", "unknown", "") == [True, False, True, False, None, None]
    assert cells(Kind.TIME, "14:30", "2:30 pm", "14.30", "14h30", "1430") == [time(14, 30)] * 5
    assert cells(Kind.TIME_OR_DATETIME, "9:05:00", "2 pm", "03.04.2026 14:30") == [
        time(9, 5),
        time(14),
        datetime.fromisoformat("2026-04-03 14:30"),
    ]
    assert cells(Kind.DURATION, "390", "6:30", "0:06:30", "389,5") == [390, 390, 390, 389.5]


def test_a_workbook_reads_as_its_author_sees_it():
    moment = datetime.fromisoformat("2026-04-03 09:15")
    data = workbook(
        [["rate", "code", "at", "clock", "length", "done"], [0.025, 9506000134352, moment, time(9), time(0, 6), True]],
        formats=[("A2", "0.0%"), ("B2", "0" * 14)],
    )
    kinds = {"rate": Kind.NUMBER, "code": Kind.TEXT, "at": Kind.DATETIME, "clock": Kind.TIME}
    kinds |= {"length": Kind.DURATION, "done": Kind.YES_NO}
    assert read(data, [Column(*column) for column in kinds.items()]) == [
        {"rate": 2.5, "code": "09506000134352", "at": moment, "clock": time(9), "length": 360, "done": True}
    ]
