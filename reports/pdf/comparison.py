"""The report of a comparison of two software versions, section by section."""

import io
from collections.abc import Iterator
from typing import Any

from reportlab.platypus import KeepTogether, PageBreak
from svglib.svglib import svg2rlg

from reports.pdf import typesetting as t
from reports.pdf.document import Imprint, build
from reports.snapshot import FILE_NAME, Snapshot
from surveillance.drift import chart, limits
from surveillance.stats import wording

TITLE = "False-positive audit"
SIDE_BY_SIDE = (0.46, 0.27, 0.27)
SETTINGS = {
    "weights_sha256": "Weights, SHA-256",
    "confidence": "Least confidence of a box",
    "event_iou": "Overlap that continues an event",
    "event_gap_s": "Longest gap in an event, s",
    "revision": "Algorithm revision",
}


def render(snapshot: Snapshot, imprint: Imprint) -> bytes:
    picture = _chart(snapshot)

    def sections() -> Iterator[Any]:
        yield from _finding(snapshot, imprint, picture)
        yield PageBreak()
        for section in (_devices, _procedures, _results, _method, _instrument, _limits, _seal):
            # A heading stays with the whole of its section wherever that fits on a page.
            yield KeepTogether(list(section(snapshot, imprint)))

    return build(TITLE, sections, imprint, synthetic=snapshot.synthetic)


def _chart(snapshot: Snapshot) -> Any:
    svg = chart.comparison_svg([side.group for side in snapshot.sides], snapshot.result)
    drawing: Any = svg2rlg(io.BytesIO(svg.encode()))
    scale = t.WIDTH / drawing.width
    drawing.scale(scale, scale)
    drawing.width, drawing.height, drawing.initialFontName = t.WIDTH, drawing.height * scale, t.REGULAR
    return drawing


def _names(snapshot: Snapshot) -> tuple[str, str]:
    first, second = snapshot.sides
    return f"{first.group.name} (reference)", second.group.name


def _finding(snapshot: Snapshot, imprint: Imprint, picture: Any) -> Iterator[Any]:
    result = snapshot.result
    first, second = snapshot.sides
    yield t.text(TITLE, t.TITLE)
    yield t.text(f"{second.group.name} against {first.group.name}, in polyp-free colonoscopies", t.LEAD)
    yield t.text(f"Span: {snapshot.span} · Period: {imprint.period or 'none'}", t.SUBTITLE)
    everywhere = ((0, 0), (-1, -1))
    yield t.layout(
        [[[t.text(wording.HEADLINES[result.verdict], t.HEADLINE), t.text(wording.sentence(result), t.LEAD)]]],
        [1],
        ("BACKGROUND", *everywhere, t.SOFT),
        ("LINEBEFORE", *everywhere, 3, t.ACCENT),
        *((f"{edge}PADDING", *everywhere, 12) for edge in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
        spaceAfter=12,
    )
    cards = [
        [t.text(value, t.KEY_FIGURE), t.text(label, t.CELL), t.text(note, t.NOTE)]
        for label, value, note in wording.key_figures(result)
    ]
    yield t.layout([cards], [1 / 3] * 3, ("LINEBEFORE", (1, 0), (-1, 0), 0.5, t.LINE), ("LEFTPADDING", *everywhere, 12))
    yield t.heading("Every procedure")
    yield picture
    yield t.text(chart.caption([first.group, second.group]), t.NOTE)
    yield t.heading("Before you rely on this")
    notes = wording.cautions(result)
    notes += limits.particular(
        {side.group.name: side.on_time_known for side in snapshot.sides},
        imported=bool(snapshot.instrument and snapshot.instrument.imported),
    )
    if left_out := sum(sum(side.excluded.values()) for side in snapshot.sides):
        notes.append(f"Procedures left out: {left_out:,}. The section “Procedures” gives the reasons.")
    if first.vendor != second.vendor:
        notes.append("This report holds two vendors' figures. It is for internal use: send it to neither.")
    yield from t.bullets([limits.WHAT_FPD_IS, *notes])


def _devices(snapshot: Snapshot, imprint: Imprint) -> Iterator[Any]:
    sides = snapshot.sides
    yield t.heading("Devices")
    rows = [
        ("Vendor", *(side.vendor for side in sides)),
        ("UDI-DI", *(side.udi_di or "Not registered" for side in sides)),
        ("On-time", *("Measured from its permanent graphics" if side.on_time_known else "Unknown" for side in sides)),
    ]
    yield t.table(("Version", *_names(snapshot)), rows, (0.2, 0.4, 0.4))


def _procedures(snapshot: Snapshot, imprint: Imprint) -> Iterator[Any]:
    sides = snapshot.sides
    yield t.heading("Procedures")
    yield t.text(f"{limits.WHAT_COUNTS} Sites: {'; '.join(imprint.sites) or 'none'}.")
    rows = wording.inclusion_rows([(len(side.group.tallies), side.excluded) for side in sides])
    yield t.table(("Procedures", *_names(snapshot)), rows, SIDE_BY_SIDE, figures=True)


def _results(snapshot: Snapshot, imprint: Imprint) -> Iterator[Any]:
    yield t.heading("Results")
    rows = wording.measure_rows(snapshot.result)
    yield t.table((f"Span: {snapshot.span}", *_names(snapshot)), rows, SIDE_BY_SIDE, figures=True)
    yield t.table(("Test on FPD", "Two-sided p"), wording.significance_rows(snapshot.result), (0.8, 0.2), figures=True)


def _method(snapshot: Snapshot, imprint: Imprint) -> Iterator[Any]:
    method = snapshot.result.method
    yield t.heading("Method")
    if snapshot.instrument and not snapshot.instrument.imported:
        yield t.text(
            "Recordings are read at 30 frames a second. A frame is measured when it lies in the span, shows a picture"
            " from inside the patient and, where on-time is known, has the device switched on. It is flagged when the"
            " device drew a box on it. An event is one box followed over frames."
        )
    yield t.text(
        "Frames are not independent, so every test takes the procedure as its unit."
        f" The verdict follows a two-sided permutation test of Welch's t at {100 * method.alpha:g}%"
        f" (seed {method.seed}, where permutations are sampled). The other tests decide nothing. The ratio's interval"
        " comes from the delta method"
        f" on its logarithm. Under {method.min_procedures} procedures a side is too few. With no significant"
        f" difference, the result is within the margin if the interval lies wholly under {method.margin:g}, and"
        " otherwise inconclusive."
    )


def _instrument(snapshot: Snapshot, imprint: Imprint) -> Iterator[Any]:
    yield t.heading("Instrument")
    if (instrument := snapshot.instrument) is None:
        yield t.text("None: no procedure was counted.")
        return
    settings = [(SETTINGS.get(name, name), str(value)) for name, value in instrument.settings.items()]
    yield t.text("One instrument made every count in this report.")
    yield t.table(None, [("Name", instrument.name), ("Key", instrument.key), *settings], (0.3, 0.7))


def _limits(snapshot: Snapshot, imprint: Imprint) -> Iterator[Any]:
    yield t.heading("Limits")
    yield from t.bullets(limits.GENERAL)


def _seal(snapshot: Snapshot, imprint: Imprint) -> Iterator[Any]:
    yield t.heading("Seal and verification")
    yield t.text(
        f"The counts behind these statistics are attached as {FILE_NAME}, under the seal. Get the seal's certificate"
        " from the issuer, and run “cadewatch verify REPORT.pdf --trust CERT.pem”. That checks that this file is whole"
        " and that its statistics recompute; it does not check counts against video. The seal is a server's, and is no"
        " person's signature."
    )
    rows = [
        ("Issued", f"{imprint.issue_date} (UTC), by {imprint.issued_by}"),
        ("Certificate, SHA-256", imprint.seal_fingerprint),
        ("Head of the audit trail", snapshot.audit_head),
    ]
    yield t.table(None, rows, (0.3, 0.7))
