import csv
import io
from datetime import UTC, date, datetime

import openpyxl
import pytest

from surveillance.tables.reading import Column, Kind, read_table
from surveillance.tables.writing import to_csv, to_xlsx

TEXTS = ["=SUM(A1)", "+A123BJC5D6E71G", "-", "@home", "'=quoted", "'plain", '吉田, "Nguyễn"', "007", "two\nlines"]
KINDS = {"name": Kind.TEXT, "rate": Kind.NUMBER, "ok": Kind.YES_NO, "day": Kind.DATE, "at": Kind.DATETIME}
ROWS = [[text, -1.234, False, date(2026, 4, 3), datetime(2026, 4, 3, 9, 15, tzinfo=UTC)] for text in TEXTS]


@pytest.mark.parametrize("write", [to_csv, to_xlsx])
def test_an_export_reads_back_the_same(write):
    rows = [*ROWS, ["empty", None, None, None, None]]
    columns = [Column(name, kind, required=False) for name, kind in KINDS.items()]
    assert [list(row.values.values()) for row in read_table(io.BytesIO(write(list(KINDS), rows)), columns)] == rows


def test_no_text_in_a_csv_starts_a_formula():
    saved = list(csv.reader(io.StringIO(to_csv(list(KINDS), ROWS).decode("utf-8-sig"))))
    assert not [row[0] for row in saved if row[0][0] in "=+-@"]
    assert saved[1][:2] == ["'=SUM(A1)", "-1.234"]


def test_a_workbook_holds_text_and_no_formula():
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(["=name"], [["=SUM(A1)"], ["bell\a"]]))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [("=name", "s"), ("=SUM(A1)", "s"), ("bell�", "s")]
