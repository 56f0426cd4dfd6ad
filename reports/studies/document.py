"""Sets a study as a PDF, and seals it with its cases. Needs no Django."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reports import content as c
from reports.keys import Seal
from reports.pdf.document import render
from reports.recomputing import FORMAT
from reports.sealing import seal_pdf
from surveillance.stats.validation import outline, wording
from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.study import Results
from surveillance.studies.plots import Plot


@dataclass(frozen=True)
class Findings:
    title: str
    cases: Cases
    results: Results
    plots: Sequence[Plot]
    use: int | None
    """Which use of its test set this is, where that is counted."""
    synthetic: bool = False


def seal_study(study: Findings, imprint: c.Imprint, seal: Seal, timestamp_url: str = "") -> bytes:
    stated = {"title": study.title, "use": study.use, "cases": study.cases.as_json(), "results": study.results}
    snapshot = json.dumps(
        {"format": FORMAT, "kind": "study", **stated}, separators=(",", ":"), allow_nan=False
    ).encode()
    imprint = replace(imprint, snapshot_sha256=hashlib.sha256(snapshot).hexdigest())
    return seal_pdf(render(_content(study), imprint), snapshot, seal, timestamp_url=timestamp_url)


def _content(study: Findings) -> c.Content:
    design, results = study.cases.design, study.results
    cautions = [*wording.cautions(design, results, study.use), *study.cases.notes]
    figures = outline.key_figures(design, results)
    chief, *further = wording.findings(design, results)
    first = [
        c.Finding("Finding", chief),
        *([c.Figures(figures)] if figures else []),
        *([c.Subheading("Further findings"), c.Bullets(further)] if further else []),
        *([c.Subheading("Before you rely on this"), c.Bullets(cautions)] if cautions else []),
        c.Subheading("How it was done"),
        c.Bullets(list(outline.methods(design, results))),
    ]
    sections = [
        c.Section(one.title, list(_blocks(one, study.plots))) for one in outline.outline(design, results, study.use)
    ]
    facts = f"From a table of {wording.counted(len(study.cases), 'case')}"
    return c.Content("Validation study", study.title, facts, [c.Section("Summary", first), *sections], study.synthetic)


def _blocks(section: outline.Section, plots: Sequence[Plot]) -> Iterator[c.Block]:
    yield from (c.Chart(plot.svg, plot.caption) for plot in plots if plot.section == section.key)
    for table in section.tables:
        yield c.Subheading(table.title)
        yield c.Table(table.headings, table.rows, _shares(table), figures=True)
        if table.note:
            yield c.Note(table.note)


def _shares(table: outline.Table) -> list[float]:
    """By each column's longest cell; a heading may wrap."""
    widths = [
        4 + min(40, max(len(heading) * 0.6, *map(len, cells), 5))
        for heading, *cells in zip(table.headings, *table.rows, strict=True)
    ]
    return [width / sum(widths) for width in widths]
