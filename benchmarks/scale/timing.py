"""Times each address as each kind of person, through all of the middleware, in a process set up as the web server's."""

import html
import json
import math
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

import cadewatch.wsgi  # noqa: F401
from benchmarks.scale.addresses import Address, Visitor, walk
from surveillance.accounts.models import User
from surveillance.drift import answers

TARGET_MS = 300
# A first answer in under half of the target stands. The rest are asked 20 times more, or for 3 s.
FAR_UNDER_MS, MANY, MOST_MS = 150, 20, 3000
SHOWN = 25
PEOPLE = {
    "officer": "officer@example.org",
    "officer of one site": "officer.1@example.org",
    "administrator": "administrator@example.org",
    "vendor": "alder@example.org",
    "reviewer": "reviewer.1@example.org",
}
SEARCHES = {"a common word": "procedure", "an absent word": "zebra"}
clock = time.perf_counter


@dataclass(frozen=True)
class Timing:
    request: str
    """The same on any seeded network."""
    url: str
    status: int
    first_ms: float
    """With nothing in the cache. It includes whatever is imported or compiled on first use."""
    ms: float
    queries: int
    cached: bool


def time_all(home: Path, smaller: Path | None, only: str) -> bool:
    visitors = {who: Visitor(User.objects.get(email=email)) for who, email in PEOPLE.items()}
    clients = {who: Client(headers={"host": "localhost"}, raise_request_exception=False) for who in PEOPLE}
    for who, client in clients.items():
        client.force_login(visitors[who].user)
        client.get("/")
    schema = clients["officer"].get("/api/v1/schema/?format=json").json()
    addresses, timings, unreached = [one for one in walk() if re.search(only, one.template)], [], []
    for address in (one for one in addresses if not one.left_out_as):
        asking = [who for who in PEOPLE if address.rule.permits(visitors[who].user)]
        own = []
        for who in asking:
            filtering = who in (asking[0], "officer of one site")
            own += _time_address(address, who, visitors[who], clients[who], schema if filtering else None)
        if not any(one.status == 200 for one in own):
            unreached.append(f"`{address.template}` {sorted({one.status for one in own})}")
        timings += own
    (home / "pages.json").write_text(json.dumps([asdict(one) for one in timings], indent=1))
    print(f"{len(timings):,} requests to {len(addresses)} addresses. All are in {home / 'pages.json'}.")
    for why, count in Counter(one.left_out_as for one in addresses if one.left_out_as).items():
        print(f"Left out: {count} addresses for {why}.")
    print(f"Never answered 200: {', '.join(unreached) or 'none'}.")
    return _report(timings, smaller)


def _time_address(address: Address, who: str, visitor: Visitor, client: Client, schema: Any) -> Iterator[Timing]:
    if (path := visitor.path(address)) is None:
        return
    timing, response = _time(client, f"{address.template} as {who}", path)
    yield timing
    questions = visitor.questions(address.template)
    queries = {f"question {number}": query for number, query in enumerate(questions or (), 1)}
    if schema and questions is None and response.status_code == 200:
        queries = dict(_filters(address, response, visitor, schema))
    for name, query in queries.items():
        yield _time(client, f"{address.template} with {name} as {who}", f"{path}?{query}")[0]


def _filters(address: Address, response: Any, visitor: Visitor, schema: Any) -> Iterator[tuple[str, str]]:
    """Each filter that the page's form or the API's schema offers, and its later pages."""
    offered: dict[str, list[str]] = {}
    if response["Content-Type"].startswith("text/html"):
        page = response.content.decode()
        for form in re.findall(r'<form[^>]* method="get".*?</form>', page, re.S):
            offered |= {name: [] for name in re.findall(r'<input(?![^>]*"hidden")[^>]* name="(\w+)"', form)}
            for name, options in re.findall(r'<select name="(\w+)"(.*?)</select>', form, re.S):
                offered[name] = [html.unescape(value) for value in re.findall(r'value="([^"]+)"', options)]
        if counts := re.search(r">1 to (\d+) of (\d+)<", page):
            yield from _later_pages(int(counts[2]), int(counts[1]))
    elif described := schema["paths"].get(address.template.replace("<pk>", "{id}")):
        for one in described["get"].get("parameters", ()):
            if one["in"] == "query":
                choices = ["true", "false"] if one["schema"].get("type") == "boolean" else one["schema"].get("enum", [])
                offered[one["name"]] = [str(choice) for choice in choices if choice]
        if "page" in offered and response.json().get("next"):
            yield from _later_pages(response.json()["count"], len(response.json()["results"]))
    for name, choices in offered.items():
        if name == "search":
            yield from ((kind, f"search={word}") for kind, word in SEARCHES.items())
        elif name in visitor.values:
            yield name, f"{name}={visitor.values[name]}"
        elif choices:
            ends = {"first": choices[0], "last": choices[-1]}
            yield from ((f"the {end} {name}", f"{name}={choice}") for end, choice in ends.items())


def _later_pages(rows: int, size: int) -> Iterator[tuple[str, str]]:
    last = math.ceil(rows / size)
    yield "the last page", f"page={last}"
    if last > MANY:
        yield "the middle page", f"page={last // 2}"


def _time(client: Client, request: str, url: str) -> tuple[Timing, Any]:
    cache.clear()
    with CaptureQueriesContext(connection) as captured:
        began = clock()
        response = client.get(url)
        first_ms = 1000 * (clock() - began)
    statements = [query["sql"] for query in captured]
    asked = [key for sql in statements for key in re.findall(r"""INTO "cache".*?(drift:\w+):question""", sql)]
    for key in asked:
        answers.work_out(key)  # A worker's part, for a page that says that it is being worked out.
    cached = any('"cache"' in sql for sql in statements)
    stands = not asked and (first_ms < FAR_UNDER_MS or (first_ms > MOST_MS and not cached))
    taken = [first_ms] if stands else []
    while not stands and len(taken) < MANY and sum(taken) < MOST_MS:
        began = clock()
        client.get(url)
        taken.append(1000 * (clock() - began))
    ms = sorted(taken)[math.ceil(0.95 * len(taken)) - 1]
    # A session is saved once a minute, whatever is asked.
    queries = sum(sql.startswith("SELECT") and "django_session" not in sql for sql in statements)
    return Timing(request, url, response.status_code, round(first_ms), round(ms), queries, cached), response


def _report(timings: list[Timing], smaller: Path | None) -> bool:
    answered = [one for one in timings if one.status == 200]
    fewer = {one["request"]: one for one in json.loads((smaller / "pages.json").read_text())} if smaller else {}
    counts = {request: one["queries"] for request, one in fewer.items() if one["status"] == 200}
    print(f"The median request takes {statistics.median(one.ms for one in answered):.0f} ms.")
    slow, broken = [one for one in answered if one.ms >= TARGET_MS], [one for one in timings if one.status >= 500]
    tables = {
        f"The slowest; {len(slow)} miss the target": sorted(answered, key=lambda one: -one.ms)[: len(slow) + SHOWN],
        "Over the target with an empty cache": [one for one in answered if one.cached and one.first_ms >= TARGET_MS],
        "More queries than on the smaller network": [
            one for one in answered if one.queries > counts.get(one.request, one.queries)
        ],
        "Server errors": broken,
    }
    for title, rows in tables.items():
        print(f"\n{title}\n\n| Request | ms | First, ms | Queries | On the smaller |\n|---|---|---|---|---|")
        for one in rows:
            print(f"| {one.request} | {one.ms} | {one.first_ms} | {one.queries} | {counts.get(one.request, '')} |")
    return not (slow or broken)
