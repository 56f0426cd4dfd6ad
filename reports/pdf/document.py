"""Pages: the sections in order, and what every report has in its margins and at its end."""

import io
import threading
from collections.abc import Iterator
from datetime import UTC
from typing import Any

from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    CondPageBreak,
    Frame,
    KeepInFrame,
    KeepTogether,
    PageBreak,
    PageTemplate,
)

from reports.content import Block, Content, Imprint, Note, Section, Subheading, Table, Text
from reports.pdf import typesetting as t
from reports.recomputing import FILE_NAME

PAPERS = {"A4": A4, "Letter": LETTER}
MARGIN = 20 * mm
SYNTHETIC = "SYNTHETIC DATA: the devices, people and recordings in this report are invented"

# ReportLab's fonts are shared by the process, and keep a reading position while they are subset.
_one_at_a_time = threading.Lock()


def render(content: Content, imprint: Imprint) -> bytes:
    file, (page_width, page_height) = io.BytesIO(), PAPERS[content.paper]
    width, height = page_width - 2 * MARGIN, page_height - 2 * MARGIN
    template = PageTemplate(
        frames=Frame(MARGIN, MARGIN, width, height, 0, 0, 0, 0),
        onPageEnd=lambda canvas, _: _draw_margins(canvas, content, imprint),
    )
    document = _Document(
        file,
        pagesize=(page_width, page_height),
        pageTemplates=[template],
        title=f"{content.title} {imprint.number}{' (synthetic data)' if content.synthetic else ''}",
        author="cadewatch",
        creator="cadewatch",
        subject=content.title,
        lang="en",
        initialFontName=t.REGULAR,
    )
    with _one_at_a_time:
        story = [_page_one(content, width, height), PageBreak()]
        for section in (*content.sections[1:], _signatures(imprint)):
            story += _section(section, width)
        document.build(story, canvasmaker=_NumberedCanvas)
    return file.getvalue()


class _Document(BaseDocTemplate):  # type: ignore[misc]
    def afterFlowable(self, flowable: Any) -> None:
        if title := getattr(flowable, "bookmark", None):
            key = self.seq.nextf("bookmark")
            top = self.pagesize[1] if self.page == 1 else self.frame._y + 2 * t.HEADING.leading
            self.canv.bookmarkHorizontalAbsolute(key, top)
            self.canv.addOutlineEntry(title, key)


class _NumberedCanvas(Canvas):  # type: ignore[misc]
    """Each page refers to a form with its number. The forms are drawn last, when the total is known."""

    def showPage(self) -> None:
        self.doForm(f"number{self.getPageNumber()}")
        super().showPage()

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"number{page}")
            self.setFillColor(t.MUTED)
            self.setFont(t.REGULAR, 8.5)
            self.drawRightString(self._pagesize[0] - MARGIN, 12 * mm, f"Page {page} of {pages}")
            self.endForm()
        super().save()


def _page_one(content: Content, width: float, height: float) -> Any:
    """Shrunk if it must be, so that long names never push a caution off the page that everybody reads."""
    first = content.sections[0]
    story = [t.text(content.title, t.TITLE), t.text(content.subtitle, t.LEAD), t.text(content.facts_line, t.FACTS)]
    story += [flowable for block in first.blocks for flowable in t.flowables(block, width)]
    page = KeepInFrame(width, height, story, mode="shrink", fakeWidth=False)
    page.bookmark = first.title
    return page


def _section(section: Section, width: float) -> Iterator[Any]:
    """A heading stays with what follows it."""
    waiting = [t.text(section.title, t.HEADING)]
    waiting[0].bookmark = section.title
    for block in section.blocks:
        waiting += t.flowables(block, width)
        if isinstance(block, Subheading):
            continue
        yield from [KeepTogether(waiting)] if t.is_whole(block) else [CondPageBreak(45 * mm), *waiting]
        waiting = []
    yield from waiting


def _signatures(imprint: Imprint) -> Section:
    rows = [
        (one.name, f"{one.signed_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC", one.meaning) for one in imprint.signatures
    ]
    facts = {
        "Issued" if imprint.seal_fingerprint else "Drafted": f"{imprint.issue_date} (UTC), by {imprint.issued_by}",
        "Snapshot, SHA-256": imprint.snapshot_sha256,
        "Head of the audit trail": imprint.audit_head,
        "Certificate, SHA-256": imprint.seal_fingerprint,
    }
    blocks: list[Block] = [
        Table(("Signed by", "Time", "Meaning"), rows, (0.28, 0.25, 0.47)) if rows else Text("Nobody has signed this."),
        Table(None, [fact for fact in facts.items() if fact[1]], (0.28, 0.72)),
        Note(
            f"The snapshot is attached as {FILE_NAME}, under the seal, and is what each signature binds. Get the"
            " seal's certificate from the issuer, and run “cadewatch verify FILE --trust CERT.pem”. That checks that"
            " this file is whole and that its statistics recompute; it does not check counts against video. The seal"
            " is a server's, and is no person's signature."
            if imprint.seal_fingerprint
            else "This draft has no seal. Nothing in it can be verified."
        ),
    ]
    return Section("Signatures and seal", blocks)


def _draw_margins(canvas: Any, content: Content, imprint: Imprint) -> None:
    width, height = PAPERS[content.paper]
    canvas.saveState()
    band = (10 if content.synthetic else 3) * mm
    canvas.setFillColor(t.WARNING_SOFT if content.synthetic else t.ACCENT)
    canvas.rect(0, height - band, width, band, stroke=0, fill=1)
    if content.synthetic:
        canvas.setFillColor(t.WARNING)
        canvas.setFont(t.BOLD, 10)
        canvas.drawCentredString(width / 2, height - 6.8 * mm, SYNTHETIC)
    canvas.setFillColor(t.MUTED)
    canvas.setFont(t.REGULAR, 8.5)
    state = f"{'issued' if imprint.seal_fingerprint else 'drafted'} {imprint.issue_date}"
    footer = f"cadewatch report {imprint.number}, {state}"
    canvas.drawString(MARGIN, 12 * mm, " · ".join(filter(None, (footer, imprint.watermark))))
    if imprint.watermark:
        canvas.translate(width / 2, height / 2)
        canvas.rotate(50)
        canvas.setFillColor(t.INK, alpha=0.09)
        canvas.setFont(t.BOLD, 110)
        canvas.drawCentredString(0, -35, imprint.watermark)
    canvas.restoreState()
