"""Reports and exports, from the records to a sealed file, and verifying them."""

import shutil
from datetime import timedelta
from pathlib import Path

from django.core.cache import cache
from django.core.files.storage import default_storage
from django.utils import timezone

from benchmarks.features.catalogue import Bench, Costs
from benchmarks.features.installation import PASSWORD, Installation, filled, on_records, upload
from benchmarks.features.measuring import Cost, apart, call, command
from benchmarks.scale.network import YEARS
from reports import store
from reports.checking import verify_file
from reports.drafting import draft_report
from reports.inspection.exporting import request_export
from reports.issuing import sign_draft
from reports.models import Draft, Export, Report
from reports.months import add_months
from reports.orders import LONGEST_PERIOD_MONTHS, Order
from reports.seals import current_seal, trust_bundle
from reports.tasks import make_exports

MOST_S, MOST_MB = 5, 2


@on_records("periodic report")
def periodic(bench: Bench) -> Costs:
    here, last = filled(bench), timezone.localdate().replace(day=1)
    first, product = add_months(last, 1 - LONGEST_PERIOD_MONTHS), here.old.product
    values = {"product": product.pk, "first_month": f"{first:%Y-%m}", "last_month": f"{last:%Y-%m}"}
    yield from _report(here, Order("periodic", product, first, last), values)


@on_records("comparison report")
def comparison(bench: Bench) -> Costs:
    here = filled(bench)
    values = {"reference": here.old.pk, "compared": here.new.pk}
    yield from _report(here, Order("comparison", reference=here.old, compared=here.new), values)


@on_records("verify a report")
def verify(bench: Bench) -> Costs:
    here, pdf = filled(bench), bench.folder / "report.pdf"
    if not Report.objects.filter(kind="comparison").exists():
        apart(lambda: _issue(here, Order("comparison", reference=here.old, compared=here.new)))
    pdf.write_bytes(store.read(Report.objects.filter(kind="comparison").latest("id")))

    def in_python() -> None:
        assert verify_file(pdf.open("rb"), [current_seal().certificate]).passed

    def through_api() -> None:
        assert here.officer.post("seals/verify", **upload(pdf))["verified"]

    yield "command", _verify(pdf)
    yield "Python", call(in_python)
    yield "API", call(through_api)
    yield "page", call(lambda: here.officer.submit("/reports/check/", 200, **upload(pdf)))


@on_records("inspector's export")
def export(bench: Bench) -> Costs:
    """The page and the API only ask for it."""
    filled(bench)
    today = timezone.localdate()
    request_export(today - YEARS - timedelta(days=1), today)
    yield "worker", call(make_exports)
    made = Path(default_storage.path(Export.objects.latest("id").file_name))
    yield "command: verify", _verify(Path(shutil.copy(made, bench.folder)))


def _issue(here: Installation, order: Order) -> None:
    draft = draft_report(order)
    sign_draft(draft, here.officer.signer, draft.sha256)


def _report(here: Installation, order: Order, values: dict[str, object]) -> Costs:
    """Drafting, signing and sealing together. A subject takes one report, so each differs a little."""

    def through_api() -> None:
        draft = here.officer.post("report-drafts", kind=order.kind, site=here.site.pk, **values)
        here.officer.post(f"report-drafts/{draft['id']}/sign", sha256=draft["sha256"], password=PASSWORD)

    def on_pages() -> None:
        path = here.officer.submit(f"/reports/new/{order.kind}/", paper="A4", signers=1, internal=True, **values)[
            "Location"
        ]
        here.officer.open(path)
        here.officer.submit(path, sha256=Draft.objects.only("sha256").latest("id").sha256, password=PASSWORD)

    for way, work in {"Python": lambda: _issue(here, order), "API": through_api, "page": on_pages}.items():
        cache.clear()
        cost, report = call(work), Report.objects.get(draft=Draft.objects.latest("id"))
        size_mb = len(store.read(report)) / 1e6
        assert size_mb < MOST_MB, f"The report has {size_mb} MB"
        yield way, cost.within(MOST_S).noting(f"{report.counted.count():,} counted, {size_mb:.2f} MB")


def _verify(file: Path) -> Cost:
    (trust := file.with_name("trust.pem")).write_bytes(trust_bundle())
    return command("verify", file, "--trust", trust)
