import io

import pytest
from pypdf import PdfReader

from reports.pdf.comparison import render


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def test_what_a_report_says(make_snapshot, imprint):
    snapshot = make_snapshot()
    pdf = render(snapshot, imprint)
    first, *others = pages(pdf)
    assert "PolypEye 2.0 raises more false positives than PolypEye 1.0" in first
    assert f"ratio {snapshot.result.ratio:.2f}, 95% interval" in first
    assert "Span: withdrawal" in first
    assert "on-time is unknown for PolypEye 2.0, which" in first
    assert "Page 1 of 3" in first
    rest = " ".join(others)
    assert all(part in rest for part in ("Damaged recording 0 1", "polyp-free 2 0", "cd" * 32, "09506000134352"))
    assert not any(word in first + rest for word in ("SYNTHETIC", "internal use"))
    assert not PdfReader(io.BytesIO(pdf)).pages[0].images


def test_synthetic_data_is_marked_on_every_page(make_snapshot, imprint):
    assert [page.count("SYNTHETIC DATA") for page in pages(render(make_snapshot(synthetic=True), imprint))] == [1, 1, 1]


@pytest.mark.filterwarnings("error:Glyph")
def test_names_stay_legible_text_in_embedded_fonts(make_snapshot, imprint, poppler):
    name = '吉田 Nguyễn <img src="x"/> &amp; $\\x$ 한'
    pdf = render(make_snapshot(names=(name, "B" * 300), vendors=("<b>", "Other")), imprint)
    printed = "".join(poppler("pdftotext", pdf, "-").split())
    assert '吉田Nguyễn<imgsrc="x"/>&amp;$\\x$[U+D55C]' in printed
    assert "forinternaluse" in printed
    fonts = poppler("pdffonts", pdf).splitlines()[2:]
    assert any("IPAex" in font for font in fonts)
    assert all("yes yes yes" in font for font in fonts)


@pytest.mark.parametrize(
    ("sizes", "finding"), [((0, 0), "Too few procedures"), ((1, 0), "Too few procedures"), ((2500, 2500), "More false")]
)
def test_any_number_of_procedures_fits_three_small_pages(make_snapshot, imprint, sizes, finding):
    pdf = render(make_snapshot(sizes), imprint)
    first, _, _ = pages(pdf)
    assert finding in first
    assert len(pdf) < 500_000
