"""Sealing a stored study, and handing out its PDF."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import trail
from reports.content import Imprint, new_number
from surveillance.accounts.models import User
from surveillance.studies.models import SealedStudy, Study, unpack


def issue_study(user: User, study: Study) -> SealedStudy:
    """A study has one PDF: sealing it again gives the same."""
    from reports.keys import SealError
    from reports.seals import current_seal
    from reports.studies.document import Findings, seal_study
    from surveillance.stats.validation.cases import Cases
    from surveillance.studies.plots import Plot

    earlier = SealedStudy.objects.filter(study=study)
    if sealed := earlier.first():
        return sealed
    cases, plots = Cases.from_json(unpack(study.packed_cases)), [Plot(**plot) for plot in study.findings["plots"]]
    findings = Findings(study.title, cases, study.findings["results"], plots, study.test_set_use, settings.SYNTHETIC)
    seal = current_seal()
    imprint = Imprint(new_number(), timezone.now(), user.name, seal.fingerprint)
    try:
        pdf = seal_study(findings, imprint, seal, settings.TIMESTAMP_URL)
    except SealError as error:
        raise ValidationError(str(error)) from error
    with trail.transaction():
        if not (sealed := earlier.first()):
            sealed = SealedStudy(
                study=study,
                number=imprint.number,
                pdf=pdf,
                certificate=seal.certificate_pem.decode(),
                issued_at=imprint.issued_at,
                issued_by=user.name,
            )
            trail.save(sealed, "issued")
    return sealed


def download(sealed: SealedStudy) -> bytes:
    trail.record("downloaded", sealed)
    return bytes(sealed.pdf)
