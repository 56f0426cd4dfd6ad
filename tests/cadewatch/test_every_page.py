"""Every page that a person can reach, with awkward names on record, in Chromium at a tablet's width."""

import os
import re
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.base import AXE_SCRIPT
from django.urls import resolve

from reports.disputes import raise_dispute
from reports.drafting import draft_report
from reports.orders import Order
from surveillance.drift.models import Upgrade
from surveillance.drift.tasks import sweep
from surveillance.monitoring import handling
from surveillance.registry.deployments import record_upgrade
from tests.reports.reported import issued
from tests.surveillance.access.test_every_url import addresses
from tests.surveillance.monitoring import watched

MARKUP = "<blink>吉田</blink>"
NO_PAGE = re.compile(r"/(admin|api|static)/|/account/(logout|oidc)/|\.(csv|xlsx)$|/(pdf|preview)/$")
CHECK = """async () => {
  const { violations } = await axe.run({ exclude: [".side"] }, { resultTypes: ["violations"] });
  const found = violations.map((one) => `${one.id}: ${one.nodes[0].html.slice(0, 120)}`);
  return document.documentElement.scrollWidth > innerWidth ? [...found, "wider than the screen"] : found;
}"""


def pages_of(client, seen):
    """By links from the first page, then by the addresses that need no record. Each view is given once."""
    waiting = [*(url for url in addresses() if not resolve(url).captured_kwargs), "/"]
    while waiting:
        url = waiting.pop()
        path = urlsplit(url).path
        name = (resolve(path).view_name, path == "/" and client.user.role)
        if name in seen or NO_PAGE.search(path):
            continue
        response = client.get(url)
        assert response.status_code < 500, url
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            seen.add(name)
            waiting += map(unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', response.text))
            if "<html" in response.text:
                yield url, response.text


def test_every_page_passes_axe_fits_a_tablet_and_keeps_names_as_text(registry, signer, client_as, page, live_server):
    for record in (registry.vendor, registry.product, registry.site):
        watched.amend(record, name=f"{MARKUP} {'W' * 150}")
    watched.count(registry.room, watched.USUAL, 0)
    watched.watch(registry, signer, upgrade_procedures=5)
    record_upgrade([registry.unit], registry.next_version, watched.day(9.5))
    watched.count(registry.room, watched.HIGH)
    (alert,) = watched.alerts()
    handling.take_up(alert, signer.user)
    sweep()
    vendor = client_as("vendor", vendor=registry.vendor)
    raise_dispute(issued(draft_report(Order("upgrade", upgrade=Upgrade.objects.get())), signer), vendor.user, MARKUP)

    # One window takes every page in turn, since loading axe costs more than running it.
    page.set_viewport_size({"width": 820, "height": 1100})
    page.goto(f"{live_server.url}/account/login/")
    page.evaluate(AXE_SCRIPT)
    seen, problems = set(), {}
    for client in (client_as("officer"), client_as("administrator"), client_as("reviewer"), vendor):
        for url, html in pages_of(client, seen):
            page.set_content(re.sub(r"<script\b.*?</script>", "", html, flags=re.S))
            if found := page.evaluate(CHECK) + ["a name is taken for markup"] * ("<blink>" in html):
                problems[url] = found
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder) / f"tablet-{len(seen):03}.png", full_page=True)
    assert problems == {}
    assert {"monitoring:alert", "drift:upgrade", "reports:dispute", "reports:portal_report"} <= dict(seen).keys()
    assert len(seen) > 100
