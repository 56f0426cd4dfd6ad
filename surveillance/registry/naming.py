"""Finding records by the names that people use, and adding those that are missing."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, cast

from django.core.exceptions import ValidationError

from audit import trail
from surveillance.registry.deployments import deploy
from surveillance.registry.kinds import KINDS, Kind
from surveillance.registry.models import Record, Room, Site, SoftwareVersion, Unit
from surveillance.registry.records import register, save_record
from surveillance.registry.udi import clean_udi_di


@dataclass
class Finder:
    added: list[Record] = field(default_factory=list)
    _known: dict[tuple[str, Record | None], dict[str, Record]] = field(default_factory=dict)

    def find(self, kind: Kind, names: Mapping[str, str], **details: Any) -> Record:
        """The record that `names` (by noun) points to, whatever the letter case. A new one gets `details`."""
        parent = self.find(kind.above, names) if kind.above else None
        within = {kind.parent: parent} if kind.parent else {}
        # Matched here, since SQLite folds the case of ASCII letters only.
        if (kind.noun, parent) not in self._known:
            siblings = kind.rows().filter(**within)
            self._known[kind.noun, parent] = {_folded(getattr(record, kind.key)): record for record in siblings}
        known, name = self._known[kind.noun, parent], names[kind.noun]
        if _folded(name) not in known:
            self.added.append(register(kind.model, **{kind.key: name}, **within, **details))
            known[_folded(name)] = self.added[-1]
        return known[_folded(name)]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def add_site(site: Site, rooms: Iterable[str]) -> Site:
    with trail.transaction():
        finder = Finder()
        save_record(site)
        for room in rooms:
            finder.find(KINDS["room"], {"site": site.name, "room": room})
    return site


def register_detector(
    *, room: Room, started_at: datetime, udi_di: str = "", draws_graphics: bool = False, **names: str
) -> Unit:
    """Put a unit into service, adding its `vendor`, `product` and `version` where they are new."""
    with trail.transaction():
        finder = Finder()
        version = cast(
            SoftwareVersion, finder.find(KINDS["version"], names, udi_di=udi_di, draws_graphics=draws_graphics)
        )
        if clean_udi_di(udi_di) not in ("", version.udi_di) or draws_graphics > version.draws_graphics:
            raise ValidationError(f"{version} is registered already, with other details. Change them on its own page.")
        unit = cast(Unit, finder.find(KINDS["unit"], names))
        deploy(unit, version, room, started_at)
    return unit
