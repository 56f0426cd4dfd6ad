from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils import timezone

from reports.forms import ExportForm
from reports.inspection.exporting import open_export, request_export
from reports.models import Export
from reports.store import StoredReportError
from reports.views.frame import lost, tabs
from surveillance.access.rules import MANAGERS, OVERSEERS, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, list_page
from surveillance.pages.values import Badge

READING = Rule(OVERSEERS, all_sites=True)


def file_of(export: Export) -> object:
    if export.file_name:
        return Link(f"Download ({filesizeformat(export.size or 0)})", reverse("reports:export_file", args=[export.pk]))
    return [Badge("Failed", "bad"), export.problem] if export.problem else Badge("Being made", "warning")


COLUMNS = [
    Column("Export", "number"),
    Column("From", "first_day"),
    Column("To", "last_day"),
    Column("Asked for", "requested_at"),
    Column("By", "requested_by"),
    Column("File", file_of),
]


def file_response(export: Export) -> HttpResponseBase:
    if not export.file_name:
        raise Http404
    try:
        return FileResponse(open_export(export), as_attachment=True, filename=f"cadewatch-export-{export.number}.zip")
    except StoredReportError as error:
        return lost(error)


@READING
def exports(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Reports",
        Export.objects.all(),
        COLUMNS,
        actions=[Link("Export a period", reverse("reports:new_export"))],
        intro="For an inspector: a period's reports, plans, alerts, results and audit trail, under a sealed manifest.",
        empty="Nothing has been exported.",
        refreshes=Export.objects.filter(file_name="", problem="").exists(),
        **tabs(request),
    )


@only(MANAGERS, all_sites=True)
def new(request: HttpRequest) -> HttpResponse:
    today, back = timezone.localdate(), reverse("reports:exports")

    def act(form: ExportForm) -> str:
        request_export(**form.cleaned_data)
        return back

    return form_page(
        request,
        "Export a period for an inspector",
        bind(ExportForm, request, initial={"first_day": today.replace(year=today.year - 1, day=1), "last_day": today}),
        act,
        submit="Export",
        done="The export is being made.",
        intro="It covers every site and vendor, and holds procedure dates, serial numbers and the names of staff.",
        back=back,
    )


@READING
def file(request: HttpRequest, pk: int) -> HttpResponseBase:
    return file_response(get_visible(Export, request.user, pk=pk))
