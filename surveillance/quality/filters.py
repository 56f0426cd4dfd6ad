from typing import Any

from django.db.models import QuerySet
from django_filters import ChoiceFilter, ModelChoiceFilter

from surveillance.analyses.models import Scorer, Span
from surveillance.intake.filters import ProcedureFilters
from surveillance.quality import versions


class QualityFilters(ProcedureFilters):
    room = source = standing = None
    span = ChoiceFilter(choices=Span.choices, empty_label=None, method="keep_all", label="Span")
    scorer = ModelChoiceFilter(
        queryset=Scorer.objects.all(), empty_label="The one in use", method="keep_all", label="Scorer"
    )

    def keep_all(self, rows: QuerySet[Any], name: str, value: object) -> QuerySet[Any]:
        return rows

    def chosen(self) -> tuple[list[versions.VersionQuality], Scorer | None]:
        """Call once it is known to be valid."""
        values = self.form.cleaned_data
        scorer = values["scorer"] or versions.scorer_in_use()
        return versions.by_version(self.qs, Span(values["span"] or Span.WHOLE), scorer), scorer
