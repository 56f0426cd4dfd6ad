"""Which addresses a webhook may call: those that the operator lists, and none by default."""

import re
from urllib.parse import unquote

from django.conf import settings
from django.core.exceptions import ValidationError
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

PORTS = {"http": 80, "https": 443}
NONE_ALLOWED = "No webhook address is allowed yet. Whoever runs this server lists them in CADEWATCH_WEBHOOKS."


def check_address(url: str) -> None:
    if not settings.WEBHOOK_ADDRESSES:
        raise ValidationError({"url": NONE_ALLOWED})
    steps = _steps(url)
    if not steps:
        raise ValidationError(
            {"url": "Give a plain http or https address, with no user name, spaces, backslashes or “..”."}
        )
    if not any(allowed and steps[: len(allowed)] == allowed for allowed in map(_steps, settings.WEBHOOK_ADDRESSES)):
        raise ValidationError({"url": "It is not at or beneath an address that CADEWATCH_WEBHOOKS allows."})


def _steps(url: str) -> list[str]:
    """Scheme, host, port and each part of the path, as the library that calls it reads them. Empty if it is unsafe."""
    try:
        parts = parse_url(url.strip())
    except LocationParseError:
        return []
    # A receiver may decode the path, even twice, before it resolves dots.
    climbs = re.search(r"\\|[/;]\.\.|%25", unquote(unquote(url.partition("?")[0])))
    if parts.scheme not in PORTS or not parts.host or parts.auth or climbs or re.search(r"[^!-~]", url.strip()):
        return []
    port = PORTS[parts.scheme] if parts.port is None else parts.port
    return [parts.scheme, parts.host, str(port), *(parts.path or "").rstrip("/").split("/")[1:]]
