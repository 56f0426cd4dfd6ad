"""Every address of the URLconf that answers GET, with real ids and with each of its filters.

An address whose ids nothing here can supply raises LookupError, so a new one cannot be forgotten.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.apps import apps
from django.db.models import Count, F, Model
from django.urls import URLResolver, get_resolver
from django.utils import timezone
from django.utils.regex_helper import normalize

from reports.models import ReleasedClip
from surveillance.access.rules import Rule, rule_of
from surveillance.access.scopes import visible
from surveillance.accounts.models import User
from surveillance.analyses.models import Event
from surveillance.registry.kinds import KINDS
from surveillance.registry.models import Deployment, Site

LEFT_OUT = {
    "pictures and clips, since the seeded recordings hold no video": r"/(picture|clips?|still|media|video)/(<\w+>/)?$",
    "files to download": r"<suffix>|<mistake>|/(file|schema)/$|drafts/<pk>/pdf/$",
    "signing in and out": r"^/(setup|account/(?!$|tokens/)|admin/(log|password|r/|autocomplete))|<object_id>/$",
}
# What a page's `pk` names, by the address before it. An API view says so itself.
RECORDS = {
    "/account/tokens/": "accounts.Token",
    "/people/": "accounts.User",
    "/procedures/": "intake.Procedure",
    "/procedures/holds/": "intake.Hold",
    "/intake/sources/": "intake.Source",
    "/intake/worklist/": "intake.Examination",
    "/registry/units/deployments/": "registry.Deployment",
    **{f"/registry/{kind.plural}/": kind.model._meta.label for kind in KINDS.values()},
    **{f"/admin/registry/{one._meta.model_name}/": one._meta.label for one in apps.all_models["registry"].values()},
    "/webhooks/": "outbox.Webhook",
    "/compare/replays/": "intake.Procedure",
    "/compare/upgrades/": "drift.Upgrade",
    "/instruments/models/": "instruments.RegisteredModel",
    "/instruments/trials/": "instruments.Trial",
    "/lesions/": "lesions.Lesion",
    "/lesions/mark/": "intake.Procedure",
    "/review/mine/": "review.Assignment",
    "/review/samples/": "review.Sample",
    "/review/samples/lesions/": "review.Sighting",
    "/plans/": "plans.Plan",
    "/plans/baselines/": "plans.Baseline",
    "/monitoring/charts/": "monitoring.Stream",
    "/alerts/": "monitoring.Alert",
    "/alerts/actions/": "monitoring.Action",
    "/studies/": "studies.Study",
    "/reports/": "reports.Report",
    "/reports/new/upgrade/": "drift.Upgrade",
    "/reports/new/trend/": "monitoring.Alert",
    "/reports/drafts/": "reports.Draft",
    "/reports/schedules/": "reports.Schedule",
    "/reports/disputes/": "reports.Dispute",
    "/reports/clips/": "reports.ReleasedClip",
    "/reports/portal/": "reports.Report",
    "/reports/studies/": "studies.Study",
}
# The record that makes the most work: which are looked at, and what is largest in it.
HARDEST: dict[str, tuple[dict[str, Any], Any]] = {
    "intake.Procedure": ({"exclusion": "", "tallies__span": "whole"}, F("tallies__events")),
    "monitoring.Stream": ({}, Count("points")),
    "monitoring.Alert": ({"kind": "rise", "closed_at": None}, Count("members")),
    "drift.Upgrade": ({"decisions__isnull": False}, Count("deployments")),
    "review.Sample": ({"stage": "finished"}, Count("drawn")),
    "review.Assignment": ({"handed_in_at": None}, F("id")),
    "reports.Report": ({}, Count("counted")),
    "reports.Draft": ({}, F("id")),
    "reports.Dispute": ({}, Count("report__counted")),
}


@dataclass(frozen=True)
class Address:
    template: str
    rule: Rule
    view: Any

    @property
    def left_out_as(self) -> str | None:
        return next((why for why, pattern in LEFT_OUT.items() if re.search(pattern, self.template)), None)


def walk(resolver: URLResolver | None = None, prefix: str = "/") -> Iterator[Address]:
    for entry in (resolver or get_resolver()).url_patterns:
        (part, names), *_ = normalize(entry.pattern.regex.pattern)
        template = prefix + part % {name: f"<{name}>" for name in names}
        if isinstance(entry, URLResolver):
            yield from walk(entry, template)
        elif "get" in getattr(entry.callback, "actions", ["get"]):
            yield Address(template, rule_of(entry.callback), entry.callback)


class Visitor:
    """A person, with the records and the values that they would ask for."""

    def __init__(self, user: User) -> None:
        self.user, self.records = user, dict[type[Model], Any]()

    def path(self, address: Address) -> str | None:
        """None where the person sees no such record."""
        names = re.findall(r"<(\w+)>", address.template)
        record = None
        if {"pk", "number", "object_id"} & set(names):
            queryset = getattr(getattr(address.view, "cls", None), "queryset", None)
            named = RECORDS[address.template.partition("<")[0]] if queryset is None else queryset.model._meta.label
            if (record := self._record(apps.get_model(named), address)) is None:
                return None
        return re.sub(r"<(\w+)>", lambda found: str(self._id(found[1], record)), address.template)

    def _record(self, model: type[Model], address: Address) -> Any:
        if address.template.startswith("/api/v1/replays/"):
            return visible(model, self.user).exclude(replay_of=None).first()
        if model._meta.label == "accounts.Token":
            return self.user.tokens.first()
        if model not in self.records:
            among, size = HARDEST.get(model._meta.label, ({}, -F("pk")))
            rows = visible(model, self.user).filter(**among)
            if model._meta.label == "review.Assignment":
                rows = rows.filter(reviewer=self.user)
            hardest = rows.values_list("pk").annotate(size=size).order_by("-size", "pk").first()
            self.records[model] = hardest and model._base_manager.get(pk=hardest[0])
        return self.records[model]

    def _id(self, name: str, record: Any) -> object:
        if name in ("pk", "object_id", "number"):
            return getattr(record, name, record.pk)
        if name == "assignment_id":
            return record.assignments.first().pk
        if name in ("procedure_id", "event_id"):
            procedure = ReleasedClip.objects.get(dispute=record).procedure
            events = Event.objects.filter(analysis__video=procedure.video_id).values_list("pk", flat=True)
            return procedure.pk if name == "procedure_id" else max(events)
        fixed = {"kind": "causes", "task": "detector", "app_label": "registry"}
        return fixed.get(name) or self.values[name.removesuffix("_id")]

    @cached_property
    def values(self) -> dict[str, object]:
        """For filters, by name: the largest site, the commonest product, and half of the time."""
        site, today = Site.objects.earliest("id"), timezone.localdate()
        old, new = Deployment.objects.filter(room__site=site).order_by("id")[:2]
        ids = {"site": site.pk, "room": old.room_id, "unit": old.unit_id, "product": old.unit.product_id}
        ids |= {"version": new.version_id, "reference": old.version_id, "compared": new.version_id}
        days = {"since": today - timedelta(days=550), "until": today - timedelta(days=185)}
        return ids | days | {"source": old.room.sources.get().pk, "vendor": old.unit.product.vendor_id}

    def questions(self, template: str) -> list[str] | None:
        """Whole queries, for the addresses where one filter alone asks nothing."""
        values, site = self.values, f"&site={self.values['site']}"
        versions = f"reference={values['reference']}&compared={values['compared']}"
        periods = f"until={values['since']}&compared_since={values['until']}"
        other = Site.objects.filter(rooms__deployments__unit__product=values["product"]).order_by("id").last().pk
        asked = {
            r"/compare/$|/comparisons/versions/|/reports/issue/": [versions, versions + site],
            r"/compar\w+/products/": ["reference=1&compared=2"] * self.user.all_sites,
            r"/compar\w+/sites/": [f"reference=1&compared={other}&product={values['product']}"] * self.user.all_sites,
            r"/compar\w+/periods/": [f"product={values['product']}&{periods}"],
            r"/compar\w+/replays/$": [versions],
            r"/review/results/|/review-samples/summary/": [versions.replace("reference", "version")],
            r"/lesions/detection/": [f"version={values['version']}"],
            r"^/api.*/sample-size/": ["expected=0.8&hoped=0.9"],
            r"/sample-size/": [
                "expected=80&hoped=90&power=90&prevalence=50&dropout=20&cases_a_patient=1&correlation=0.5"
            ],
        }
        return next((queries for pattern, queries in asked.items() if re.search(pattern, template)), None)
