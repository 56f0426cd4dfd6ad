"""Whether a procedure counts, and if not, why not."""

from surveillance.intake.models import Doubt, Exclusion, Measured, PolypFree, Procedure

# The exclusions that wait in the inbox, each with what a person can do about it.
REMEDIES: dict[str, str] = {
    Exclusion.UNKNOWN_FINDING: "Import the worklist, or state what was found.",
    Exclusion.UNKNOWN_VERSION: "Record which unit ran in that room at that time, or correct the time or the room.",
    Exclusion.UNKNOWN_TIME: "Neither the file nor its name holds a believable time. Enter it.",
    Exclusion.AMBIGUOUS: "Choose the worklist entry, or set aside a second recording of the same examination.",
    Exclusion.NEEDS_SPLIT: "Split it between the patients, or confirm that it shows one.",
    Exclusion.OVERLAPS: "Set it aside if it is a copy. Otherwise correct its time, or confirm that it is its own.",
    Exclusion.PARTS: "Supply the missing part, or say whether the later files are parts or edited clips.",
    Exclusion.DAMAGED: "Supply the whole file under the same name, or set it aside.",
    Exclusion.FAILED: "Analyse it again, or set it aside.",
    Exclusion.NOTHING_MEASURED: "Check that the recorder is wired after the device, and that the device was on.",
}
# What was found, when and on which unit is said of a replay's original, and not of the replay.
OF_THE_ORIGINAL = {
    Exclusion.NOT_COLONOSCOPY,
    Exclusion.LESION,
    Exclusion.UNKNOWN_TIME,
    Exclusion.UNKNOWN_VERSION,
    Exclusion.UNKNOWN_FINDING,
}


def exclusion_of(procedure: Procedure) -> str:
    """The first reason that applies, or "" for a procedure that counts."""
    video, measured = procedure.video, procedure.measured
    reasons = {
        Exclusion.SET_ASIDE: procedure.set_aside,
        Exclusion.COPY: video and not video.key,
        Exclusion.DAMAGED: (video and video.damage) or measured == Measured.DAMAGED,
        Exclusion.PARTS: video and video.parts_in_doubt,
        Exclusion.NEEDS_SPLIT: procedure.doubt == Doubt.SPANS_PATIENTS
        or (procedure.break_s and not procedure.one_patient),
        Exclusion.NOT_COLONOSCOPY: procedure.colonoscopy is False,
        Exclusion.LESION: procedure.polyp_free == PolypFree.NO,
        Exclusion.REPORTED_LESION: procedure.lesion_reported,
        Exclusion.UNKNOWN_TIME: procedure.started_at is None,
        Exclusion.OVERLAPS: procedure.doubt == Doubt.OVERLAPS,
        Exclusion.AMBIGUOUS: procedure.doubt and "polyp_free" not in procedure.by_hand,
        Exclusion.UNKNOWN_VERSION: procedure.deployment_id is None,
        Exclusion.UNKNOWN_FINDING: procedure.polyp_free == PolypFree.UNKNOWN,
        Exclusion.NOTHING_MEASURED: measured == Measured.NOTHING,
        Exclusion.ERASED: measured != Measured.YES and video and video.erased_at,
        Exclusion.FAILED: measured == Measured.FAILED,
        Exclusion.PENDING: measured == Measured.PENDING,
        Exclusion.REPLAY: procedure.replay_of_id,
    }
    waived = OF_THE_ORIGINAL if procedure.replay_of_id else set()
    return next((reason.value for reason, applies in reasons.items() if applies and reason not in waived), "")
