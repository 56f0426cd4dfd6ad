"""Groups of procedures from a table of counts, with whatever in it looks wrong."""

import re
from collections.abc import Iterator, Sequence
from typing import IO

from inference.measurement import FPS
from surveillance.stats.groups import Group, Tally
from surveillance.tables.errors import Problem, TableError, refusal
from surveillance.tables.reading import Column, Kind, Row, read_table

COLUMNS = (
    Column("group"),
    Column("frames", Kind.COUNT, aliases=("measured frames",)),
    Column("flagged_frames", Kind.COUNT, aliases=("flagged",)),
    Column("procedure", aliases=("procedure id",), required=False),
    Column("seconds", Kind.DURATION, aliases=("seconds (s)", "duration (s)"), required=False),
    Column("boxes", Kind.COUNT, required=False),
)
COVARIATES = (
    Column("site", required=False),
    Column("endoscopist", required=False),
    Column("bowel_prep", aliases=("bowel preparation", "bbps"), required=False),
    Column("objective", Kind.NUMBER, required=False),
    Column("cleansing", Kind.NUMBER, required=False),
)
FPS_TOLERANCE = 0.1
MAX_WARNINGS = 20
SHORTEST_S = 0.01
TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?", re.IGNORECASE)


def read_two_groups(file: IO[bytes], *, paired: bool = False) -> tuple[Group, Group, list[str]]:
    """The reference, the other group, and warnings. Pairs are matched by `procedure`, and then by position."""
    rows, warnings = _read_procedures(file, COLUMNS + COVARIATES)
    # Names that differ in case or spacing are one group, unless that is all that tells two groups apart.
    by_group = _by_group(rows, exact=len({row["group"] for row in rows}) == 2)
    if len(by_group) != 2:
        names = [f"{group[0]['group']!r} (row {group[0].number})" for group in by_group[:4]]
        listed = f": {', '.join(names)}{', ...' if len(by_group) > 4 else ''}" if names else ""
        raise refusal(f"a comparison needs exactly two groups, and the table has {len(by_group)}{listed}")
    first, second = map(_as_group, _matched(*by_group) if paired else by_group)
    return first, second, warnings


def read_streams(file: IO[bytes]) -> tuple[list[Group], list[str]]:
    """Each group with its procedures in the table's order, and warnings."""
    rows, warnings = _read_procedures(file, COLUMNS)
    if not rows:
        raise refusal("the table has no procedures")
    return list(map(_as_group, _by_group(rows, exact=False))), warnings


def _read_procedures(file: IO[bytes], columns: Sequence[Column]) -> tuple[list[Row], list[str]]:
    rows = read_table(file, columns)
    warnings = [f"Row {row.number} is a total, not a procedure, and is left out." for row in rows if _is_total(row)]
    rows = [row for row in rows if not _is_total(row)]
    if problems := list(_impossible(rows)):
        raise TableError(*problems)
    warnings += [f"{_named(row)} {doubt}" for row in rows for doubt in _doubts(row)]
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"There are {len(warnings) - MAX_WARNINGS:,} more such warnings."]
    return rows, warnings


def _as_group(rows: Sequence[Row]) -> Group:
    return Group(rows[0]["group"], tuple(_as_tally(row) for row in rows if row["frames"]))


def _as_tally(row: Row) -> Tally:
    site, endoscopist, prep = (_folded(row.values.get(name) or "") for name in ("site", "endoscopist", "bowel_prep"))
    scores = tuple(row[name] for name in ("objective", "cleansing") if row.has(name))
    return Tally(
        row["frames"],
        row["flagged_frames"],
        row["seconds"],
        row["boxes"],
        site=site or None,
        endoscopist=endoscopist or None,
        bowel_prep=int(prep) if len(prep) == 1 and prep.isdecimal() else prep or None,
        quality=scores if scores and None not in scores else None,
    )


def _matched(first: Sequence[Row], second: Sequence[Row]) -> list[list[Row]]:
    sides, problems = [], []
    for rows in (first, second):
        named: dict[str, Row] = {}
        for row in rows:
            if not row["procedure"]:
                problems.append(row.problem("procedure", "needs a value, to find the row's pair"))
            elif row["frames"] and (earlier := named.setdefault(_folded(row["procedure"]), row)) is not row:
                problems.append(row.problem("procedure", f"repeats row {earlier.number} in the same group"))
        sides.append(named)
    for one, other in (sides, sides[::-1]):
        alone = (row for name, row in one.items() if name not in other)
        problems += [row.problem("procedure", "has no measured pair in the other group") for row in alone]
    if problems or not sides[0]:
        raise TableError(*problems) if problems else refusal("no pair has measured frames")
    return [[side[name] for name in sides[0]] for side in sides]


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _by_group(rows: Sequence[Row], *, exact: bool) -> list[list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["group"] if exact else _folded(row["group"]), []).append(row)
    return list(groups.values())


def _impossible(rows: Sequence[Row]) -> Iterator[Problem]:
    seen: dict[tuple[object, ...], int] = {}
    for row in rows:
        if row["flagged_frames"] > row["frames"]:
            yield row.problem("flagged_frames", f"{row['flagged_frames']} is more than the {row['frames']} frames")
        if row["frames"] and row["seconds"] is not None and row["seconds"] < SHORTEST_S:
            yield row.problem("seconds", f"{row['seconds']:g} is too short to hold {row['frames']} frames")
        earlier = seen.setdefault(tuple(row.values.values()), row.number)
        if row["procedure"] and row["frames"] and earlier != row.number:
            yield row.problem("procedure", f"repeats row {earlier}, and would count twice: remove or rename one")


def _named(row: Row) -> str:
    return f"{row['group']} {row['procedure']}" if row["procedure"] else f"{row['group']} (row {row.number})"


def _is_total(row: Row) -> bool:
    return any(TOTAL.fullmatch(row[column] or "") for column in ("group", "procedure"))


def _doubts(row: Row) -> Iterator[str]:
    frames, seconds = row["frames"], row["seconds"]
    if not frames:
        yield "has no measured frames, and is left out."
    # A second of slack, because people round a length to whole seconds.
    elif seconds and abs(frames / FPS - seconds) > max(1, FPS_TOLERANCE * seconds):
        yield (
            f"has {frames:,} frames in {seconds:g} s, which is {frames / seconds:.1f} fps and not {FPS}:"
            " check its frames and seconds."
        )
    if row["boxes"] is not None and row["boxes"] < row["flagged_frames"]:
        yield "has fewer boxes than flagged frames: check whether the columns are swapped."
