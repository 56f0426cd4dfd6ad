from typing import IO, Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from audit.hashing import sha256_of
from reports.forms import CheckForm, SealForm
from reports.models import Report
from reports.seals import change_seal, check_file, every_seal, trust_bundle
from reports.views.frame import certificate_response, tabs
from surveillance.access.rules import ADMINISTRATORS, EVERYONE, Rule, only
from surveillance.access.scopes import visible
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link, permitted


def checked(request: HttpRequest, file: IO[bytes]) -> dict[str, Any]:
    """What `cadewatch verify` says, and what only the issuer knows: whether a correction has superseded it."""
    result = check_file(file).as_json()
    later = visible(Report, request.user).filter(supersedes__pdf_sha256=sha256_of(file))
    return result | {"superseded_by": later.values_list("number", flat=True).first()}


@only(EVERYONE)
def check(request: HttpRequest) -> HttpResponse:
    page = tabs(request) | {
        "template": "reports/check.html",
        "submit": "Check",
        "intro": "Whether a file is whole, was sealed here, and is right about its own counts. The file is not kept.",
    }

    def act(form: CheckForm) -> HttpResponse:
        result = checked(request, form.cleaned_data["file"].file)
        return render(request, page["template"], {**page, "title": "Check a report", "form": form, "result": result})

    return form_page(request, "Check a report", bind(CheckForm, request), act, **page)


@Rule(EVERYONE)
def seals(request: HttpRequest) -> HttpResponse:
    actions = [
        Link("Download certificates", reverse("reports:trust")),
        Link("Change the seal", reverse("reports:new_seal")),
    ]
    context = {
        "title": "Seal",
        "intro": "Every report is sealed with the key in use. Those sealed with an earlier key still verify.",
        "actions": permitted(request, actions),
        "seals": every_seal(),
        "timestamped": bool(settings.TIMESTAMP_URL),
    }
    return render(request, "reports/seals.html", tabs(request) | context)


@Rule(EVERYONE)
def trust(request: HttpRequest) -> HttpResponse:
    return certificate_response(trust_bundle())


@only(ADMINISTRATORS, all_sites=True)
def change(request: HttpRequest) -> HttpResponse:
    back = reverse("reports:seals")

    def act(form: SealForm) -> str:
        change_seal(**form.cleaned_data)
        return back

    intro = "Readers need the new certificate to verify later reports. Earlier reports do not change."
    form = bind(SealForm, request)
    return form_page(
        request, "Change the seal", form, act, submit="Change", done="The seal is changed.", intro=intro, back=back
    )
