"""Many procedures, quickly. A few patterns go in by the real path; the database copies them, and the trail follows.

Every copy is whole and consistent: the seeded network passes `cadewatch audit verify`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from typing import Any

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model

from audit import trail
from audit.hashing import HASHED_FIELDS, entry_hash
from audit.models import Entry
from audit.snapshots import encode, snapshot
from benchmarks.scale import recordings
from benchmarks.scale.network import YEARS, Station, usual_percent
from surveillance.analyses.models import Analysis, Event, Job, QualityTally, Scoring, Tally
from surveillance.intake.models import Arrival, Examination, Procedure, Recording, Video

RATES, SCORES = np.geomspace(0.3, 24, 24), np.array([2.8, 3.4, 3.9, 4.4])
PATTERNS = len(RATES) * len(SCORES)
BATCH = 5000
FINDINGS = {"": (0.72, False, "yes"), "lesion": (0.25, True, "no"), "unknown_finding": (0.03, None, "unknown")}
# The entries that a recording leaves. Those with values are of a record in an earlier state.
STORY: list[tuple[type[Model], str, dict[str, Any]]] = [
    (Examination, "created", {}),
    (Video, "created", {"key": "", "started_at": None, "duration_s": 0}),
    (Recording, "received", {"position": None}),
    (Recording, "placed in its video", {}),
    (Video, "changed", {}),
    (Procedure, "created", {"measured": "pending", "exclusion": "pending"}),
    (Job, "queued", {"state": "waiting", "attempts": 0, "analysis": None}),
    (Job, "started", {"state": "running", "analysis": None}),
    (Analysis, "created", {}),
    (Scoring, "created", {}),
    (Job, "done", {}),
    (Tally, "counted", {}),
    (QualityTally, "scored", {}),
    (Procedure, "measurement changed", {}),
]
SUBJECTS = {
    Recording: "Recording {sha256:.12}",
    Job: "Analysis of video {n}",
    Tally: "Counts of procedure {n}, {span}",
    QualityTally: "Quality of procedure {n}, {span}",
}


@dataclass(frozen=True)
class Copy:
    number: int
    at: datetime
    site_id: int
    sha256: str
    rows: dict[type[Model], list[tuple[int, int, dict[str, Any]]]]
    """The pattern's row, the copy's, and the values in which they differ."""


def add_procedures(stations: Sequence[Station], count: int) -> None:
    rng, first = np.random.default_rng(1), stations[0].deployments[0].started_at
    for day, (rate, score) in enumerate(product(RATES, SCORES), 1):
        # From before any unit's time, so that they wait in the inbox and count nowhere.
        found, quality = recordings.findings(rng, rate, score)
        procedure = recordings.receive(stations[0].source, first - timedelta(days=day), found.frames)
        recordings.finish_analysis(procedure, found, quality)
    patterns = {model: {row.pk: snapshot(row) for row in model.objects.all()} for model, _, _ in STORY}
    planned, batch = _plan(rng, stations, count), []
    for copy in planned:
        batch.append(copy)
        if len(batch) == BATCH or copy.number == count:
            _store(batch, patterns)
            batch = []
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [*patterns, Arrival]):
            cursor.execute(statement)
    trail.record("seeded", after={"procedures": count})


def _plan(rng: np.random.Generator, stations: Sequence[Station], count: int) -> Iterator[Copy]:
    """Units differ in workload and rate, and endoscopists in rate. A quarter of the units go wrong at some time."""
    first, units = stations[0].deployments[0].started_at, len(stations)
    workload, level = rng.uniform(0.6, 1.4, units), rng.lognormal(0, 0.15, units)
    goes_wrong_at, factor = rng.uniform(0.3, 3, units), rng.choice([0.4, 2, 2.5], units)
    habits, free_at = rng.lognormal(0, 0.15, 8), [first] * units
    chosen = rng.choice(units, count + 1, p=workload / workload.sum())
    findings = rng.choice(list(FINDINGS), count + 1, p=[share for share, _, _ in FINDINGS.values()])
    for number in range(PATTERNS + 1, count + 1):
        unit, part, endoscopist = chosen[number], (number - PATTERNS) / (count + 1 - PATTERNS), int(rng.integers(8))
        at = max(first + (YEARS - timedelta(days=1)) * part, free_at[unit])
        free_at[unit], station = at + 2 * recordings.SLOT, stations[unit]
        score = rng.choice(len(SCORES), p=[0.08, 0.27, 0.45, 0.2])
        rate = usual_percent(station.deployment_at(at).version) * level[unit] * habits[endoscopist]
        rate *= (factor[unit] if part > goes_wrong_at[unit] else 1) * 1.15 ** (2 - score) * rng.gamma(4, 1 / 4)
        pattern = int(np.abs(np.log(RATES / rate)).argmin() * len(SCORES) + score + 1)
        person = {"endoscopist": f"E-{station.source.room.site_id:04X}{endoscopist:04X}", "bowel_prep": int(6 + score)}
        yield _copy(number, pattern, station, at, str(findings[number]), person)


def _copy(n: int, pattern: int, station: Station, at: datetime, exclusion: str, person: dict[str, Any]) -> Copy:
    sha256, (_, lesion_seen, polyp_free) = recordings.keep_file(n.to_bytes(16)), FINDINGS[exclusion]
    key, room, source = recordings.key_of(sha256), station.source.room_id, station.source.pk
    of_video, placed = {"video": n, "recordings_key": key}, {"room": room, "started_at": at, "received_at": at}
    finding = {"exclusion": exclusion, "polyp_free": polyp_free}
    finding["polyp_free_basis"] = "" if lesion_seen is None else "worklist"
    ran = {"video": n, "examination": n, "deployment": station.deployment_at(at).pk}
    listed = {"room": room, "reference": sha256, "lesion_seen": lesion_seen, **recordings.worklist_times(at)}
    once = {
        Examination: listed | person,
        Video: placed | {"source": source, "key": key},
        Recording: {"video": n, "sha256": sha256, "started_at": at},
        Arrival: {"source": source, "path_key": sha256, "recording": n},
        Procedure: placed | ran | finding | person,
        Analysis: of_video | {"recordings": [sha256], "made_at": at},
        Scoring: of_video | {"made_at": at},
        Job: of_video | {"analysis": n},
    }
    rows = {model: [(pattern, n, values)] for model, values in once.items()}
    spans = [(2 * pattern - 1, 2 * n - 1), (2 * pattern, 2 * n)]
    rows[Tally] = [(old, new, {"procedure": n, "analysis": n}) for old, new in spans]
    rows[QualityTally] = [(old, new, {"tally": new, "scoring": n}) for old, new in spans]
    return Copy(n, at, station.source.room.site_id, sha256, rows)


def _store(copies: list[Copy], patterns: dict[type[Model], dict[int, dict[str, Any]]]) -> None:
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL session_replication_role = replica")  # Checks no foreign key.
        for model in copies[0].rows:
            _copy_rows(cursor, model, [row for copy in copies for row in copy.rows[model]])
        _insert(cursor, Entry._meta.db_table, [*HASHED_FIELDS, "hash"], list(_entries(copies, patterns)))


def _copy_rows(cursor: Any, model: type[Model], rows: list[tuple[int, int, dict[str, Any]]]) -> None:
    table, fields, database = model._meta.db_table, [*map(model._meta.get_field, rows[0][2])], cursor.db
    changed, columns = ["id", *(one.column for one in fields)], [one.column for one in model._meta.concrete_fields]
    cursor.execute(f"CREATE TEMPORARY TABLE copy AS SELECT id AS pattern, {_listed(changed)} FROM {table} LIMIT 0")
    prepared = (
        (pattern, pk, *(field.get_db_prep_save(values[field.name], database) for field in fields))
        for pattern, pk, values in rows
    )
    _insert(cursor, "copy", ["pattern", *changed], prepared)
    taken = ", ".join(f'{"copy" if column in changed else "t"}."{column}"' for column in columns)
    source = f"copy JOIN {table} t ON t.id = copy.pattern AND t.id <= {2 * PATTERNS}"
    cursor.execute(f"INSERT INTO {table} ({_listed(columns)}) SELECT {taken} FROM {source} ORDER BY copy.id")
    if model is Analysis:
        events, own = Event._meta.db_table, "first_frame, last_frame, key_frame, key_box"
        source = f"copy JOIN {events} t ON t.analysis_id = copy.pattern AND t.analysis_id <= {PATTERNS}"
        cursor.execute(f"INSERT INTO {events} (analysis_id, {own}) SELECT copy.id, {own} FROM {source} ORDER BY 1, 2")
    cursor.execute("DROP TABLE copy")


def _entries(copies: list[Copy], patterns: dict[type[Model], dict[int, dict[str, Any]]]) -> Iterator[list[Any]]:
    sequence, previous = Entry.objects.values_list("sequence", "hash")[0]
    for copy in copies:
        states: dict[tuple[str, int], str] = {}
        stored_at = connection.ops.adapt_datetimefield_value(copy.at)
        for model, action, earlier in STORY:
            kind, name = model._meta.label_lower, SUBJECTS.get(model, f"{model.__name__} {{n}}")
            for (pattern, pk, values), span in zip(copy.rows[model], ("whole examination", "withdrawal"), strict=False):
                before, after = states.get((kind, pk), ""), encode(patterns[model][pattern] | values | earlier)
                states[kind, pk], sequence = after, sequence + 1
                subject = (kind, str(pk), name.format(n=copy.number, sha256=copy.sha256, span=span), copy.site_id)
                entry = [sequence, previous, None, "cadewatch", "worker", action, *subject, True, before, after, ""]
                previous = entry_hash([copy.at, *entry])
                yield [stored_at, *entry, previous]


def _insert(cursor: Any, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if connection.vendor == "postgresql":
        with cursor.copy(f"COPY {table} ({_listed(columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    else:
        cursor.executemany(
            f"INSERT INTO {table} ({_listed(columns)}) VALUES ({', '.join(['%s'] * len(columns))})", rows
        )


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
