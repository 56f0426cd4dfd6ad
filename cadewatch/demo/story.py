"""The invented hospital: two devices, each upgraded once, and one of them for the worse. Needs no Django."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from inference.synthetic.markers import MarkerStyle
from inference.synthetic.recording import draw_recording

SITE, ZONE = "Invented General Hospital", ZoneInfo("Europe/London")
SECONDS, WITHDRAWAL_FROM_S = 6, 2
DAYS_EACH_VERSION = 28
DISPERSION = 0.25
ENDOSCOPISTS = ("Invented A", "Invented B", "Invented C")


@dataclass(frozen=True)
class Device:
    vendor: str
    product: str
    room: str
    style: MarkerStyle
    draws_graphics: bool
    procedures_each_version: int
    flagged_shares: dict[str, float]
    """What is drawn, by version, oldest first. Nothing that is measured or reported reads it."""


DEVICES = (
    Device("Invented Optics", "DemoScope", "Room 1", MarkerStyle(), True, 9, {"1.4": 0.03, "2.0": 0.09}),
    Device(
        "Invented Imaging",
        "MockSight",
        "Room 2",
        MarkerStyle((0, 220, 255), "brackets"),
        False,
        6,
        {"3.1": 0.05, "3.2": 0.05},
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
        replace(usual[2], lesion_seen=True),
        replace(usual[5], procedure="Gastroscopy"),
        replace(usual[11], procedure=None),
        replace(usual[14], cut_off=True),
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
            ENDOSCOPISTS[case.seed % len(ENDOSCOPISTS)],
            6 + case.seed % 4,
            (case.started_at + timedelta(seconds=WITHDRAWAL_FROM_S)).time(),
        ]
        for case in all_cases
        if case.procedure
    ]


def _usual_cases(today: date) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for device in DEVICES:
        for version_number, share in enumerate(device.flagged_shares.values()):
            for number in range(device.procedures_each_version):
                since = timedelta(days=number * DAYS_EACH_VERSION // device.procedures_each_version, hours=2)
                drawn = rng.gamma(1 / DISPERSION, share * DISPERSION)
                yield Case(device, installed_at(today, version_number) + since, int(rng.integers(2**31)), drawn)
