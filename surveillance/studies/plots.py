"""A study's plots, as SVG for pages, reports and files alike. Needs no Django."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surveillance.drift.chart_style import (
    ACCENT,
    INK,
    LINE,
    MUTED,
    font,
    shortened,
    svg_of,
)
from surveillance.stats.validation.decisions import THRESHOLDS
from surveillance.stats.validation.design import Design
from surveillance.stats.validation.wording import Figures

WIDTH_IN = 6.7
LONGEST_NAME = 30
# Each differs from the others in its dashes and its marker, as well as in colour.
STYLES = (
    (ACCENT, "-", "o"),
    ("#b4530a", (0, (4, 1.5)), "s"),
    ("#3d4f9c", (0, (5, 1.5, 1, 1.5)), "D"),
    ("#7a4586", (0, (1, 1)), "^"),
    ("#17663a", (0, (8, 2)), "v"),
    (INK, (0, (4, 1, 1, 1, 1, 1)), "P"),
)


@dataclass(frozen=True)
class Plot:
    section: str
    """The key of its section in the outline."""
    svg: str
    caption: str


def draw_plots(design: Design, results: Figures) -> Iterator[Plot]:
    if scores := results["scores"]:
        yield _curves("scores", "", [(score["name"], score) for score in scores])
    for whole, passed in zip(scores, results["gate"]["passed"]["scores"] if results["gate"] else (), strict=False):
        if passed["roc"]:
            yield _curves("gate", f"For {whole['name']}. ", [("Without the gate", whole), ("With the gate", passed)])
    if results.get("readers"):
        yield _readers(results["readers"]["groups"])
    yield from (_grades(design, graded) for graded in results["grades"] if graded["grades"])


def _curves(section: str, opening: str, scores: Sequence[tuple[str, Figures]]) -> Plot:
    picture = Figure(figsize=(WIDTH_IN, 3.2 + 0.2 * ((len(scores) + 1) // 2)), layout="constrained")
    left, right = picture.subplots(1, 2)
    thresholds, lines = 100 * THRESHOLDS, []
    for (name, score), (colour, dashes, marker) in zip(scores, STYLES, strict=False):
        calls, benefit = score["at_cutoff"], score["decision_curve"]
        style = {"color": colour, "linestyle": dashes, "linewidth": 1.5}
        left.plot(*100 * np.array(score["roc"]).T, **style)
        point = 100 - 100 * calls["specificity"]["value"], 100 * calls["sensitivity"]["value"]
        label = f"{_short(name)}: AUC {score['auc']:.3f}"
        lines += left.plot(*point, marker=marker, markeredgecolor="white", markersize=7, label=label, **style)
        right.plot(thresholds, benefit["as_risk"] or benefit["at_cutoff"], **style)
        right.plot(thresholds, benefit["act_on_all"], color=MUTED, linewidth=0.6, zorder=1.6)
    top = max(score["decision_curve"]["prevalence"] for _, score in scores)
    left.plot([0, 100], [0, 100], color=MUTED, linewidth=0.6, zorder=1.6)
    right.axhline(0, color=MUTED, linewidth=0.6, zorder=1.6)
    left.set(xlim=(-2, 102), ylim=(-2, 102))
    right.set(xlim=(0, 100), ylim=(-0.15 * top, 1.05 * top))
    _dress(left, "100 − specificity, %", "Sensitivity, %")
    _dress(right, "Threshold probability, %", "Net benefit")
    legend = picture.legend(
        handles=lines, loc="outside lower center", ncols=2, frameon=False, prop=font(9), handlelength=4
    )
    for text in legend.get_texts():
        text.set(parse_math=False, color=INK)
    as_risk = [name for name, score in scores if score["decision_curve"]["as_risk"]]
    rule = "acting at the cut-off"
    if as_risk:
        rule = "acting where the score, read as a probability, reaches the threshold"
        rule += "" if len(as_risk) == len(scores) else f" ({', '.join(as_risk)}), or else at the cut-off"
    caption = (
        f"{opening}Left: ROC curve, with a mark at the cut-off. Right: decision curve of {rule}. The thin lines are"
        " chance, and acting on every case or on none."
    )
    return Plot(section, svg_of(picture), caption)


def _readers(groups: Sequence[Figures]) -> Plot:
    picture = Figure(figsize=(WIDTH_IN, 0.8 + 0.45 * len(groups)), layout="constrained")
    for axes, measure in zip(picture.subplots(1, 2, sharey=True), ("sensitivity", "specificity"), strict=True):
        for row, group in enumerate(groups):
            if found := group["calls"][measure]:
                axes.plot([100 * found["low"], 100 * found["high"]], [row, row], color=ACCENT, linewidth=2)
                axes.plot(100 * found["value"], row, "D", color=ACCENT, markeredgecolor="white", markersize=8)
            each = [100 * one["value"] for reader in group["readers"] if (one := reader["calls"][measure])]
            if len(each) > 1:
                axes.plot(each, [row + 0.27] * len(each), "o", color=MUTED, markerfacecolor="none", markersize=4)
        axes.set(yticks=range(len(groups)), yticklabels=[g["name"] for g in groups], ylim=(len(groups) - 0.4, -0.5))
        axes.set_xlim(max(-1, axes.get_xlim()[0]), 101)
        _dress(axes, f"{measure.capitalize()}, %", "")
    return Plot("readers", svg_of(picture), "Each diamond is a group, with its 95% interval. Each ring is one reader.")


def _grades(design: Design, graded: Figures) -> Plot:
    picture = Figure(figsize=(WIDTH_IN, 0.8 + 0.34 * len(graded["grades"])), layout="constrained")
    axes = picture.subplots()
    boxes = [
        dict(zip(("whislo", "q1", "med", "q3", "whishi"), grade["quartiles"], strict=True), mean=grade["mean"])
        for grade in graded["grades"]
    ]
    axes.bxp(
        boxes,
        orientation="horizontal",
        widths=0.55,
        showfliers=False,
        showmeans=True,
        patch_artist=True,
        boxprops={"facecolor": "#e3f2f3", "edgecolor": ACCENT},
        medianprops={"color": ACCENT, "linewidth": 1.5},
        whiskerprops={"color": MUTED},
        capprops={"color": MUTED},
        meanprops={"marker": "D", "markerfacecolor": INK, "markeredgecolor": "white"},
    )
    axes.set_yticklabels([_short(grade["name"]) for grade in graded["grades"]], parse_math=False)
    axes.invert_yaxis()
    _dress(axes, _short(graded["score"]), _short(design.grade))
    caption = f"{graded['score']} by {design.grade}: the range, the quartiles, the median, and the mean as a diamond."
    return Plot("grades", svg_of(picture), caption)


def _short(name: str) -> str:
    return shortened(name, LONGEST_NAME)


def _dress(axes: Axes, across: str, up: str) -> None:
    axes.set_axisbelow(True)
    axes.grid(color=LINE, linewidth=0.6)
    axes.spines[["right", "top"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(colors=MUTED)
    for label in (*axes.get_xticklabels(), *axes.get_yticklabels()):
        label.set_fontproperties(font(9))
    axes.set_xlabel(across, color=MUTED, fontproperties=font(9), parse_math=False)
    axes.set_ylabel(up, color=MUTED, fontproperties=font(9), parse_math=False)
