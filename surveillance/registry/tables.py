"""The registry as tables. What is exported can be imported again; an import adds and changes, and never removes."""

from collections import Counter
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any, cast

from django.core.exceptions import ValidationError
from django.db import models
from django.http import FileResponse

from audit import trail
from audit.context import because
from surveillance.access.scopes import visible
from surveillance.pages.exports import export_table
from surveillance.pages.imports import Imported
from surveillance.registry import deployments
from surveillance.registry.kinds import KINDS, Kind
from surveillance.registry.models import Deployment, Room, Site, SoftwareVersion, Unit
from surveillance.registry.naming import Finder
from surveillance.registry.records import save_record
from surveillance.registry.udi import printed
from surveillance.tables import reading
from surveillance.tables.errors import Problem, TableError
from surveillance.tables.reading import Column, Row, read_table

if TYPE_CHECKING:
    from surveillance.accounts.models import User

MAX_ROWS = 10_000
MAX_PROBLEMS = 50
CELL_KINDS: dict[type, reading.Kind] = {
    models.BooleanField: reading.Kind.YES_NO,
    models.FloatField: reading.Kind.NUMBER,
}
HEADINGS = {"unit": "serial_number", "contact": "email"}
ALIASES = {
    "vendor": ("manufacturer",),
    "site": ("hospital",),
    "version": ("software_version",),
    "unit": ("serial", "unit"),
    "contact": ("e-mail", "email_address"),
}
Outcome = tuple[int, str, str, str, str]


def _name_column(noun: str, *more_aliases: str) -> Column:
    return Column(HEADINGS.get(noun, noun), aliases=(*ALIASES.get(noun, ()), *more_aliases))


def _names(row: Row, nouns: list[str]) -> dict[str, str]:
    return {noun: row[HEADINGS.get(noun, noun)] for noun in nouns}


def _find_site(finder: Finder, name: str, time_zone: str | None = None) -> None:
    """A site is added only with its time zone, which no default could get right."""
    try:
        site = cast(Site, finder.find(KINDS["site"], {"site": name}, time_zone=time_zone or ""))
    except ValidationError:
        if time_zone:
            raise
        raise ValidationError({"site": f"There is no site “{name}”. A new one needs its time_zone."}) from None
    if time_zone not in (None, site.time_zone):
        raise ValidationError({"time_zone": f"{site} is in {site.time_zone}."})


class RecordTable:
    def __init__(self, kind: Kind) -> None:
        self.kind, self.name = kind, kind.plural
        self.values = [*kind.details, "retired"]
        self.columns = [
            *(_name_column(above.noun) for above in kind.lineage[:-1]),
            _name_column(kind.noun, *(["name"] if kind.key == "name" else [])),
            *(
                Column(name, CELL_KINDS.get(type(kind.field(name)), reading.Kind.TEXT), required=False)
                for name in self.values
            ),
        ]

    def rows(self, user: "User") -> Iterator[list[object]]:
        for record in visible(self.kind.rows(), user):
            names: list[object] = []
            above = record
            for kind in reversed(self.kind.lineage):
                names.insert(0, getattr(above, kind.key))
                above = getattr(above, kind.parent) if kind.parent else above
            yield names + [printed(getattr(record, n)) if n == "udi_di" else getattr(record, n) for n in self.values]

    def in_order(self, rows: list[Row]) -> list[Row]:
        return rows

    def apply(self, row: Row, finder: Finder, reason: str) -> tuple[models.Model, str, str]:
        """A column that is absent changes nothing; an empty cell empties its field."""
        names = _names(row, [kind.noun for kind in self.kind.lineage])
        values = {name: self._value(name, row[name]) for name in self.values if row.has(name)}
        if self.kind.parent == "site":
            _find_site(finder, names["site"])
        record = finder.find(self.kind, names, **values)
        if record in finder.added[-1:]:
            return record, "New", ""
        before = {name: getattr(record, name) for name in values}
        for name, value in values.items():
            setattr(record, name, value)
        save_record(record)
        changed = [name for name in values if before[name] != getattr(record, name)]
        return record, "Changed" if changed else "Unchanged", ", ".join(changed)

    def _value(self, name: str, cell: object) -> object:
        field = self.kind.field(name)
        if cell is None:
            return field.get_default()
        spellings = {str(text).casefold(): value for value, label in field.flatchoices for text in (value, label)}
        if spellings and str(cell).casefold() not in spellings:
            raise ValidationError({name: f"“{cell}” is none of: {', '.join(value for value, _ in field.flatchoices)}."})
        return spellings.get(str(cell).casefold(), cell)


class DeploymentTable:
    """One table of these can load a whole hospital, since whatever it names is added where it is missing."""

    name = "deployments"
    nouns = ["site", "room", "vendor", "product", "unit", "version"]
    columns = [
        *(_name_column(noun) for noun in nouns),
        Column("started_at", reading.Kind.DATE_OR_DATETIME, aliases=("start", "started", "from", "since")),
        Column("ended_at", reading.Kind.DATE_OR_DATETIME, aliases=("end", "ended", "until", "to"), required=False),
        Column("mode", required=False),
        Column("change_control_reference", required=False),
        Column("time_zone", required=False),
    ]

    def rows(self, user: "User") -> Iterator[list[object]]:
        for d in visible(Deployment.objects.named().select_related("unit__product__vendor"), user).reverse():
            site, product = d.room.site, d.unit.product
            names = [site.name, d.room.name, product.vendor.name, product.name, d.unit.serial_number, d.version.name]
            times = [at and at.astimezone(site.zone) for at in (d.started_at, d.ended_at)]
            yield [*names, *times, d.mode, d.change_control_reference, site.time_zone]

    def in_order(self, rows: list[Row]) -> list[Row]:
        """By time, so that a running deployment is ended before its successor is added."""
        return sorted(rows, key=lambda row: row["started_at"].replace(tzinfo=None))

    def apply(self, row: Row, finder: Finder, reason: str) -> tuple[models.Model, str, str]:
        names = _names(row, self.nouns)
        _find_site(finder, row["site"], row["time_zone"])
        room = cast(Room, finder.find(KINDS["room"], names))
        unit = cast(Unit, finder.find(KINDS["unit"], names))
        version = cast(SoftwareVersion, finder.find(KINDS["version"], names))
        started_at = deployments.as_moment(room, row["started_at"])
        values: dict[str, Any] = {"room": room, "version": version}
        values |= {name: row[name] or "" for name in ("mode", "change_control_reference") if row.has(name)}
        if row.has("ended_at"):
            values["ended_at"] = row["ended_at"] and deployments.as_moment(room, row["ended_at"])
        known = unit.deployments.filter(started_at=started_at).first()
        if known is None:
            change = deployments.deploy(unit, started_at=started_at, reason=reason, **values)
            return change.deployments[0], "New", change.summary()
        changed = [name for name, value in values.items() if getattr(known, name) != value]
        if not changed:
            return known, "Unchanged", ""
        # Made even without a reason, so that later rows are not blamed for it. The refusal undoes the import.
        change = deployments.correct(known, reason or "None given", **values)
        if not reason:
            raise ValidationError(f"This corrects a deployment ({', '.join(changed)}), so the import needs a reason.")
        return known, "Changed", "; ".join(filter(None, [", ".join(changed), change.summary()]))


Table = RecordTable | DeploymentTable
TABLES: dict[str, Table] = {
    table.name: table for table in list[Table]([DeploymentTable(), *(RecordTable(kind) for kind in KINDS.values())])
}


def export_records(table: Table, suffix: str, user: "User") -> FileResponse:
    return export_table(table.name, suffix, [column.name for column in table.columns], table.rows(user))


def import_records(table: Table, file: IO[bytes], date_order: str | None = None, reason: str = "") -> Imported:
    rows = list(read_table(file, table.columns, date_order=date_order))
    if not 0 < len(rows) <= MAX_ROWS:
        raise TableError(Problem(None, None, f"the table has {len(rows):,} rows, and needs 1 to {MAX_ROWS:,}"))
    with trail.transaction(), because(reason or "Imported from a table"):
        outcomes = sorted(_apply_all(table, table.in_order(rows), reason), key=lambda outcome: outcome[0])
        counts = Counter(result for _, result, *_ in outcomes)
        summary = ", ".join(f"{counts[result]} {result.lower()}" for result in ("New", "Changed", "Unchanged"))
        trail.record("imported", after={"table": table.name, "outcome": summary})
    return Imported(summary, ["Row", "Result", "Kind", "Record", "Detail"], outcomes)


def _apply_all(table: Table, rows: list[Row], reason: str) -> list[Outcome]:
    outcomes, problems = [], list[Problem]()
    finder, first_rows = Finder(), dict[models.Model, int]()
    for row in rows:
        finder.added.clear()
        try:
            record, result, detail = table.apply(row, finder, reason)
            if result == "Changed" and record in first_rows:
                raise ValidationError(f"It names the same record as row {first_rows[record]}, with other values.")
        except ValidationError as error:
            problems += _problems(row, error, table)
            if len(problems) >= MAX_PROBLEMS:
                break
            continue
        first_rows.setdefault(record, row.number)
        outcomes += [_outcome(row, parent, "New") for parent in finder.added if parent != record]
        outcomes.append(_outcome(row, record, result, detail))
    if problems:
        raise TableError(*sorted(problems, key=lambda problem: problem.row or 0))
    return outcomes


def _outcome(row: Row, record: models.Model, result: str, detail: str = "") -> Outcome:
    return row.number, result, str(record._meta.verbose_name).capitalize(), str(record), detail


def _problems(row: Row, error: ValidationError, table: Table) -> list[Problem]:
    by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
    columns = {column.name for column in table.columns}
    return [
        Problem(row.number, name if name in columns else None, cause)
        for name, causes in by_field.items()
        for cause in causes
    ]
