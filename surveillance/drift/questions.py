"""What to compare: two sides, which always share the span and the instrument."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import reduce
from operator import or_

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from surveillance.analyses.counts import procedures_of
from surveillance.analyses.models import Instrument, Span
from surveillance.intake.models import Procedure
from surveillance.registry.models import Product, Site, SoftwareVersion


@dataclass(frozen=True)
class Side:
    """The procedures of one version, or of every version of a product."""

    device: SoftwareVersion | Product
    site: Site | None = None
    """None: every site."""
    since: date | None = None
    until: date | None = None
    """Both days are included. They are on the site's clock, or UTC for every site."""

    @property
    def version(self) -> SoftwareVersion | None:
        return self.device if isinstance(self.device, SoftwareVersion) else None

    @property
    def product(self) -> Product:
        return self.device.product if isinstance(self.device, SoftwareVersion) else self.device

    @property
    def sites(self) -> list[Site] | None:
        return [self.site] if self.site else None

    @property
    def period(self) -> str:
        return " ".join(f"{word} {day}" for word, day in (("from", self.since), ("to", self.until)) if day)

    def procedures(self) -> QuerySet[Procedure]:
        since, until = self._midnight(self.since), self._midnight(self.until and self.until + timedelta(days=1))
        if self.version:
            return procedures_of(self.version, self.sites, None, since, until)
        each = (procedures_of(version, self.sites, None, since, until) for version in self.product.versions.all())
        return reduce(or_, each, Procedure.objects.none())

    def overlaps(self, other: "Side") -> bool:
        narrowed = ((self.version, other.version), (self.site, other.site))
        starts, ends = (
            [one.since or date.min for one in (self, other)],
            [one.until or date.max for one in (self, other)],
        )
        alike = all(mine == theirs for mine, theirs in narrowed if mine and theirs)
        return self.product == other.product and alike and max(starts) <= min(ends)

    def _midnight(self, day: date | None) -> datetime | None:
        return datetime.combine(day, time(), self.site.zone if self.site else UTC) if day else None


@dataclass(frozen=True)
class Question:
    first: Side
    """The reference."""
    second: Side
    span: Span = Span.WHOLE
    instrument: Instrument | None = None
    """None: the one that made the procedures' latest counts."""
    paired: bool = False
    """Only the videos that ran through both versions, at least one of them as a replay."""

    def __post_init__(self) -> None:
        if any(side.since and side.until and side.until < side.since for side in self.sides):
            raise ValidationError("A period cannot end before it starts.")
        if self.first.overlaps(self.second):
            if self.first.period != self.second.period:
                raise ValidationError({"compared_since": "The two periods overlap. Choose ones that share no day."})
            raise ValidationError({"compared": "The two sides are the same. Choose two that differ."})

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.first, self.second

    @property
    def sites(self) -> list[Site] | None:
        """Those that either side takes in. None: every site."""
        return list({self.first.site, self.second.site}) if self.first.site and self.second.site else None

    @property
    def names(self) -> tuple[str, str]:
        """Each side's device, and whatever else tells it from the other."""
        return self._name(self.first, self.second), self._name(self.second, self.first)

    @staticmethod
    def _name(side: Side, other: Side) -> str:
        name = str(side.device)
        if side.device != other.device and name == str(other.device):
            name += f" ({side.product.vendor})"
        if side.site != other.site:
            name += f" at {side.site or 'every site'}"
        return f"{name} {side.period}".strip() if side.period != other.period else name
