"""Handing a report to its vendor, and the vendor's word that it has arrived."""

from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.urls import reverse

from audit import trail
from reports import store
from reports.models import Acknowledgement, Delivery, Report
from surveillance.accounts.models import User
from surveillance.outbox.mail import File, absolute_url, queue_mail
from surveillance.registry.models import Contact


def contacts_of(report: Report) -> list[str]:
    return list(Contact.objects.filter(vendor=report.vendor_id or 0, retired=False).values_list("email", flat=True))


def portal_url(report: Report) -> str:
    return reverse("reports:portal_report", args=[report.number])


def deliver(report: Report, pdf: bytes) -> int:
    """Queue the PDF for each contact who has not had it. Gives their number."""
    with trail.transaction():
        had_it = set(report.deliveries.values_list("mail__recipient", flat=True))
        mails = queue_mail(
            [address for address in contacts_of(report) if address not in had_it],
            f"{report.get_kind_display()} {report.number}: {report.subject}",
            render_to_string("reports/issued.txt", {"report": report, "url": absolute_url(portal_url(report))}),
            key=f"report {report.number}",
            attachments=[File(store.file_name_of(report), pdf)],
        )
        for mail in mails:
            trail.save(Delivery(report=report, mail=mail), "queued")
    return len(mails)


def send_to_new_contacts(report: Report) -> None:
    if report.vendor is None:
        raise ValidationError("This report is internal. It goes to no vendor.")
    if report.successor:
        raise ValidationError(f"Report {report.successor.number} has superseded this one. Send that one instead.")
    try:
        queued = deliver(report, store.read(report))
    except store.StoredReportError as error:
        raise ValidationError(str(error)) from error
    if not queued:
        raise ValidationError(f"{report.vendor} has no contact who has not had it. Add one in the registry.")


def acknowledge(report: Report, user: User) -> None:
    """The first acknowledgement stands."""
    with trail.transaction():
        if not Acknowledgement.objects.filter(report=report).exists():
            trail.save(Acknowledgement(report=report, name=user.name), "acknowledged")
