"""The kinds of registry record, described once for pages, tables, the API and the admin."""

from dataclasses import dataclass

from django.db.models import Field, QuerySet
from django.urls import reverse

from surveillance.access.rules import ADMINISTRATORS, STAFF, Rule, only
from surveillance.registry.models import Contact, Product, Record, Room, Site, SoftwareVersion, Unit, Vendor


@dataclass(frozen=True)
class Kind:
    model: type[Record]
    noun: str
    key: str = "name"
    """The field that names a record among those of its parent."""
    parent: str | None = None
    listed: tuple[str, ...] = ()
    """The fields that a list shows beside the key and the parent."""
    shared: bool = True
    """Whether a record holds for every site, so that only an administrator of them all may change it."""

    @property
    def plural(self) -> str:
        return f"{self.noun}s"

    @property
    def details(self) -> list[str]:
        """The fields that describe a record and do not identify it."""
        identifying = ("id", "retired", self.key, self.parent)
        return [field.name for field in self.model._meta.fields if field.name not in identifying]

    @property
    def fields(self) -> list[str]:
        return [*([self.parent] if self.parent else []), self.key, *self.details]

    @property
    def above(self) -> "Kind | None":
        return KINDS[self.parent] if self.parent else None

    @property
    def below(self) -> list["Kind"]:
        return [kind for kind in KINDS.values() if kind.parent == self.noun]

    @property
    def lineage(self) -> list["Kind"]:
        """From the topmost parent down to this kind."""
        return [*self.above.lineage, self] if self.above else [self]

    @property
    def rule(self) -> Rule:
        return Rule(STAFF, ADMINISTRATORS, shared=self.shared)

    @property
    def form_rule(self) -> Rule:
        return only(ADMINISTRATORS, all_sites=self.shared)

    def field(self, name: str) -> Field[object, object]:
        return next(field for field in self.model._meta.fields if field.name == name)

    def rows(self) -> QuerySet[Record]:
        rows = self.model._default_manager.all()
        parents = "__".join(kind.noun for kind in reversed(self.lineage[:-1]))
        return rows.select_related(parents) if parents else rows

    def url(self, page: str, *arguments: object) -> str:
        return reverse(f"registry:{self.model._meta.model_name}-{page}", args=arguments)


KINDS = {
    kind.noun: kind
    for kind in (
        Kind(Vendor, "vendor", listed=("address",)),
        Kind(Contact, "contact", "email", "vendor", ("name", "position", "phone")),
        Kind(Product, "product", parent="vendor", listed=("risk_class",)),
        Kind(SoftwareVersion, "version", parent="product", listed=("udi_di", "declared_rate", "declared_measure")),
        Kind(Site, "site", listed=("time_zone",)),
        Kind(Room, "room", parent="site", shared=False),
        Kind(Unit, "unit", "serial_number", "product", shared=False),
    )
}
