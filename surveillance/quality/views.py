from django.core.exceptions import BadRequest
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from inference.quality.summary import BANDS
from surveillance.access.rules import STAFF, Rule
from surveillance.access.scopes import visible
from surveillance.intake.models import Procedure
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table
from surveillance.quality import versions
from surveillance.quality.filters import QualityFilters


def _figure(heading: str, name: str, template: str) -> Column:
    return Column(heading, lambda row: None if (value := getattr(row, name)) is None else template.format(value), True)


QUALITY = [
    _figure("Procedures", "procedures", "{:,}"),
    _figure("Objective quality, 1 to 5", "objective", "{:.2f}"),
    _figure("Cleansing, 1 to 5", "cleansing", "{:.2f}"),
    _figure("Adequate view", "adequate_percent", "{:.0f}%"),
]
FPD = [
    _figure("All frames", "fpd_percent", "{:.2f}%"),
    _figure("Adequate frames", "adequate_fpd_percent", "{:.2f}%"),
    *(_figure(band.capitalize(), f"{band}_fpd_percent", "{:.2f}%") for band in BANDS),
]


@Rule(STAFF)
def overview(request: HttpRequest) -> HttpResponse:
    filters = _filters(request)
    rows, scorer = filters.chosen() if filters.is_valid() else ([], None)
    names = [Column("Version", "version")]
    if len({row.instrument for row in rows}) > 1:
        names.append(Column("Counted by", "instrument"))
    query = request.GET.urlencode()
    context = {
        "title": "Image quality",
        "intro": "A worse device fires more on equally good frames. A dirtier colon only has more poor ones.",
        "actions": [
            Link(f"Export {kind}", f"{reverse('quality:export', args=[kind.lower()])}?{query}")
            for kind in ("CSV", "xlsx")
        ],
        "filters": filters.form,
        "scorer": scorer,
        "rows": rows,
        "quality": Table([*names, *QUALITY], rows),
        "fpd": Table([*names, *FPD], rows),
    }
    return render(request, "quality/overview.html", context)


@Rule(STAFF)
def export(request: HttpRequest, suffix: str) -> FileResponse:
    if not (filters := _filters(request)).is_valid():
        raise BadRequest("A filter is not valid.")
    return versions.export(*filters.chosen(), suffix)


def _filters(request: HttpRequest) -> QualityFilters:
    return QualityFilters(request.GET, visible(Procedure, request.user), request=request)
