from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from surveillance.access.rules import ADMINISTRATORS, STAFF, Rule, only, signed_in
from surveillance.pages.imports import import_page
from surveillance.registry.forms import RegistryImportForm
from surveillance.registry.tables import TABLES, Table, export_records, import_records

# A table can add vendors and sites, which hold for everyone.
IMPORTING = only(ADMINISTRATORS, all_sites=True)


@Rule(STAFF)
def tables(request: HttpRequest) -> HttpResponse:
    context = {
        "title": "Import and export",
        "intro": "An export can be edited and imported again. One table of deployments can load a whole hospital.",
        "tables": TABLES.values(),
    }
    return render(request, "registry/tables.html", context)


@Rule(STAFF)
def export(request: HttpRequest, table: Table, suffix: str) -> FileResponse:
    return export_records(table, suffix, signed_in(request))


@IMPORTING
def import_(request: HttpRequest, table: Table) -> HttpResponse:
    return import_page(
        request,
        f"Import {table.name}",
        table.columns,
        lambda values: import_records(table, **values),
        then=reverse("registry:tables"),
        form_class=RegistryImportForm,
        intro="Rows are matched to records by name. What is missing is added, and nothing is removed.",
    )
