"""Importing a table: a preview first, then all of it or nothing."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from audit import trail
from surveillance.pages.forms import add_refusal, bind
from surveillance.pages.previews import rehearse
from surveillance.tables.dates import DATE_ORDERS
from surveillance.tables.errors import TableError
from surveillance.tables.reading import Column

PREVIEW_ROWS = 100


@dataclass(frozen=True)
class Imported:
    summary: str
    """Such as "3 new, 1 changed"."""
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()


class ImportForm(forms.Form):
    file = forms.FileField(label="Table", help_text="CSV or xlsx.")
    date_order = forms.TypedChoiceField(
        label="Dates such as 03/04/2026",
        choices=[("", "Tell from the file"), *(choice for choice in DATE_ORDERS if choice[0])],
        required=False,
        empty_value=None,
    )


def import_page(
    request: HttpRequest,
    title: str,
    columns: Sequence[Column],
    run: Callable[[dict[str, Any]], Imported],
    *,
    then: str,
    form_class: type[ImportForm] = ImportForm,
    **context: Any,
) -> HttpResponse:
    """`run` does the whole import from the form's values, or raises TableError. The preview undoes it.

    The browser sends the file again to confirm, so a table of patient data is never kept between the two.
    """
    form = bind(form_class, request)
    if form.is_bound and form.is_valid():
        fingerprint = _fingerprint(form)
        try:
            if request.POST.get("confirm") == fingerprint:
                with trail.transaction():
                    messages.success(request, f"Imported: {run(form.cleaned_data).summary}.")
                return HttpResponseClientRedirect(then) if "HX-Request" in request.headers else redirect(then)
            preview = rehearse(lambda: run(form.cleaned_data))
            context |= {"preview": preview, "rows": preview.rows[:PREVIEW_ROWS], "fingerprint": fingerprint}
        except TableError as error:
            context["problems"] = error.problems
        except ValidationError as error:
            add_refusal(form, error)
    return render(request, "pages/import.html", {"title": title, "form": form, "columns": columns, **context})


def _fingerprint(form: ImportForm) -> str:
    """Stands for the file and the options, so that what is confirmed is what was previewed."""
    file = form.cleaned_data["file"]
    digest = hashlib.sha256(repr([form[name].data for name in form.fields if name != "file"]).encode())
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()
