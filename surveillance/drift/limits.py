"""What a comparison cannot show, in the words of both its page and its report."""

from collections.abc import Mapping

WHAT_FPD_IS = (
    "FPD is the share of measured frames on which the device drew a box. These procedures had no polyp, so every box"
    " is a false positive."
)
WHAT_COUNTS = (
    "A procedure counts when it is a colonoscopy known to be polyp-free, its time and so its version are known, and"
    " its analysis is whole. One whose version is unknown is listed under each version that ran in its room."
)
UNPAIRED = (
    "The two sides are different procedures. Patients, endoscopists, bowel preparation, rooms and the device's mode"
    " may differ too: the deciding test allows for none of them, and the regression only for those that it names."
)
PAIRED = (
    "Both sides saw the same videos, so patients and endoscopists cannot explain a difference. A video that is played"
    " back has been compressed once more, and the endoscopist could not react to its boxes."
)
GENERAL = (
    "Polyp-free video cannot show missed polyps, so a lower FPD never proves a better device.",
    UNPAIRED,
    "Polyp-free is as the site recorded it. A box on a real polyp that was overlooked counts as a false positive.",
    "The p-value holds for one look at the data. Comparing again as procedures come in raises the chance of a false"
    " finding, and so does a great difference in the two sides' spread when procedures are few.",
    "This is evidence for a person to judge. It does not decide what is reportable, and is no diagnosis.",
)


def general(*, paired: bool) -> list[str]:
    return [PAIRED if paired and limit == UNPAIRED else limit for limit in GENERAL]


def particular(on_time_known: Mapping[str, bool], *, imported: bool, checked: bool) -> list[str]:
    """The limits of this comparison. `on_time_known` is by version name."""
    found = []
    if imported:
        found.append("These counts were imported from a table: cadewatch has not seen the recordings.")
    elif not checked:
        found.append(
            "The detector that reads the boxes was trained on synthetic video, and no check of it on these versions'"
            " markers enters this comparison. A marker that it does not recognise reads as fewer false positives."
        )
    if unknown := [name for name, known in on_time_known.items() if not known]:
        found.append(
            f"The device's on-time is unknown for {' and '.join(unknown)}, which {'are' if unknown[1:] else 'is'} not"
            " registered as drawing permanent graphics. Any time with the device switched off counts as time without"
            " a false positive."
        )
    return found
