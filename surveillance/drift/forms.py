"""The ways to ask for a comparison. A page and the API take the same fields, which are listed here once."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Model

from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.questions import Question, Side
from surveillance.drift.versions import Selection
from surveillance.pages.forms import limit_choices
from surveillance.registry.deployments import YEARS
from surveillance.registry.models import Product, Site, SoftwareVersion

BELIEVABLE_DAY = [MinValueValidator(date(YEARS.start, 1, 1)), MaxValueValidator(date(YEARS.stop, 1, 1))]


@dataclass(frozen=True)
class Choice:
    label: str
    model: type[Model] | None = None
    """None: a day."""
    otherwise: str | None = None
    """What holds when it is left empty. None: it is required."""


@dataclass(frozen=True)
class Kind:
    name: str
    intro: str
    choices: dict[str, Choice]


VERSIONS = {
    "reference": Choice("Reference version", SoftwareVersion),
    "compared": Choice("Compared version", SoftwareVersion),
}
DEVICE = {"product": Choice("Product", Product), "version": Choice("Version", SoftwareVersion, "All versions")}
SITE = {"site": Choice("Site", Site, "All sites")}
PERIOD = {"since": Choice("From", otherwise="The first day"), "until": Choice("To", otherwise="The last day")}
INSTRUMENT = Choice("Instrument", Instrument, "Latest")
KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "versions",
            "Whether one software version raises more false positives than another, in polyp-free colonoscopies.",
            VERSIONS | SITE,
        ),
        Kind(
            "products",
            "Whether one product raises more false positives than another, over all their versions.",
            {"reference": Choice("Reference product", Product), "compared": Choice("Compared product", Product)}
            | SITE
            | PERIOD,
        ),
        Kind(
            "sites",
            "Whether a device raises more false positives at one site than at another.",
            {"reference": Choice("Reference site", Site), "compared": Choice("Compared site", Site)} | DEVICE | PERIOD,
        ),
        Kind(
            "periods",
            "Whether a device raises more false positives in one period than in another. Both days are included.",
            DEVICE
            | SITE
            | {"since": Choice("Reference, from", otherwise="The first day"), "until": Choice("Reference, to")}
            | {"compared_since": Choice("Compared, from")}
            | {"compared_until": Choice("Compared, to", otherwise="The last day")},
        ),
        Kind(
            "replays",
            "The same videos played through two versions, compared pair by pair. Mark a replay on its own page.",
            VERSIONS | SITE,
        ),
    )
}


def question_for(user: User, kind: str, values: dict[str, Any]) -> Question:
    since, until = values.get("since"), values.get("until")
    if kind == "sites":
        first, second = (Side(_device(values), values[name], since, until) for name in ("reference", "compared"))
    elif kind == "periods":
        first = Side(_device(values), user.site_for(values.get("site")), since, until)
        second = Side(first.device, first.site, values["compared_since"], values.get("compared_until"))
    else:
        site = user.site_for(values.get("site"))
        first, second = (Side(values[name], site, since, until) for name in ("reference", "compared"))
    span = Span(values.get("span") or Span.WHOLE)
    return Question(first, second, span, values.get("instrument"), paired=kind == "replays")


def selection_for(user: User, values: dict[str, Any]) -> Selection:
    asked = question_for(user, "versions", values)
    return Selection(values["reference"], values["compared"], asked.span, asked.first.site, asked.instrument)


def _device(values: dict[str, Any]) -> SoftwareVersion | Product:
    product: Product = values["product"]
    version: SoftwareVersion | None = values.get("version")
    if version and version.product_id != product.pk:
        raise ValidationError({"version": f"{version} is not a version of {product}."})
    return version or product


class QuestionForm(forms.Form):
    def __init__(self, data: Any, user: User, kind: str = "versions") -> None:
        super().__init__(data)
        self.user, self.kind = user, kind
        self.fields = {name: _field(choice) for name, choice in KINDS[kind].choices.items()}
        spans = [(span.value, span.label.capitalize()) for span in Span]
        self.fields |= {"span": forms.ChoiceField(choices=spans, required=False), "instrument": _field(INSTRUMENT)}
        limit_choices(self, user)
        if not user.all_sites and isinstance(site := self.fields.get("site"), forms.ModelChoiceField):
            site.empty_label = None

    def question(self) -> Question:
        return question_for(self.user, self.kind, self.cleaned_data)


class SelectionForm(QuestionForm):
    def selection(self) -> Selection:
        return selection_for(self.user, self.cleaned_data)


def _field(choice: Choice) -> forms.Field:
    required = choice.otherwise is None
    if choice.model is None:
        widget = forms.DateInput({"type": "date"})
        return forms.DateField(label=choice.label, required=required, widget=widget, validators=BELIEVABLE_DAY)
    records = choice.model._default_manager.all()
    return forms.ModelChoiceField(records, label=choice.label, required=required, empty_label=choice.otherwise or "")
