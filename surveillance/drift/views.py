from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from surveillance.access.rules import STAFF, Rule, signed_in
from surveillance.access.scopes import visible
from surveillance.drift import answers
from surveillance.drift.forms import KINDS, QuestionForm
from surveillance.drift.questions import Question, Side
from surveillance.drift.versions import Selection
from surveillance.intake.models import Procedure
from surveillance.pages.forms import add_refusal
from surveillance.pages.layout import Link
from surveillance.registry.models import Deployment, SoftwareVersion

MOST_SUGGESTIONS = 20


def parameters(selection: Selection) -> dict[str, object]:
    """What a `SelectionForm` needs to choose the same again."""
    records = {name: getattr(selection, name) for name in ("reference", "compared", "site", "instrument")}
    return {name: record.pk for name, record in records.items() if record} | {"span": selection.span.value}


def comparison_url(selection: Selection, kind: str = "versions") -> str:
    return f"{address_of(kind)}?{urlencode(parameters(selection))}"


def address_of(kind: str) -> str:
    return reverse("drift:compare" if kind == "versions" else f"drift:{kind}")


@Rule(STAFF)
def compare(request: HttpRequest, by: str = "versions") -> HttpResponse:
    form = QuestionForm(request.GET or None, signed_in(request), by)
    context: dict[str, Any] = {"title": f"Compare {by}", "intro": KINDS[by].intro, "form": form, "by": by}
    context["tabs"] = [(name, address_of(name)) for name in KINDS]
    if not form.is_bound and by in ("versions", "replays"):
        context["suggestions"] = _successors(request) if by == "versions" else _replayed(request)
    elif form.is_valid():
        try:
            question = form.question()
            context |= answers.for_page(question) | _links(by, question)
        except ValidationError as error:
            add_refusal(form, error)
    if "HX-Request" in request.headers:  # The page of one that is being worked out asks whether it is ready.
        return HttpResponse(status=204) if context.get("working") else HttpResponseClientRefresh()
    return render(request, "drift/compare.html", context)


def _links(kind: str, question: Question) -> dict[str, Any]:
    first, second = question.sides
    links: dict[str, Any] = {"sites": ", ".join(sorted(map(str, question.sites or ()))) or "all"}
    if not question.paired and first.version and second.version:
        links["lists"] = [Link(name, _list_of(side)) for name, side in zip(question.names, question.sides, strict=True)]
    if kind == "versions" and first.version and second.version:
        selection = Selection(first.version, second.version, question.span, first.site, question.instrument)
        links["parameters"] = parameters(selection)
    return links


def _list_of(side: Side) -> str:
    chosen = {"version": side.device.pk, "site": side.site and side.site.pk, "since": side.since, "until": side.until}
    return f"{reverse('analyses:procedures')}?{urlencode({name: value for name, value in chosen.items() if value})}"


def _successors(request: HttpRequest) -> list[Link]:
    """Each version that has been in service against its product's previous one, newest first."""
    in_service = visible(Deployment, request.user).values("version")
    versions = SoftwareVersion.objects.filter(pk__in=in_service).select_related("product").order_by("product", "id")
    pairs = [(old, new) for old, new in pairwise(versions) if old.product_id == new.product_id]
    newest = sorted(pairs, key=lambda pair: -pair[1].pk)[:MOST_SUGGESTIONS]
    return [Link(f"{new} against {old.name}", comparison_url(Selection(old, new))) for old, new in newest]


def _replayed(request: HttpRequest) -> list[Link]:
    """Each version that videos were replayed through, against the one that their originals ran on."""
    replays = visible(Procedure, request.user).filter(replay_of__deployment__isnull=False)
    pairs = replays.values_list("replay_of__deployment__version", "replay_version").order_by("-replay_version")
    found = [(old, new) for old, new in pairs.distinct()[:MOST_SUGGESTIONS] if old != new]
    named = SoftwareVersion.objects.select_related("product").in_bulk([pk for pair in found for pk in pair])
    selections = [Selection(named[old], named[new]) for old, new in found]
    return [Link(f"{one.compared} against {one.reference}", comparison_url(one, "replays")) for one in selections]
