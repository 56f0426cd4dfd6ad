import io
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from pypdf import PdfReader

from reports.content import Bullets, Content, Finding, Section, Signed, Table, Text
from reports.pdf.document import render
from tests.reports.reported import pages


def content(*blocks, first=(), **options):
    return Content("Audit", "Subtitle", "Facts", [Section("Finding", first), Section("Body", blocks)], **options)


def test_every_page_has_its_number_its_marks_and_the_tables_headings(imprint):
    long = content(Table(("Heading", "Figure"), [(f"Row {n}", "1") for n in range(60)]), synthetic=True)
    printed = pages(render(long, replace(imprint, watermark="DRAFT")))
    assert len(printed) == 3
    for number, page in enumerate(printed, 1):
        assert (page.count("SYNTHETIC DATA"), page.count("DRAFT"), f"Page {number} of 3" in page) == (1, 2, True)
        assert ("Heading Figure" in page) == (number > 1)


@pytest.mark.parametrize(("paper", "size"), [("A4", (595, 842)), ("Letter", (612, 792))])
def test_paper_bookmarks_and_signatures(imprint, paper, size):
    signed = [Signed("Đặng Nguyễn", datetime(2026, 7, 1, 9, 30, tzinfo=UTC), "I approve.")]
    pdf = render(content(Text("Words"), paper=paper), replace(imprint, signatures=signed))
    reader = PdfReader(io.BytesIO(pdf))
    assert tuple(map(round, reader.pages[0].mediabox.upper_right)) == size
    marks = [(mark.title, reader.get_destination_page_number(mark)) for mark in reader.outline]
    assert marks == [("Finding", 0), ("Body", 1), ("Signatures and seal", 1)]
    assert "Đặng Nguyễn 2026-07-01 09:30:00 UTC I approve." in pages(pdf)[-1]


def test_names_stay_legible_text_in_embedded_fonts(imprint, poppler):
    name = '吉田 Nguyễn <img src="x"/> &amp; $\\x$ 한'
    pdf = render(content(Text(name), Bullets([name]), Table((name,), [(name,)]), first=[Finding(name, name)]), imprint)
    assert "".join(poppler("pdftotext", pdf, "-").split()).count('吉田Nguyễn<imgsrc="x"/>&amp;$\\x$[U+D55C]') == 6
    fonts = poppler("pdffonts", pdf).splitlines()[2:]
    assert any("IPAex" in font for font in fonts)
    assert all("yes yes yes" in font for font in fonts)


def test_page_one_stays_one_page_and_a_cell_may_outgrow_a_page(imprint):
    words = "word " * 1500
    first, *others = pages(
        render(content(Table(None, [("Notes", f"{words}end")]), first=[Text(f"{words}last")]), imprint)
    )
    assert "last" in first
    assert " ".join(others).count("word") == 1500
