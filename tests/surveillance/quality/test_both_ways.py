"""Drawn video, through the recorder's folder, the real detector and the real scorer, into the regression."""

import math

import numpy as np

from inference.synthetic.soiling import Soiling, draw_soiled_recording
from surveillance.analyses.counts import counts_of, fpd_by_quality
from surveillance.analyses.running import run_pending
from surveillance.intake.models import Procedure
from surveillance.stats.groups import Group
from surveillance.stats.regression import allow_for_quality
from tests.surveillance.intake.recorder import after

# The share of the picture under stool. One patient in eight is badly prepared, and then seven in eight.
USUAL = (0.02, 0.04, 0.06, 0.08, 0.1, 0.13, 0.16, 0.65)
DIRTIER = (0.08, 0.55, 0.58, 0.61, 0.64, 0.67, 0.7, 0.73)
EACH = len(USUAL)


def test_a_worse_device_is_told_from_a_dirtier_colon(recorder):
    arms = {"reference": (USUAL, 1), "worse device": (USUAL, 2.5), "dirtier colon": (DIRTIER, 1)}
    for arm, (stools, factor) in enumerate(arms.values()):
        for number, stool in enumerate(stools):
            # The device fires on stool, so only `factor` is a change in the device itself.
            share, at = factor * 0.09 * math.exp(2 * stool), after(30 * (arm * EACH + number))
            options = {"seconds": 2, "seed": number, "flagged_share": share, "created_at": at}
            draw_soiled_recording(recorder.path(f"case {arm}{number}.mp4"), Soiling(stool=stool), **options)
    recorder.scan()
    run_pending()
    counted = counts_of(Procedure.objects.all()).procedures
    sides = [counted[arm * EACH : (arm + 1) * EACH] for arm in range(len(arms))]
    reference, worse, dirtier = (
        Group(name, tuple(one.tally for one in side)) for name, side in zip(arms, sides, strict=True)
    )

    device = allow_for_quality(reference, worse)
    assert device.procedures == (EACH, EACH)
    assert device.after.ratio_ci[0] > 1.5 and device.remaining_percent > 80
    same_images = [[one.quality for one in side.tallies] for side in (reference, worse)]
    assert np.abs(np.subtract(*same_images)).max() < 0.3

    colon = allow_for_quality(reference, dirtier)
    assert colon.before.ratio_ci[0] > 1.3
    assert colon.after.ratio_ci[0] < 1 < colon.after.ratio_ci[1] and colon.remaining_percent < 40
    poor = [fpd_by_quality(side)[2].frames for side in sides]
    assert poor[2] > max(poor[:2])
