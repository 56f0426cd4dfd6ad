"""Detection in words and rows, the same on pages and in reports."""

from collections.abc import Sequence

from surveillance.lesions.detection import Detection, difference
from surveillance.stats.validation.proportions import Proportion
from surveillance.stats.wording import NOT_DEFINED, figure

LIMITS = (
    "Only lesions that somebody saw and marked are here: one that both the endoscopist and the device missed is not.",
    "Where a lesion has no outline, any box drawn while it is in view counts as an alert, which flatters a device with"
    " many false positives.",
    "FPD outside the lesions holds only if every lesion of a procedure is marked, each time that it is in view.",
)


def trade(before: Detection, after: Detection) -> str:
    """Whether the second version finds as many lesions as the first."""
    if before.per_lesion is None or after.per_lesion is None:
        unmarked = " or ".join(one.name for one in (before, after) if one.per_lesion is None)
        return f"No lesion is marked and measured for {unmarked}, so whether sensitivity changed is unknown."
    change, low, high = (100 * share for share in difference(before.per_lesion, after.per_lesion))
    if high < 0 or low > 0:
        finding = f"{after.name} alerts on {'fewer' if high < 0 else 'more'} lesions than {before.name}"
    else:
        finding = (
            f"These lesions neither show a difference nor rule out that {after.name} misses {-low:.0f} more in 100"
        )
    return (
        f"{finding}: it alerted on {after.per_lesion.hits} of {after.lesions}, against {before.per_lesion.hits} of"
        f" {before.lesions} ({change:+.0f} points, 95% interval {low:+.0f} to {high:+.0f}).{_by_frame(before, after)}"
    )


def rows(detections: Sequence[Detection]) -> list[tuple[str, ...]]:
    """A label and each version's figure, for every measure that at least one has."""
    columns = [_measures(one) for one in detections]
    table = [(label, *(column[label] for column in columns)) for label in columns[0]]
    return [row for row in table if set(row[1:]) != {NOT_DEFINED}]


def _measures(found: Detection) -> dict[str, str]:
    low, median, high = (figure(delay) for delay in found.first_alert_s or (None,) * 3)
    outside = figure(found.mean_fpd_outside_percent, unit="%")
    if found.sd_fpd_outside_percent is not None:
        outside = f"{figure(found.mean_fpd_outside_percent)} ± {figure(found.sd_fpd_outside_percent, unit='%')}"
    return {
        "Procedures marked, of those with a lesion": f"{found.procedures:,} of {found.procedures_with_lesions:,}",
        "Lesions": f"{found.lesions:,}",
        "Left out: in view on no measured frame": f"{found.unmeasured_lesions or NOT_DEFINED}",
        "Sensitivity per lesion (95% interval)": _share(found.per_lesion),
        "– with the alert held for 0.5 s": _share(found.per_lesion_held),
        "Sensitivity per frame": _share(found.per_frame),
        "Time to first alert, median (quartiles)": f"{median} s ({low} to {high})" if found.first_alert_s else median,
        "FPD outside the lesions, mean ± SD": outside,
        "Lesions with outlines": f"{found.outlined_lesions or NOT_DEFINED}",
        "IoU with the experts' consensus area": figure(found.iou),
        "Dice with the experts' consensus area": figure(found.dice),
        "Consensus, as a share of all that was outlined": figure(found.expert_agreement),
    }


def _share(share: Proportion | None) -> str:
    return f"{100 * share.value:.1f}% ({100 * share.low:.1f} to {100 * share.high:.1f})" if share else NOT_DEFINED


def _by_frame(before: Detection, after: Detection) -> str:
    """A version can touch every lesion and still box each far less."""
    assert before.per_frame and after.per_frame
    _, low, high = difference(before.per_frame, after.per_frame)
    clear = ", a clear fall" if high < 0 else ", a clear rise" if low > 0 else ""
    return (
        f" It boxed them on {after.per_frame.value:.0%} of their frames, against {before.per_frame.value:.0%}{clear}."
    )
