"""How values look on a page."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from typing import Literal

from django.db.models import Model
from django.utils.html import conditional_escape, format_html, format_html_join
from django.utils.safestring import SafeString

from surveillance.pages.layout import Link


@dataclass(frozen=True)
class Badge:
    """A state in words. The tone adds a colour and a symbol."""

    text: str
    tone: Literal["good", "warning", "bad", "neutral"] = "neutral"


def moment(value: datetime | None, zone: tzinfo | None = None) -> str:
    """A time on the clock of `zone`, with the zone named."""
    return f"{value.astimezone(zone or UTC):%Y-%m-%d %H:%M %Z}" if value else ""


def show(value: object) -> SafeString:
    match value:
        case None | "" | []:
            return SafeString('<span class="muted">–</span>')
        case bool():
            return SafeString("Yes" if value else "No")
        case datetime():
            return format_html('<time datetime="{}">{}</time>', value.isoformat(), moment(value, value.tzinfo))
        case date():
            return format_html('<time datetime="{0}">{0}</time>', value.isoformat())
        case Badge(text, tone):
            return format_html('<span class="badge {}">{}</span>', tone, text)
        case Link(label, url):
            return format_html('<a href="{}">{}</a>', url, label)
        case Model() if hasattr(value, "get_absolute_url"):
            return show(Link(str(value), value.get_absolute_url()))
        case list():
            return format_html_join("; ", "{}", ((show(item),) for item in value))
    return conditional_escape(str(value) if not isinstance(value, str) else value)


def subtitled(value: object, subtitle: object) -> SafeString:
    return format_html('{}<br><small class="muted">{}</small>', show(value), subtitle)
