"""Pages: what every report has in its margins, whatever its sections."""

import io
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from reportlab.lib.units import mm
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate

from reports.pdf import typesetting as t

SYNTHETIC = "SYNTHETIC DATA: the devices, people and recordings in this report are invented"

# ReportLab's fonts are shared by the process, and keep a reading position while they are subset.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Imprint:
    """What is printed about the issue of a report, and is no part of its snapshot."""

    number: str
    issued_at: datetime
    issued_by: str
    sites: tuple[str, ...]
    period: str
    seal_fingerprint: str

    @property
    def issue_date(self) -> str:
        return f"{self.issued_at.astimezone(UTC):%Y-%m-%d}"


class _Document(BaseDocTemplate):  # type: ignore[misc]
    def afterFlowable(self, flowable: Any) -> None:
        if title := getattr(flowable, "bookmark", None):
            self.canv.bookmarkHorizontalAbsolute(title, self.frame._y + 2 * t.HEADING.leading)
            self.canv.addOutlineEntry(title, title)


def build(title: str, sections: Callable[[], Iterable[Any]], imprint: Imprint, *, synthetic: bool) -> bytes:
    """Laid out twice, because each page states how many there are."""

    def lay_out(pages: int) -> tuple[bytes, int]:
        file = io.BytesIO()
        frame = Frame(t.MARGIN, t.MARGIN, t.WIDTH, t.PAGE[1] - 2 * t.MARGIN - 3 * mm, 0, 0, 0, 0)
        template = PageTemplate(frames=frame, onPage=lambda canvas, _: _draw_margins(canvas, imprint, pages, synthetic))
        document = _Document(
            file,
            pagesize=t.PAGE,
            pageTemplates=[template],
            title=f"{title} {imprint.number}{' (synthetic data)' if synthetic else ''}",
            author="cadewatch",
            creator="cadewatch",
            subject=title,
            lang="en",
            initialFontName=t.REGULAR,
        )
        document.build(list(sections()))
        return file.getvalue(), document.page

    with _one_at_a_time:
        return lay_out(lay_out(0)[1])[0]


def _draw_margins(canvas: Any, imprint: Imprint, pages: int, synthetic: bool) -> None:
    width, height = t.PAGE
    canvas.saveState()
    band = (10 if synthetic else 3) * mm
    canvas.setFillColor(t.WARNING_SOFT if synthetic else t.ACCENT)
    canvas.rect(0, height - band, width, band, stroke=0, fill=1)
    if synthetic:
        canvas.setFillColor(t.WARNING)
        canvas.setFont(t.BOLD, 10)
        canvas.drawCentredString(width / 2, height - 6.8 * mm, SYNTHETIC)
    canvas.setFillColor(t.MUTED)
    canvas.setFont(t.REGULAR, 8.5)
    canvas.drawString(t.MARGIN, 12 * mm, f"cadewatch report {imprint.number}, issued {imprint.issue_date}")
    canvas.drawRightString(width - t.MARGIN, 12 * mm, f"Page {canvas.getPageNumber()} of {pages}")
    canvas.restoreState()
