"""The figures: by version, in tests, by image quality, by cause, and against earlier periods."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from statistics import fmean

from reports import content as c
from reports.writing.evidence import Evidence
from reports.writing.setting import side_by_side
from surveillance.analyses.counts import fpd_by_quality
from surveillance.drift.comparing import Arm, Finding
from surveillance.intake.models import Procedure
from surveillance.lesions import wording as lesion_wording
from surveillance.lesions.detection import detections_of
from surveillance.review.causes import cause_changes, causes_of, changes_between
from surveillance.stats import wording
from surveillance.stats.causes import CauseChanges, CauseTable
from surveillance.stats.groups import describe
from surveillance.stats.wording import figure


def measures(evidence: Evidence) -> c.Section:
    columns = [(arm.group.name, wording.measures_of(describe(arm.group))) for arm in evidence.arms]
    tables = list(side_by_side(f"Span: {evidence.span.label}", columns))
    return c.Section("FPD and events", tables or [c.Text("Nothing was measured.")])


def tests(evidence: Evidence) -> c.Section:
    if not evidence.findings:
        return c.Section("Tests", [c.Text("None: no two versions or successive periods both have procedures.")])
    method = evidence.method
    how = (
        "Frames are not independent, so every test takes the procedure as its unit."
        f" The verdict follows a two-sided permutation test of Welch's t at {100 * method.alpha:g}%"
        f" (seed {method.seed}, where permutations are sampled). The other tests decide nothing. The ratio's interval"
        f" comes from the delta method on its logarithm. Under {method.min_procedures} procedures a side is too few."
        " With no significant difference, the result is within the margin if the interval lies wholly under"
        f" {method.margin:g}, and otherwise inconclusive."
    )
    return c.Section("Tests", [c.Text(how), *(block for one in evidence.findings for block in _test(evidence, one))])


def quality(evidence: Evidence) -> c.Section:
    scored = [arm for arm in evidence.arms if arm.counts.scorer]
    if not scored or scored[0].counts.scorer is None:
        return c.Section("Image quality", [c.Text("Not measured on these procedures.")])
    blocks: list[c.Block] = [
        *side_by_side("Means over procedures", [(arm.group.name, _quality(arm)) for arm in scored])
    ]
    blocks += [
        c.Text(f"{_between(one)}. {wording.quality_sentence(one.assessment.quality)}")
        for one in evidence.findings
        if one.assessment.quality
    ]
    scorer = scored[0].counts.scorer
    return c.Section("Image quality", [*blocks, c.Note(evidence.screen.name(f"{scorer.name}. {scorer.validation}"))])


def causes(evidence: Evidence) -> c.Section:
    since, until = _window(evidence)
    tables = [causes_of(version, sites=evidence.sites, since=since, until=until) for version in evidence.versions]
    blocks: list[c.Block] = [block for table in tables if table for block in _cause_table(table)]
    for finding in evidence.findings:
        first, second = finding.arms
        if first.version and second.version and first.version != second.version:
            changed = cause_changes(first.version, second.version, sites=evidence.sites, since=since, until=until)
        else:
            before, after = (Procedure.objects.filter(pk__in=_ids(arm)) for arm in finding.arms)
            changed = changes_between(before, after, (first.group.name, second.group.name)) if blocks else None
        if changed:
            blocks += [c.Subheading(f"What changed: {_between(finding)}"), *_cause_changes(changed)]
    return c.Section("Causes of false positives", blocks or [c.Text("No sample of these events has been reviewed.")])


def lesions(evidence: Evidence) -> c.Section:
    """The other side of the trade."""
    found = detections_of(evidence.versions, evidence.sites, *_window(evidence))
    if not any(one.per_lesion for one in found):
        return c.Section("Lesions", [c.Text("No lesion is marked on these versions, so their sensitivity is unknown.")])
    rows = lesion_wording.rows(found)
    columns = [(one.name, {row[0]: row[n] for row in rows}) for n, one in enumerate(found, 1)]
    trades = [c.Text(lesion_wording.trade(*pair)) for pair in pairwise(found)]
    table = side_by_side("Procedures with lesions", columns)
    return c.Section("Lesions", [*trades, *table, c.Note(" ".join(lesion_wording.LIMITS))])


def declared_and_earlier(evidence: Evidence) -> c.Section:
    said = []
    for version, check in evidence.declared.items():
        words = evidence.screen.name(version.declared_definition)
        quoted = f" Its own definition: “{words}”" if words else ""
        said.append(
            f"{version}, in this period: {check.summary}{quoted}"
            if check
            else f"{version}: no declared rate is on record."
        )
    blocks: list[c.Block] = [c.Bullets(said)] if said else []
    if not evidence.periods:
        return c.Section("Declared rate", blocks)
    headings = ("Period", "Counted", "Left out", "Mean FPD", "SD", "Events a procedure")
    blocks.append(c.Table(headings, [_period(arm) for arm in evidence.periods], (3, 1, 1, 1.1, 1, 1.2), figures=True))
    blocks.append(c.Note("Earlier periods are as the records stand now, over every version that then ran."))
    return c.Section("Declared rate and earlier periods", blocks)


def _window(evidence: Evidence) -> tuple[datetime | None, datetime | None]:
    """A periodic report keeps to its period. The others take all that is known of their versions."""
    return evidence.bounds if evidence.periods and evidence.bounds else (None, None)


def _between(finding: Finding) -> str:
    return f"{finding.arms[1].group.name} against {finding.arms[0].group.name}"


def _ids(arm: Arm) -> list[int]:
    return [one.procedure_id for one in arm.counts.procedures]


def _test(evidence: Evidence, finding: Finding) -> Iterator[c.Block]:
    result, assessment = finding.result, finding.assessment
    yield c.Subheading(_between(finding))
    effect = f"Ratio of mean FPDs: {figure(result.ratio)}, {wording.interval_text(result)}."
    yield c.Text(f"{wording.HEADLINES[finding.verdict]}. {effect}")
    yield c.Table(("Test on FPD", "Two-sided p"), wording.significance_rows(result), (0.8, 0.2), figures=True)
    if assessment.secondary and not evidence.is_trend:
        headings = ("Secondary measure", *wording.SECONDARY_HEADINGS)
        yield c.Table(headings, wording.secondary_rows(assessment), (3, 0.8, 1, 1.6), figures=True)
    beside = wording.adjustment_sentences(assessment) + ([finding.allowance.summary] if finding.allowance else [])
    if beside:
        yield c.Bullets(beside)


def _quality(arm: Arm) -> dict[str, str]:
    scores = [one.quality for one in arm.counts.procedures if one.quality]
    cleansing = [one.cleansing for one in scores if one.cleansing is not None]
    return {
        "Procedures scored": f"{len(scores):,}",
        "Objective quality, 1 to 5": figure(fmean(one.objective for one in scores)),
        "Cleansing, 1 to 5": figure(fmean(cleansing) if cleansing else None),
        "Share of adequate view": figure(100 * fmean(one.adequate_share for one in scores), 1, "%"),
        **{
            f"FPD, {row.label.lower()} (procedures)": f"{figure(row.mean_fpd_percent, unit='%')} ({row.procedures:,})"
            for row in fpd_by_quality(arm.counts.procedures)
        },
    }


def _cause_table(table: CauseTable) -> Iterator[c.Block]:
    yield c.Subheading(table.name)
    yield c.Text(" ".join([table.summary, *([table.agreement.summary] if table.agreement else [])]))
    rows = [
        (
            row.label.capitalize(),
            f"{row.events:,}",
            figure(row.percent, 1, "%"),
            " to ".join(figure(end, 1) for end in row.percent_ci) if row.percent_ci else wording.NOT_DEFINED,
            figure(row.per_minute),
        )
        for row in table.rows
        if row.events
    ]
    if rows:
        yield c.Table(
            (f"Cause; span: {table.span}", "Events", "Share", "95% interval", "A minute"),
            rows,
            (2.4, 1, 1, 1.3, 1),
            True,
        )


def _cause_changes(changes: CauseChanges) -> Iterator[c.Block]:
    yield c.Text(changes.summary)
    rows = [
        (
            f"{row.label.capitalize()} {row.change}",
            figure(row.first_per_minute),
            figure(row.second_per_minute),
            wording.p_text(row.p_holm),
        )
        for row in changes.changed
    ]
    if rows:
        yield c.Table(("Events a minute", *(table.name for table in changes.tables), "p (Holm)"), rows, figures=True)


def _period(arm: Arm) -> tuple[str, ...]:
    found, left_out = describe(arm.group), f"{sum(arm.counts.excluded.values()):,}"
    if not found.n:
        return arm.group.name, "0", left_out, "No data", "", ""
    spread = figure(found.mean_fpd_percent, unit="%"), figure(found.sd_fpd_percent, unit="%")
    return (
        arm.group.name,
        f"{found.n:,}",
        left_out,
        *spread,
        figure(found.mean_events[0] if found.mean_events else None, 1),
    )
