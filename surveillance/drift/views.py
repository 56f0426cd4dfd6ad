from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.safestring import SafeString

from surveillance.access.rules import STAFF, Rule, signed_in
from surveillance.access.scopes import visible
from surveillance.drift import limits
from surveillance.drift.forms import SelectionForm
from surveillance.drift.versions import Selection, VersionComparison, compare_versions
from surveillance.pages.forms import add_refusal
from surveillance.pages.layout import Link
from surveillance.pages.values import Badge
from surveillance.registry.models import Deployment, SoftwareVersion
from surveillance.stats import wording
from surveillance.stats.comparison import Verdict

MOST_SUGGESTIONS = 20


def verdict_badge(verdict: Verdict) -> Badge:
    """A lower FPD is not marked good: it may be lost sensitivity."""
    headline = wording.HEADLINES[verdict]
    match verdict:
        case Verdict.WORSE:
            return Badge(headline, "bad")
        case Verdict.LOWER:
            return Badge(headline, "warning")
        case Verdict.WITHIN_MARGIN:
            return Badge(headline, "good")
    return Badge(headline)


def parameters(selection: Selection) -> dict[str, object]:
    """What a `SelectionForm` needs to choose the same again."""
    records = {name: getattr(selection, name) for name in ("reference", "compared", "site", "instrument")}
    return {name: record.pk for name, record in records.items() if record} | {"span": selection.span.value}


def comparison_url(selection: Selection) -> str:
    return f"{reverse('drift:compare')}?{urlencode(parameters(selection))}"


@Rule(STAFF)
def compare(request: HttpRequest) -> HttpResponse:
    form = SelectionForm(request.GET or None, signed_in(request))
    context: dict[str, Any] = {
        "title": "Compare versions",
        "intro": "Whether one software version raises more false positives than another, in polyp-free colonoscopies.",
        "form": form,
    }
    if not form.is_bound:
        context["upgrades"] = _upgrades(request)
    elif form.is_valid():
        try:
            context |= _shown(compare_versions(form.selection()))
        except ValidationError as error:
            add_refusal(form, error)
    return render(request, "drift/compare.html", context)


def _upgrades(request: HttpRequest) -> list[Link]:
    """Each version that has been in service against its product's previous one, newest first."""
    in_service = visible(Deployment, request.user).values("version")
    versions = SoftwareVersion.objects.filter(pk__in=in_service).select_related("product").order_by("product", "id")
    pairs = [(old, new) for old, new in pairwise(versions) if old.product_id == new.product_id]
    newest = sorted(pairs, key=lambda pair: -pair[1].pk)[:MOST_SUGGESTIONS]
    return [Link(f"{new} against {old.name}", comparison_url(Selection(old, new))) for old, new in newest]


def _shown(comparison: VersionComparison) -> dict[str, Any]:
    from surveillance.drift import chart

    result, groups = comparison.result, [arm.group for arm in comparison.arms]
    return {
        "comparison": comparison,
        "parameters": parameters(comparison.selection),
        "badge": verdict_badge(result.verdict),
        "sentence": wording.sentence(result),
        "cautions": wording.cautions(result),
        "key_figures": wording.key_figures(result),
        # matplotlib draws names as outlines, and escapes them where it repeats them as comments.
        "chart": SafeString(chart.comparison_svg(groups, result, width_in=9.5)),
        "caption": chart.caption(groups),
        "names": [f"{groups[0].name} (reference)", groups[1].name],
        "measures": wording.measure_rows(result),
        "tests": wording.significance_rows(result),
        "test_headings": ["Two-sided p"],
        "inclusion": wording.inclusion_rows([(len(a.group.tallies), a.counts.excluded) for a in comparison.arms]),
        "limits": [limits.WHAT_FPD_IS, limits.WHAT_COUNTS, *comparison.limits, *limits.GENERAL],
    }
