"""The sections of a study, as tables of text. The terminal, the page and the PDF each set them in their own way."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from surveillance.stats.validation import wording as w
from surveillance.stats.validation.design import Design
from surveillance.stats.validation.wording import NONE, Figures

_SOURCES = {"stated": "Stated", "validation": "Best on the validation set", "test": "Best on these cases"}


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class Section:
    key: str
    """Its plots are under the same one."""
    title: str
    tables: Sequence[Table]


def outline(design: Design, results: Figures, use: int | None) -> list[Section]:
    sections = (
        Section("scores", "Scores", list(_scores(design, results))),
        Section("folds", "Cross-validation by patient", list(_folds(design, results))),
        Section("readers", "Readers", list(_readers(results))),
        Section("gate", "With and without the quality gate", list(_gate(design, results))),
        Section("raters", "Agreement", list(_raters(results["agreement"]))),
        Section("grades", "Score against clinical grade", list(_grades(design, results))),
        Section("data", "Data check", list(_data_check(design, results, use))),
    )
    return [section for section in sections if section.tables]


def key_figures(design: Design, results: Figures) -> list[tuple[str, str, str]]:
    """A label, a figure and a note each."""
    figures = []
    if "cases" in results:
        patients = f"; {w.counted(results['patients'], 'patient')}" if design.patient else ""
        figures.append(("Cases", f"{results['cases']:,}", f"{results['positives']:,} positive{patients}"))
    for score in results["scores"]:
        figures.append((f"AUC of {score['name']}", f"{score['auc']:.3f}", "{:.3f} to {:.3f}".format(*score["auc_ci"])))
    if results["delong_p"] is not None:
        figures.append(("DeLong p", w.p_text(results["delong_p"]), "paired, two-sided"))
    for group in results["readers"]["groups"] if results.get("readers") else ():
        right = group["calls"]["accuracy"]
        note = f"accuracy; {w.percent(right['low'])} to {w.percent(right['high'])}"
        figures.append((group["name"], f"{w.percent(right['value'])}%", note))
    return figures[:5]


def methods(design: Design, results: Figures) -> Iterator[str]:
    if design.truth:
        yield f"The truth is the column {design.truth}, in which {' or '.join(design.positive)} is positive."
    if design.split:
        yield f"The figures are of the cases whose {design.split} is {' or '.join(results['tested_sets'])}."
    if design.patient:
        yield (
            f"Cases with the same {design.patient} are one patient's. Intervals and tests allow for that, and are"
            " never narrower than for independent cases."
        )
    else:
        yield "No patients are named, so each row is taken as another person. If it is not, intervals are too narrow."
    yield "Intervals, in brackets, are 95%: Wilson's for shares and DeLong's for AUCs. Tests are two-sided."
    if design.gate:
        rule = "says yes" if design.gate_above is None else f"is above {design.gate_above:g}"
        yield f"A case passes the quality gate where {design.gate} {rule}."
    if design.prevalence:
        stated = f"{100 * design.prevalence:g}%"
        yield f"Decision curves are for a prevalence of {stated}, with probabilities moved to it by Bayes' rule."
    if design.readers:
        yield "The readers' figures are about these people, and do not allow for others reading differently."
    if design.scale:
        yield f"Words count from 1 along the scale {', '.join(design.scale)}."
    yield "The figures hold for cases like these. How the cases were chosen, and their truth, are taken as given."


def _call_rows(calls: Sequence[Figures], predictive: Sequence[Figures | None]) -> Iterator[list[str]]:
    for label, right, wrong in (
        ("Positives found", "true_positives", "false_negatives"),
        ("Negatives cleared", "true_negatives", "false_positives"),
    ):
        yield [label, *(f"{each[right]:,} of {each[right] + each[wrong]:,}" for each in calls)]
    yield from ([label, *(w.share(each[key]) for each in calls)] for key, label in w.MEASURES.items())
    if stated := next(filter(None, predictive), None):
        for key in ("ppv", "npv"):
            label = f"{w.MEASURES[key]} at {100 * stated['prevalence']:g}% prevalence"
            yield [label, *(w.share(each and each[key]) for each in predictive)]


def _score_rows(design: Design, scores: Sequence[Figures]) -> list[list[str]]:
    return [
        ["AUC", *map(w.area, scores)],
        ["Best cut-off (Youden)", *(w.cutoff_text(design, s["name"], s["best_cutoff"]) for s in scores)],
        ["Cut-off used below", *(w.cutoff_text(design, s["name"], s["cutoff"]["value"]) for s in scores)],
        *_call_rows([s["at_cutoff"] for s in scores], [s["at_prevalence"] for s in scores]),
    ]


def _scores(design: Design, results: Figures) -> Iterator[Table]:
    if not (scores := results["scores"]):
        return
    rows = _score_rows(design, scores)
    rows.insert(3, ["How it was chosen", *(_SOURCES[score["cutoff"]["source"]] for score in scores)])
    note = ""
    if any(score["cutoff"]["source"] == "test" for score in scores):
        note = "A cut-off flatters the cases that chose it: expect new cases to do as under cross-validation."
    yield Table("Accuracy", ["Measure", *(score["name"] for score in scores)], rows, note)
    yield from _pairs("Difference in AUC", results)


def _pairs(title: str, evaluation: Figures) -> Iterator[Table]:
    pairs, statistic = evaluation["score_pairs"], "t" if evaluation["patients"] < evaluation["cases"] else "Z"
    width = 6 if len(pairs) > 1 else 5
    rows = []
    for pair in pairs:
        test = pair["difference"] or {}
        z = NONE if test.get("z") is None else f"{test['z']:.2f}"
        figures = [w.interval(pair["difference"]), z, w.p_text(test.get("p_value")), w.p_text(pair["holm_p"])]
        rows.append([f"{pair['first']} less {pair['second']}", f"{pair['cases']:,}", *figures][:width])
    if rows:
        headings = ["Scores", "Cases", "Difference", statistic, "DeLong p", "Holm p"][:width]
        yield Table(title, headings, rows, "Paired, on the cases that have both scores.")


def _gate(design: Design, results: Figures) -> Iterator[Table]:
    if not (gate := results["gate"]):
        return
    sides = (results, gate["passed"], gate["stopped"])
    headings = ["Measure", "Without the gate", "With the gate", "Stopped by it"]
    counted = ("cases", "positives", "negatives", *["patients"] * bool(design.patient))
    yield Table("Cases", headings, [[key.capitalize(), *(f"{side[key]:,}" for side in sides)] for key in counted])
    for scores in zip(*(side["scores"] for side in sides), strict=True):
        yield Table(f"Accuracy of {scores[0]['name']}", headings, _score_rows(design, scores))
    yield from _pairs("Difference in AUC, with the gate", gate["passed"])
    for groups in zip(*(side["readers"]["groups"] for side in sides if side["readers"]), strict=True):
        rows = _call_rows([group["calls"] for group in groups], [group["at_prevalence"] for group in groups])
        yield Table(groups[0]["name"], headings, list(rows))
    if gate["passed"]["readers"]:
        yield from _mcnemar("Differences between readers, with the gate", gate["passed"]["readers"]["comparisons"])


def _folds(design: Design, results: Figures) -> Iterator[Table]:
    if not (found := results.get("cross_validation")):
        return
    rows = [["AUC", *(w.interval(each["auc"]) for each in found)]] if design.fold else []
    rows += _call_rows([each["pooled"] for each in found], [])
    folds = f"The folds are those of the column {design.fold}" if design.fold else "Patients were dealt into four folds"
    note = f"{folds}. Each fold is called at the cut-off that is best on the others."
    yield Table("All folds pooled", ["Measure", *(each["score"] for each in found)], rows, note)
    for each in found if design.fold else ():
        name = each["score"]
        rows = [
            [f["name"], f"{f['cases']:,}", w.cutoff_text(design, name, f["cutoff"]), w.interval(f["auc"])]
            for f in each["folds"]
        ]
        note = "To show the spread. Quote the pooled figures, never one fold's."
        yield Table(f"{name}, by fold", ["Fold", "Cases", "Cut-off", "AUC"], rows, note)


def _readers(results: Figures) -> Iterator[Table]:
    if not (study := results.get("readers")):
        return
    groups = study["groups"]
    rows = [
        ["Readers", *(str(len(group["readers"])) for group in groups)],
        *_call_rows([group["calls"] for group in groups], [group["at_prevalence"] for group in groups]),
        ["Kappa among them", *(w.interval(group["kappa"], ".2f") for group in groups)],
    ]
    note = "Counts are of reads, but a case read three times counts once in an interval."
    yield Table("By group", ["Measure", *(group["name"] for group in groups)], rows, note)
    yield from _mcnemar("Differences between groups", study["comparisons"])
    rows = [
        [
            f"{reader['name']} ({group['name'].lower()})",
            *(w.share(reader["calls"][key]) for key in ("sensitivity", "specificity")),
            w.interval(reader["kappa_with_device"], ".2f"),
        ]
        for group in groups
        for reader in group["readers"]
    ]
    if len(rows) > 1:
        yield Table("By reader", ["Reader", "Sensitivity", "Specificity", "Kappa with the device"], rows)


def _mcnemar(title: str, pairs: Sequence[Figures]) -> Iterator[Table]:
    rows = [
        [
            f"{pair['first']} less {pair['second'].lower()}",
            pair["measure"].capitalize(),
            f"{100 * pair['difference']:+.1f}",
            w.p_text(pair["p_value"]),
            w.p_text(pair["holm_p"]),
        ]
        for pair in pairs
    ]
    if rows:
        note = "On the cases that both sides read. Holm's p allows for the number of rows here."
        yield Table(title, ["Groups", "Measure", "Points", "McNemar p", "Holm p"], rows, note)


def _raters(agreement: Figures | None) -> Iterator[Table]:
    if not agreement:
        return

    def row(label: str, cases: int, plain: Figures | None, *weighted: Figures | None) -> list[str]:
        agreed = f"{w.percent(plain['agreed'])}%" if plain else NONE
        return [label, f"{cases:,}", agreed, *(w.interval(kappa, ".2f") for kappa in (plain, *weighted))]

    rows = [
        row(f"{pair['first']} and {pair['second']}", pair["cases"], pair["plain"], pair["linear"], pair["quadratic"])
        for pair in agreement["pairs"]
    ]
    if together := agreement["fleiss"]:
        rows.append(row("All (Fleiss)", together["cases"], together, None, None))
    note = "Weights give credit for a near miss, so they need numbers or a scale. One answer throughout has no kappa."
    yield Table("Kappa", ["Raters", "Cases", "Agreed", "Plain", "Linear weights", "Quadratic weights"], rows, note)


def _grades(design: Design, results: Figures) -> Iterator[Table]:
    for graded in results["grades"]:
        contrasts, rows = {contrast["grade"]: contrast for contrast in graded["dunnett"]}, []
        largest = max((abs(value) for grade in graded["grades"] for value in grade["quartiles"]), default=0)
        form = f",.{max(0, 2 - math.floor(math.log10(largest)))}f" if 1e-6 < largest < 1e12 else ".3g"
        for grade in graded["grades"]:
            contrast = contrasts.get(grade["name"])
            rows.append(
                [
                    grade["name"],
                    f"{grade['patients']:,}",
                    f"{grade['mean']:{form}}" + ("" if grade["sd"] is None else f" ± {grade['sd']:{form}}"),
                    "Reference" if grade["name"] == graded["reference"] else w.interval(contrast, form),
                    w.p_text(contrast and contrast["p_value"]),
                ]
            )
        note = "There is no test without two grades, and spread within them."
        if anova := graded["anova"]:
            note = "ANOVA: F({between_df}, {within_df}) = {f:.2f}, p {p}.".format(**anova, p=w.p_text(anova["p_value"]))
        if design.patient:
            note += " A patient's cases at one grade are averaged."
        headings = [design.grade, "Patients" if design.patient else "Cases", "Mean ± SD", "Difference", "Dunnett p"]
        yield Table(f"{graded['score']} by {design.grade}", headings, rows, note)


def _data_check(design: Design, results: Figures, use: int | None) -> Iterator[Table]:
    check = results["data_check"]

    def finding(found: Figures | None) -> str:
        if not found or not found["count"]:
            return "None" if found else "Not checked"
        rows = "; ".join(f"{first} and {second}" for first, second in found["examples"][:3])
        return f"{found['count']:,}, in {found['cases']:,} cases (such as rows {rows})"

    labels = {key: label for key, label in w.LEAKS.items() if design.fold or key.endswith("sets")}
    rows = [[label, finding(check[key])] for key, label in labels.items()]
    rows.append(["Groups of near-duplicate pictures", finding(check["near_duplicates"])])
    rows.append(["Uses of this test set, with this one", "Not counted" if use is None else f"{use:,}"])
    unchecked = any(found == "Not checked" for _, found in rows)
    yield Table("Leaks", ["Check", "Found"], rows, "A check needs its columns: patient, set, picture." * unchecked)
    rows = []
    for part in check["balance"]:
        known = (part["positives"] or 0) + (part["negatives"] or 0)
        classes = (
            [f"{part['positives']:,} ({w.percent(part['positives'] / known)}%)", f"{part['negatives']:,}"]
            if known
            else [NONE] * 2
        )
        patients = [f"{part['patients']:,}", f"{part['most_of_one_patient']:,}"] if design.patient else [NONE] * 2
        rows.append([part["name"], f"{part['cases']:,}", *classes, *patients])
    note = "Predictive values follow the share of positives, which is seldom that of a clinic." * bool(design.truth)
    yield Table(
        "Class balance", ["Part", "Cases", "Positive", "Negative", "Patients", "Most of one patient"], rows, note
    )
