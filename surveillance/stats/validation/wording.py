"""A study's figures as words, the same in the terminal, on the page and in the PDF."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from surveillance.stats.validation.design import Design
from surveillance.stats.validation.estimates import ALPHA

Figures = Mapping[str, Any]

NONE = "–"
FEW_PATIENTS = 10
MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "f1": "F1",
}
LEAKS = {
    "patients_across_sets": "Patients in more than one set",
    "patients_across_folds": "Patients in more than one fold",
    "near_duplicates_across_sets": "Near-duplicate pictures in more than one set",
    "near_duplicates_across_folds": "Near-duplicate pictures in more than one fold",
}


def percent(share: float, digits: int = 1) -> str:
    """With halves rounded up, as papers print them."""
    return f"{100 * share + 1e-9:.{digits}f}"


def share(estimate: Figures | None) -> str:
    if estimate is None:
        return NONE
    return f"{percent(estimate['value'])}% ({percent(estimate['low'])} to {percent(estimate['high'])})"


def interval(estimate: Figures | None, form: str = ".3f") -> str:
    if estimate is None:
        return NONE
    return f"{estimate['value']:{form}} ({estimate['low']:{form}} to {estimate['high']:{form}})"


def area(score: Figures) -> str:
    return NONE if score["auc"] is None else "{:.3f} ({:.3f} to {:.3f})".format(score["auc"], *score["auc_ci"])


def p_text(p_value: float | None) -> str:
    if p_value is None:
        return NONE
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def cutoff_text(design: Design, name: str, value: float | None) -> str:
    return NONE if value is None else f"{'≤' if name in design.lower_is_positive else '≥'} {value:.10g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def as_json(design: Design, results: Figures, notes: Sequence[str], use: int | None) -> dict[str, Any]:
    """What the command and the API give."""
    warnings = [*cautions(design, results, use), *notes]
    return {
        "summary": summary(design, results),
        "warnings": warnings,
        "test_set_use": use,
        "design": asdict(design),
        **results,
    }


def summary(design: Design, results: Figures) -> str:
    return " ".join(findings(design, results))


def cautions(design: Design, results: Figures, use: int | None) -> list[str]:
    """`use` is which use of its test set this study is, where that is counted."""
    found = [*_leaks(results), *_doubts(design, results)]
    if use is not None and use > 1:
        found.append(
            f"This is use {use:,} of this test set. If a model or a cut-off was chosen after an earlier look at it,"
            " the figures are too good."
        )
    return found


def _p_clause(p_value: float) -> str:
    return f"p {p_text(p_value)}" if p_value < 0.001 else f"p = {p_text(p_value)}"


def findings(design: Design, results: Figures) -> Iterator[str]:
    if scores := results["scores"]:
        patients = f" of {counted(results['patients'], 'patient')}" if design.patient else ""
        areas = ", and ".join(f"{area(score)} for {score['name']}" for score in scores)
        yield f"In {results['cases']:,} cases{patients}, {results['positives']:,} of them positive, the AUC is {areas}."
    if (p_value := results["delong_p"]) is not None:
        finding = "differ" if p_value < ALPHA else "are not shown to differ"
        yield f"The two AUCs {finding} (DeLong {_p_clause(p_value)})."
    if results["gate"] and scores:
        passed = results["gate"]["passed"]
        areas = ", and ".join(f"{area(s)} for {s['name']}" for s in passed["scores"] if s["auc"] is not None)
        yield f"The quality gate passes {counted(passed['cases'], 'case')}" + (
            f", with an AUC of {areas}." if areas else "."
        )
    for group in results["readers"]["groups"] if results.get("readers") else ():
        calls = group["calls"]
        yield f"{group['name']}: sensitivity {share(calls['sensitivity'])}, specificity {share(calls['specificity'])}."
    if agreement := results["agreement"]:
        kappa = agreement["fleiss"] if len(design.raters) > 2 else agreement["pairs"][0]["plain"]
        yield f"The raters' kappa is {interval(kappa, '.2f')}." if kappa else "The raters' answers give no kappa."
    for graded in results["grades"]:
        if anova := graded["anova"]:
            finding = "differs" if anova["p_value"] < ALPHA else "is not shown to differ"
            yield f"The mean of {graded['score']} {finding} by {design.grade} (ANOVA {_p_clause(anova['p_value'])})."
        else:
            yield f"{graded['score']} cannot be tested by {design.grade}: that needs two grades, and some spread."
    checks = {label.lower(): found for key, label in LEAKS.items() if (found := results["data_check"][key])}
    if failed := [label for label, found in checks.items() if found["count"]]:
        yield f"The data check fails: it finds {', and '.join(failed)}."
    elif checks:
        yield f"The data check finds no {', and no '.join(checks)}."
    elif not (scores or design.readers or design.raters or design.grade):
        yield "The table has no patients or pictures to follow from one set or fold to another."


def _leaks(results: Figures) -> Iterator[str]:
    for key, label in LEAKS.items():
        if (found := results["data_check"][key]) and found["count"]:
            yield (
                f"{label}: {found['count']:,}, as in rows {found['examples'][0][0]} and {found['examples'][0][1]}."
                " A model that has seen them looks better than it is."
            )


def _doubts(design: Design, results: Figures) -> Iterator[str]:
    for score in results["scores"]:
        if score["auc"] < 0.5:
            side = "higher" if score["name"] in design.lower_is_positive else "lower"
            yield (
                f"{score['name']} has an AUC under 0.5, so its {side} values go with the positive cases. If it is meant"
                f" to run that way, say so: its AUC is then {1 - score['auc']:.3f}."
            )
        if score["auc_ci"][0] == score["auc_ci"][1]:
            yield f"The AUC of {score['name']} shows no spread, so its interval has no width: do not rely on it."
    if "cases" in results and results["patients"] < min(FEW_PATIENTS, results["cases"]):
        yield f"The cases come from only {counted(results['patients'], 'patient')}, which makes every interval wide."
    if (gate := results["gate"]) and gate["stopped"]["positives"]:
        yield (
            f"The quality gate stops {gate['stopped']['positives']:,} of {results['positives']:,} positive cases."
            " They are missed unless someone looks again."
        )
    twins = results["data_check"]["near_duplicates"]
    if twins and twins["count"] and not design.patient:
        yield f"{twins['cases']:,} cases have a near-duplicate picture, yet count as independent: name the patients."
