"""The invented hospital: two devices, each upgraded once. One gets worse; the other's recorder is wired wrongly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from inference.synthetic.markers import MarkerStyle
from inference.synthetic.recording import draw_recording

ACTOR = "the demo"
SITE, ZONE = "Invented General Hospital", ZoneInfo("Europe/London")
SECONDS, WITHDRAWAL_FROM_S = 6, 2
DAYS_EACH_VERSION = 28
BASELINE_PROCEDURES, UPGRADE_PROCEDURES = 12, 8
PROCEDURES_A_YEAR = 150
DISPERSION = 0.1
ENDOSCOPISTS = ("Invented A", "Invented B", "Invented C")


@dataclass(frozen=True)
class Device:
    vendor: str
    product: str
    room: str
    style: MarkerStyle
    draws_graphics: bool
    miswired_procedures: int
    """The last so many, whose recordings lack the device's boxes."""
    flagged_shares: dict[str, float]
    """What is drawn, by version, oldest first. Nothing that is measured or reported reads it."""


DEVICES = (
    Device("Invented Optics", "DemoScope", "Room 1", MarkerStyle(), True, 0, {"1.4": 0.04, "2.0": 0.12}),
    Device(
        "Invented Imaging",
        "MockSight",
        "Room 2",
        MarkerStyle((0, 220, 255), "brackets"),
        False,
        3,
        {"3.1": 0.07, "3.2": 0.07},
    ),
)


@dataclass(frozen=True)
class Case:
    device: Device
    started_at: datetime
    seed: int
    flagged_share: float
    procedure: str | None = "Colonoscopy"
    """As the worklist names it. None: it is not on the worklist."""
    lesion_seen: bool = False
    cut_off: bool = False

    def draw(self, recorders: Path) -> None:
        """Into its room's folder, under the kind of name that a recorder gives."""
        path = recorders / self.device.room / f"{self.started_at:%Y%m%d_%H%M%S}_SYNTHETIC" / "V0001.mp4"
        path.parent.mkdir(parents=True)
        draw_recording(
            path,
            seconds=SECONDS,
            seed=self.seed,
            style=self.device.style,
            flagged_share=self.flagged_share,
            created_at=self.started_at,
            permanent_graphics=self.device.draws_graphics,
        )
        if self.cut_off:
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def installed_at(today: date, version_number: int) -> datetime:
    """The second version has run for as long as the first did, up to today."""
    return datetime.combine(today - timedelta(days=(2 - version_number) * DAYS_EACH_VERSION), time(7), ZONE)


def cases(today: date) -> list[Case]:
    usual = list(_usual_cases(today))
    # Four that must not count, each for its own reason: two before the first device's upgrade, and two after it.
    reasons = (
        replace(usual[7], lesion_seen=True),
        replace(usual[5], procedure="Gastroscopy"),
        replace(usual[14], procedure=None),
        replace(usual[17], cut_off=True),
    )
    later = timedelta(hours=4)
    return usual + [replace(case, started_at=case.started_at + later, seed=case.seed + 1) for case in reasons]


def worklist(all_cases: list[Case]) -> tuple[list[str], list[list[str | bool | int | datetime | time]]]:
    """The header and rows that an endoscopy reporting system would export."""
    header = ["room", "started", "procedure", "lesion_seen", "endoscopist", "bowel_prep", "withdrawal_start"]
    return header, [
        [
            case.device.room,
            case.started_at,
            case.procedure,
            case.lesion_seen,
            ENDOSCOPISTS[number % len(ENDOSCOPISTS)],
            6 + case.seed % 4,
            (case.started_at + timedelta(seconds=WITHDRAWAL_FROM_S)).time(),
        ]
        for number, case in enumerate(all_cases)
        if case.procedure
    ]


def _usual_cases(today: date) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for device in DEVICES:
        before, after = device.flagged_shares.values()
        versions = [before] * BASELINE_PROCEDURES, [after] * UPGRADE_PROCEDURES + [0] * device.miswired_procedures
        for version_number, shares in enumerate(versions):
            for number, share in enumerate(shares):
                since = timedelta(days=number * DAYS_EACH_VERSION // len(shares), hours=2)
                drawn = rng.gamma(1 / DISPERSION, share * DISPERSION)
                yield Case(device, installed_at(today, version_number) + since, int(rng.integers(2**31)), drawn)
