from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from reports.studies.issuing import download, issue_study
from reports.views.frame import attachment, certificate_response
from surveillance.access.rules import MANAGERS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import get_visible
from surveillance.studies.models import SealedStudy, Study


def pdf_response(sealed: SealedStudy) -> HttpResponse:
    return attachment(download(sealed), f"cadewatch-study-{sealed.number}.pdf", "application/pdf")


@only(MANAGERS)
@require_POST
def seal(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_visible(Study, request.user, pk=pk)
    try:
        messages.success(request, f"Sealed as report {issue_study(signed_in(request), study).number}.")
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return redirect(study)


@Rule(STAFF)
def pdf(request: HttpRequest, pk: int) -> HttpResponse:
    return pdf_response(get_visible(SealedStudy, request.user, study=pk))


@Rule(STAFF)
def certificate(request: HttpRequest, pk: int) -> HttpResponse:
    pem = get_visible(SealedStudy.objects.defer("pdf"), request.user, study=pk).certificate.encode()
    return certificate_response(pem)
