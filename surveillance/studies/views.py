import re
from dataclasses import fields, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import SafeString
from django_htmx.http import HttpResponseClientRedirect

from surveillance.access.rules import MANAGERS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import get_visible, visible
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import add_refusal, limit_choices
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, itself, list_page
from surveillance.pages.values import Badge
from surveillance.stats.validation import outline, wording
from surveillance.stats.validation.design import Design
from surveillance.stats.validation.sample_size import sample_sizes
from surveillance.studies.forms import ColumnsField, SampleSizeForm, StudyForm
from surveillance.studies.models import SealedStudy, Study
from surveillance.studies.running import add_study, uses_of
from surveillance.tables.errors import TableError

MOST_OTHER_USES = 10
_INSIDE_A_FIGURE = re.compile(r"(?<=[<≤≥]) | (?=to [-\d])|(?<=\d to) ")
DATA_CHECK = {True: Badge("Leak found", "bad"), False: Badge("No leak found", "good"), None: Badge("Not checked")}
COLUMNS = [
    Column("Study", itself),
    Column("Site", lambda study: study.site or "All sites"),
    Column("Cases", lambda study: f"{study.case_count:,}", numeric=True),
    Column("Use of its test set", "test_set_use", numeric=True),
    Column("Data check", lambda study: DATA_CHECK[study.leaks]),
    Column("Run", "run_at"),
]


class StudyFilters(Filters):
    search = search("title")

    class Meta:
        model = Study
        fields = ["site"]


def listed() -> QuerySet[Study]:
    return Study.objects.select_related("site").defer("packed_cases", "packed_findings")


@Rule(STAFF)
def studies(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Studies",
        listed(),
        COLUMNS,
        filters=StudyFilters,
        actions=[Link("New study", reverse("studies:new")), Link("Sample size", reverse("studies:sample_size"))],
        intro="How well a device or its readers do on cases whose truth is known.",
        empty="None yet. A study starts from a table with a row for each case.",
    )


@only(MANAGERS)
def new(request: HttpRequest) -> HttpResponse:
    table, problems, has_columns = request.FILES.get("file"), [], False
    if request.method == "POST" and "refresh" not in request.POST:
        form = StudyForm(request.POST, request.FILES)
    else:
        form = StudyForm(initial=_chosen_so_far(request))
    limit_choices(form, request.user)
    try:
        has_columns = table is not None and form.offer_columns(table, request.POST.get("truth", ""))
        if table is not None and not has_columns:
            problems = ["no header was found: one of the first rows must name the columns"]
        elif form.is_valid():
            values = form.cleaned_data
            options = {"site": values["site"], "zipped_pictures": values["pictures"]}
            added = add_study(signed_in(request), values["title"], values["file"], form.choices(), **options)
            url = added.get_absolute_url()
            return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    except TableError as error:
        problems = list(map(str, error.problems))
    except ValidationError as error:
        add_refusal(form, error)
    context = {"title": "New study", "form": form, "has_columns": has_columns, "problems": problems}
    return render(request, "studies/new.html", context)


new.large_uploads = True  # type: ignore[attr-defined]


def _chosen_so_far(request: HttpRequest) -> dict[str, Any]:
    several = {name for name, field in StudyForm.base_fields.items() if isinstance(field, ColumnsField)}
    names = (field.name for field in fields(Design))
    return {name: request.POST.getlist(name) if name in several else request.POST.get(name) for name in names}


@Rule(STAFF)
def study(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    design, results, use = Design.of(shown.findings["design"]), shown.findings["results"], shown.test_set_use
    sealed = SealedStudy.objects.defer("pdf").filter(study=shown).first()
    facts: dict[str, object] = {"Site": shown.site or "All sites", "Run": shown.run_at, "Run by": shown.run_by}
    if shown.test_set:
        others = visible(listed(), request.user).filter(test_set=shown.test_set).exclude(pk=pk)
        facts["Uses of its test set so far"] = uses_of(shown)
        facts["Its other studies"] = list(others[:MOST_OTHER_USES])
    # matplotlib draws names as outlines, and escapes them where it repeats them as comments.
    plots = [plot | {"svg": SafeString(plot["svg"])} for plot in shown.findings["plots"]]
    sections = [
        (section, [plot for plot in plots if plot["section"] == section.key], map(_unbroken, section.tables))
        for section in outline.outline(design, results, use)
    ]
    downloads = (("Download PDF", "reports:study_pdf"), ("Seal certificate", "reports:study_certificate"))
    return detail_page(
        request,
        shown,
        facts,
        actions=[Link(label, reverse(name, args=[pk])) for label, name in downloads if sealed],
        history_of=[sealed] if sealed else [],
        template="studies/study.html",
        sealed=sealed,
        badge=DATA_CHECK[shown.leaks] if shown.leaks else None,
        findings=list(wording.findings(design, results)),
        cautions=[*wording.cautions(design, results, use), *shown.findings["notes"]],
        key_figures=outline.key_figures(design, results),
        sections=sections,
        methods=list(outline.methods(design, results)),
    )


def _unbroken(table: outline.Table) -> outline.Table:
    """A narrow screen may break a line before an interval, and never inside one."""
    rows = [[_INSIDE_A_FIGURE.sub("\N{NO-BREAK SPACE}", cell) for cell in row] for row in table.rows]
    return replace(table, rows=rows)


@Rule(STAFF)
def sample_size(request: HttpRequest) -> HttpResponse:
    form = SampleSizeForm(request.GET or None)
    context = {
        "title": "Sample size",
        "intro": "How many cases a study needs to show a change in sensitivity, at a two-sided 5%.",
        "form": form,
        "sizes": sample_sizes(form.assumptions) if form.is_valid() else [],
    }
    return render(request, "studies/sample_size.html", context)
