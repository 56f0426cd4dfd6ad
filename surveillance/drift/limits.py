"""What a comparison of versions cannot show, in the words of both its page and its report."""

from collections.abc import Mapping

WHAT_FPD_IS = (
    "FPD is the share of measured frames on which the device drew a box. These procedures had no polyp, so every box"
    " is a false positive."
)
WHAT_COUNTS = (
    "A procedure counts when it is a colonoscopy known to be polyp-free, its time and so its version are known, and"
    " its analysis is whole. One whose version is unknown is listed under each version that ran in its room."
)
GENERAL = (
    "Polyp-free video cannot show missed polyps, so a lower FPD never proves a better device.",
    "The versions ran on different procedures. Patients, endoscopists, bowel preparation, rooms and the device's mode"
    " may differ too, and nothing here is adjusted for them.",
    "Polyp-free is as the site recorded it. A box on a real polyp that was overlooked counts as a false positive.",
    "The p-value holds for one look at the data. Comparing again as procedures come in raises the chance of a false"
    " finding, and so does a great difference in the two versions' spread when procedures are few.",
    "This is evidence for a person to judge. It does not decide what is reportable, and is no diagnosis.",
)


def particular(on_time_known: Mapping[str, bool], *, imported: bool) -> list[str]:
    """The limits of this comparison. `on_time_known` is by version name."""
    found = [
        "These counts were imported from a table: cadewatch has not seen the recordings."
        if imported
        else "The detector that reads the boxes was trained on synthetic video, and no check of it on these versions'"
        " markers is on record. A marker that it does not recognise reads as fewer false positives."
    ]
    if unknown := [name for name, known in on_time_known.items() if not known]:
        found.append(
            f"The device's on-time is unknown for {' and '.join(unknown)}, which {'are' if unknown[1:] else 'is'} not"
            " registered as drawing permanent graphics. Any time with the device switched off counts as time without"
            " a false positive."
        )
    return found
