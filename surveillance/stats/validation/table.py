"""A study's cases from a table, a row a case."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from surveillance.stats.validation import sheet as sheets
from surveillance.stats.validation.answers import Answers, is_missing, key_of, listed, places_on, yes_or_no
from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.data_check import alike
from surveillance.stats.validation.design import Design
from surveillance.stats.validation.estimates import Floats
from surveillance.stats.validation.pictures import Hasher
from surveillance.stats.validation.sheet import Sheet
from surveillance.stats.validation.study import names_a_set, tested
from surveillance.tables.cells import plain
from surveillance.tables.errors import CellError, Problem, TableError, refusal
from surveillance.tables.reading import heading_key

MOST_VALUES = 20
MOST_ANSWERS = 101
LARGEST_SCORE = 1e100
MOST_PICTURES = 30_000
_HASH = re.compile("[0-9a-fA-F]{16}")
_OFF_SCALE = "is not on the scale"


def read_cases(file: IO[bytes], design: Design, hash_of: Hasher) -> tuple[Cases, str]:
    """The cases, and their test set's fingerprint, which is the same whichever scores or readers are judged on it."""
    sheet = sheets.read_sheet(file, design)
    design = _completed(design, sheet)
    columns: dict[str, Floats] = {"row": np.array(sheet.rows, dtype=float)}
    notes = [f"Row {row} is a total, not a case, and is left out." for row in sheet.totals]
    meanings: dict[str, float] = {}
    if design.truth:
        truth = sheet.answers(design.truth).at_most(MOST_VALUES)
        meanings = _meanings(truth, design, sheet)
        columns["truth"] = truth.coded(meanings)
        notes += _doubts_about(truth, meanings)
    columns |= {f"reader {name}": _calls(sheet.answers(name), meanings) for name in design.readers}
    columns |= {f"score {name}": _score(sheet, name, design, meanings) for name in design.scores}
    ratings, ordinal = _ratings(sheet, design)
    labels = {}
    for role, name in (("set", design.split), ("fold", design.fold), ("grade", design.grade)):
        if name:
            columns[role], labels[role] = _labelled(sheet.answers(name), design.scale if role == "grade" else ())
    columns |= ratings | _patients(sheet, design)
    if design.gate:
        columns["gate"] = _gate(sheet, design)
    if design.picture:
        columns["picture"] = _pictures(sheet, design.picture, hash_of)
    cases = Cases(design, columns, labels, ordinal, ())
    cases = replace(cases, notes=(*notes, *_gaps(cases)))
    return cases, _fingerprint(sheet, cases) if design.truth else ""


def values_of(file: IO[bytes], column: str) -> list[str]:
    """What could be named as positive in this column."""
    sheet = sheets.read_sheet(file, Design(fold=column))
    return sorted(sheet.answers(column).at_most(MOST_VALUES).spelt.values())


def _completed(design: Design, sheet: Sheet) -> Design:
    """With the columns that say by their names what they are: to overlook one would flatter the result."""
    taken = {heading_key(name) for name in (design.truth, design.grade, *design.scores, *design.readers)}

    def usual(headings: Sequence[str], fits: Callable[[Answers], bool]) -> str:
        name = sheet.first_of([heading for heading in headings if heading_key(heading) not in taken])
        return name if name and fits(sheet.answers(name)) else ""

    design = replace(
        design,
        patient=design.patient or usual(sheets.PATIENT_HEADINGS, lambda found: not found.is_yes_or_no),
        split=design.split or usual(sheets.SET_HEADINGS, lambda found: any(map(names_a_set, found.spelt))),
        fold=design.fold or usual(sheets.FOLD_HEADINGS, lambda found: 1 < len(found.spelt) <= MOST_VALUES),
    )
    if design.test_set and not design.split:
        raise refusal("a test set is named, but not the column of the sets")
    return replace(
        design,
        test_set=design.test_set and sheet.answers(design.split).find(design.test_set),
        reference_grade=design.reference_grade and sheet.answers(design.grade).find(design.reference_grade),
    )


def _meanings(truth: Answers, design: Design, sheet: Sheet) -> dict[str, float]:
    """1 or 0 for each of the truth's values, and for those that the user named as positive."""
    positive = set(map(key_of, design.positive))
    if truth.is_yes_or_no and len(sides := set(map(yes_or_no, positive))) == 1 and None not in sides:
        return {key: float(yes_or_no(key) in sides) for key in (*truth.spelt, *positive)}
    for value in design.positive:
        if key_of(value) not in truth.spelt and not any(
            key_of(value) in sheet.answers(r).spelt for r in design.readers
        ):
            cause = f"has no {value!r}, only {listed(truth.spelt.values())}" if truth.spelt else "is empty"
            raise TableError(Problem(None, truth.column, cause))
    return {key: float(key in positive) for key in (*truth.spelt, *positive)}


def _doubts_about(truth: Answers, meanings: Mapping[str, float]) -> Iterator[str]:
    negative = [key for key in truth.spelt if not meanings[key]]
    if len(negative) > 1 and not truth.is_yes_or_no:
        yield (
            f"In {truth.column}, each of these counts as negative: {truth.counted(negative)}."
            " Empty the cell of a case whose truth is not known."
        )


def _calls(calls: Answers, meanings: Mapping[str, float]) -> Floats:
    """In the truth's own words, or as yes and no."""
    flags = {key: float(answer) for key in calls.spelt if (answer := yes_or_no(key)) is not None}
    coded_by = [float(yes) == meaning for key, meaning in meanings.items() if (yes := yes_or_no(key)) is not None]
    # Where the truth's own "no" is the positive one, so is a reader's.
    known = {key: flag if all(coded_by) else 1 - flag for key, flag in flags.items()} | dict(meanings)
    said = [known.get(key) for key in calls.spelt]
    if said.count(None) == 1 and 1 in said and 0 not in said:
        known |= {key: 0.0 for key in calls.spelt if key not in known}
    return calls.coded(known, f"is neither yes nor no, nor a value of the truth ({listed(meanings)})")


def _score(sheet: Sheet, name: str, design: Design, meanings: Mapping[str, float]) -> Floats:
    if heading_key(name) in sheet.numeric:
        numbers = np.array(sheet[name], dtype=float)
        if len(huge := np.flatnonzero(np.abs(numbers) > LARGEST_SCORE)):
            raise TableError(Problem(sheet.rows[huge[0]], name, f"is larger than the limit of {LARGEST_SCORE:g}"))
        return numbers
    words = sheet.answers(name)
    if steps := places_on(design.scale, words.spelt):
        return words.coded(steps, _OFF_SCALE)
    if words.is_yes_or_no or words.spelt.keys() <= meanings.keys():
        return _calls(words, meanings)
    return words.coded({}, "is not a number: give words their order with a scale")


def _ratings(sheet: Sheet, design: Design) -> tuple[dict[str, Floats], bool]:
    raters = [sheet.answers(name).at_most(MOST_ANSWERS) for name in design.raters]
    keys = sorted({key for rater in raters for key in rater.spelt})
    places = places_on(design.scale, keys)
    if all(rater.is_yes_or_no for rater in raters):
        places = {key: float(bool(yes_or_no(key))) for key in keys}
    codes = places or {key: float(place) for place, key in enumerate(keys)}
    return {f"rater {rater.column}": rater.coded(codes, _OFF_SCALE) for rater in raters}, bool(places)


def _labelled(answers: Answers, scale: Sequence[str]) -> tuple[Floats, list[str]]:
    if not answers.at_most(MOST_VALUES).spelt:
        raise TableError(Problem(None, answers.column, "is empty"))
    places = places_on(scale, answers.spelt)
    keys = sorted(answers.spelt.keys() & places, key=places.__getitem__) if places else sorted(answers.spelt)
    codes = {key: float(place) for place, key in enumerate(keys)}
    return answers.coded(codes, _OFF_SCALE), [answers.spelt[key] for key in keys]


def _names(sheet: Sheet, column: str) -> list[str]:
    """Not by `key_of`, to which the patients 1.1 and 1.10 would be one."""
    names = {cell: plain(cell).casefold() for cell in set(sheet[column])}
    known = {cell: name for cell, name in names.items() if not is_missing(name)}
    return [known.get(cell, "") for cell in sheet[column]]


def _patients(sheet: Sheet, design: Design) -> dict[str, Floats]:
    """Cases that name no patient may all be one person's, so they count as that."""
    if not design.patient:
        return {"patient": np.arange(len(sheet.rows), dtype=float)}
    names, codes = _names(sheet, design.patient), {"": 0}
    patients = np.array([codes.setdefault(name, len(codes)) for name in names], dtype=float)
    return {"patient": patients, "named patient": np.where(patients == 0, np.nan, patients)}


def _gate(sheet: Sheet, design: Design) -> Floats:
    if design.gate_above is not None:
        levels = np.array(sheet[design.gate], dtype=float)
        return np.where(np.isnan(levels), np.nan, levels > design.gate_above)
    answers = sheet.answers(design.gate)
    words = {"pass": 1.0, "fail": 0.0, "adequate": 1.0, "inadequate": 0.0, "qualified": 1.0, "unqualified": 0.0}
    words |= {key: float(answer) for key in answers.spelt if (answer := yes_or_no(key)) is not None}
    return answers.coded(words, "is neither yes nor no: for a quality score, give the level to pass")


def _pictures(sheet: Sheet, column: str, hash_of: Hasher) -> Floats:
    cells = sheet[column]
    names = [name for name in dict.fromkeys(cells) if name and not is_missing(key_of(name))]
    if len(names) > MOST_PICTURES:
        raise TableError(Problem(None, column, f"names more pictures than the limit of {MOST_PICTURES:,}"))
    if not names:
        raise TableError(Problem(None, column, "is empty"))
    hashes = []
    for name in names:
        try:
            hashes.append(int(name, 16) if _HASH.fullmatch(str(name)) else hash_of(str(name)))
        except CellError as error:
            raise TableError(Problem(sheet.rows[cells.index(name)], column, f"{name!r} {error}")) from error
    groups = dict(zip(names, alike(hashes).tolist(), strict=True))
    return np.array([groups.get(cell) for cell in cells], dtype=float)


def _gaps(cases: Cases) -> Iterator[str]:
    design, test = cases.design, tested(cases)
    left_out = "left out of the figures that need it"
    named = [("score", design.scores), ("reader", design.readers), ("rater", design.raters)]
    for among, role, column, outcome in (
        (cases, "set", design.split, "left out"),
        (test, "truth", design.truth, left_out),
        *((test, f"{kind} {name}", name, left_out) for kind, names in named for name in names),
        (test, "grade", design.grade, left_out),
        (test, "named patient", design.patient, "counted as one patient, so that no interval is too narrow"),
        (test, "gate", design.gate, "counted as stopped by the gate"),
        (cases, "picture", design.picture, "not checked for near-duplicates"),
    ):
        if column and len(rows := among["row"][np.isnan(among[role])]):
            count = f"{len(rows):,} of {len(among):,} cases"
            yield f"{column} has no value for {count}, first in row {rows[0]:.0f}: {outcome}."


def _fingerprint(sheet: Sheet, cases: Cases) -> str:
    """Of who was tested and their truths; where the table names nobody, of the truths in their order."""
    design, rows = cases.design, set(tested(cases)["row"].tolist())
    identity = design.patient or sheet.first_of(sheets.CASE_HEADINGS)
    names = _names(sheet, identity) if identity else [""] * len(sheet.rows)
    truths = zip(sheet.rows, names, sheet.answers(design.truth).keys, strict=True)
    members = [(name, truth) for row, name, truth in truths if truth and row in rows]
    return hashlib.sha256(json.dumps(sorted(members) if identity else members).encode()).hexdigest()
