from audit.models import Entry
from surveillance.access.rules import OVERSEERS
from surveillance.access.scopes import Scope


class TrailEntry(Entry):
    """An entry, with who may read it. People limited to some sites read the entries about those sites."""

    scope = Scope(site="site_id", roles=OVERSEERS)

    class Meta:
        proxy = True
        verbose_name_plural = "trail entries"
