from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.versions import Selection
from surveillance.pages.forms import limit_choices
from surveillance.registry.models import Site, SoftwareVersion


def selection_for(user: User, values: dict[str, Any]) -> Selection:
    """Somebody who is limited to some sites compares at one of them, so that no figure takes in another."""
    site = values.get("site")
    if site is None and not user.all_sites:
        if len(user.site_ids) != 1:
            raise ValidationError({"site": "Choose one of your sites."})
        site = Site.objects.get(pk__in=user.site_ids)
    span = Span(values.get("span") or Span.WHOLE)
    return Selection(values["reference"], values["compared"], span, site, values.get("instrument"))


class SelectionForm(forms.Form):
    reference = forms.ModelChoiceField(SoftwareVersion.objects.all(), label="Reference version")
    compared = forms.ModelChoiceField(SoftwareVersion.objects.all(), label="Compared version")
    span = forms.ChoiceField(choices=[(span.value, span.label.capitalize()) for span in Span], required=False)
    site = forms.ModelChoiceField(Site.objects.all(), required=False, empty_label="All sites")
    instrument = forms.ModelChoiceField(Instrument.objects.all(), required=False, empty_label="Latest")

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        self.user = user
        limit_choices(self, user)
        if not user.all_sites and isinstance(site := self.fields["site"], forms.ModelChoiceField):
            site.empty_label = None

    def selection(self) -> Selection:
        return selection_for(self.user, self.cleaned_data)
