"""An officer's work on the stored procedures."""

from django.core.cache import cache

from benchmarks.features.catalogue import Bench, Costs
from benchmarks.features.installation import PASSWORD, filled, on_records
from benchmarks.features.measuring import apart, call
from cadewatch.celery import app
from surveillance.accounts.models import User
from surveillance.drift.comparing import answer
from surveillance.drift.versions import Selection
from surveillance.monitoring.models import Point
from surveillance.monitoring.updating import catch_up
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import offered_plan, sign_plan
from surveillance.registry.models import Unit
from surveillance.review.drawing import draw_sample


@on_records("compare versions")
def compare(bench: Bench) -> Costs:
    here = filled(bench)
    versions = {"reference": here.old.pk, "compared": here.new.pk}

    def wait_for_page() -> None:
        app.conf.CELERY_TASK_ALWAYS_EAGER = True
        here.officer.open("/compare/", **versions)
        assert b"Ratio" in here.officer.open("/compare/", **versions)

    yield "Python", call(lambda: answer(Selection(here.old, here.new).question))
    cache.clear()
    yield "API", call(lambda: here.officer.get("comparisons/versions", **versions))
    cache.clear()
    yield "page, with its worker", call(wait_for_page)


@on_records("sign a plan")
def plans(bench: Bench) -> Costs:
    here = filled(bench)
    officer, site, signed = here.officer, here.site, {"reason": "Timed", "password": PASSWORD}
    yield "Python", call(lambda: sign_plan(officer.signer, site, reason="Timed"))
    yield "API", call(lambda: officer.post("plans", site=site.pk, **signed))
    settings = offered_plan(site).settings
    yield "page", call(lambda: officer.submit(f"/plans/sites/{site.pk}/sign/", **settings, **signed))


@on_records("sign a baseline")
def baselines(bench: Bench) -> Costs:
    here = filled(bench)
    officer, site = here.officer, here.site
    apart(lambda: sign_plan(officer.signer, site, reason="Timed") and None)
    first, second, third = Unit.objects.order_by("id")[:3]

    def through_api() -> None:
        proposed = officer.post("baselines/proposal", site=site.pk, unit=second.pk)
        officer.post("baselines", site=site.pk, unit=second.pk, sha256=proposed["sha256"], password=PASSWORD)

    def on_page() -> None:
        officer.open(path := f"/plans/sites/{site.pk}/units/{third.pk}/baseline/")
        officer.submit(path, seen=seen, password=PASSWORD)

    seen = propose(third, site).sha256
    yield "Python", call(lambda: sign_baseline(officer.signer, propose(first, site)))
    yield "API", call(through_api)
    yield "page", call(on_page)
    yield "worker: judges all since", call(catch_up)
    assert Point.objects.count() > bench.size / 2


@on_records("draw a review sample")
def review(bench: Bench) -> Costs:
    """Of the default size, from at most 200 procedures a version."""
    here, reviewer = filled(bench), User.objects.get(role="reviewer")
    officer, versions = here.officer, [here.old, here.new]
    chosen = {"versions": [one.pk for one in versions], "reviewers": [reviewer.pk], "seed": bench.seed, "span": "whole"}
    yield "Python: events", call(lambda: draw_sample(officer.user, "causes", versions, [reviewer], seed=bench.seed))
    yield "API: frames", call(lambda: officer.post("review-samples", kind="frames", **chosen))
    yield "page: events", call(lambda: officer.submit("/review/samples/draw/causes/", size=200, **chosen))
