"""How a change of deployments reaches the procedures, baselines, alerts and reports built on them."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Q
from django.dispatch import Signal

from surveillance.registry.models import Deployment


@dataclass(frozen=True)
class Window:
    """A room and a time, from `start` up to `end` (None: open), whose deployment is no longer what it was."""

    room_id: int
    start: datetime
    end: datetime | None


@dataclass(frozen=True)
class Effect:
    kind: str
    """A plural heading, such as "Procedures that move"."""
    label: str
    url: str = ""
    detail: str = ""


@dataclass
class DeploymentChange:
    reason: str
    deployments: list[Deployment] = field(default_factory=list)
    """Those that were written, in order."""
    windows: list[Window] = field(default_factory=list)
    version_ids: set[int] = field(default_factory=set)
    unit_ids: set[int] = field(default_factory=set)
    effects: list[Effect] = field(default_factory=list)
    """Receivers append what they moved or flagged."""

    def covers(self, to_procedure: str = "") -> Q:
        """A filter for the procedures in its windows, from a model that reaches them through `to_procedure`."""
        inside = Q(pk=0)
        for window in self.windows:
            lookups = {"room": window.room_id, "started_at__gte": window.start, "started_at__lt": window.end}
            inside |= Q(**{to_procedure + name: value for name, value in lookups.items() if value})
        return inside

    def flagged(self, kind: str, label: str, url: str, procedures: int) -> None:
        """Note a baseline, an alert or a report that rests on so many of the procedures that move."""
        detail = f"{procedures} of its procedures {'changes' if procedures == 1 else 'change'}"
        self.effects.append(Effect(f"{kind} that are flagged", label, url, detail))

    def effects_by_kind(self) -> dict[str, list[Effect]]:
        kinds: dict[str, list[Effect]] = {}
        for effect in self.effects:
            kinds.setdefault(effect.kind, []).append(effect)
        return kinds

    def summary(self) -> str:
        return "; ".join(f"{kind}: {len(effects)}" for kind, effects in self.effects_by_kind().items())


# Sent with `change`, inside the transaction, after deployments were added, ended or corrected. A preview sends it
# too and then rolls back, so a receiver touches nothing but the database, except through `on_commit`.
deployments_changed = Signal()
