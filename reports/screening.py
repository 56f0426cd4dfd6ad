"""Keeps out of a vendor's sight what it must not learn from words that people typed.

Staff's own notes never enter a vendor's report. This is for the few words that must: what an officer writes to the
vendor, which is refused, and the names of things, in which the offending part is withheld.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property

from django.core.exceptions import ValidationError

from surveillance.intake.models import Procedure
from surveillance.intake.pseudonyms import endoscopist_pseudonym, folded
from surveillance.registry.models import Product, Unit, Vendor

WITHHELD = "[withheld]"
# Anything shorter is also a word or a figure.
SHORTEST = 3
LONGEST_NAME_WORDS = 5
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th|\.)?"
_DATES = (
    r"\d{4}[-/.][01]?\d[-/.][0-3]?\d(?:T[\d:]+)?",
    r"[0-3]?\d[-/.][0-3]?\d[-/.]\d{4}",
    r"[0-3]?\d/[0-3]?\d/\d\d",
    r"(?:19|20)\d\d[01]\d[0-3]\d",
    rf"{_DAY}[ -](?:of )?{_MONTH}",
    rf"{_MONTH} {_DAY}",
)


class Screen:
    """For one vendor. With none, the report is internal and nothing is kept out."""

    def __init__(self, vendor: Vendor | None) -> None:
        self.vendor = vendor

    def name(self, text: str) -> str:
        if self.vendor:
            text = _plain(text)
            for _, found in list(self._forbidden(text)):
                text = _any_of([re.escape(found)]).sub(WITHHELD, text)
        return text

    def refuse(self, field: str, text: str) -> None:
        for what, found in self._forbidden(_plain(text)) if self.vendor else ():
            raise ValidationError({field: f"{self.vendor} will read this, and “{found}” is {what}. Leave it out."})

    def _forbidden(self, text: str) -> Iterator[tuple[str, str]]:
        for what, pattern in self._patterns.items():
            yield from ((what, found[0]) for found in pattern.finditer(text))
        words = text.split()
        runs = (" ".join(words[i : i + n]) for n in range(1, LONGEST_NAME_WORDS + 1) for i in range(len(words) - n + 1))
        # Only pseudonyms are on record, so a name is recognised by giving the same one.
        for name in {run.strip('.,;:!?()"“”').removesuffix("'s").removesuffix("’s") for run in runs}:
            if len(name) >= SHORTEST and endoscopist_pseudonym(name) in self._endoscopists:
                yield "an endoscopist's name", name

    @cached_property
    def _endoscopists(self) -> set[str]:
        return set(
            Procedure.objects.exclude(endoscopist="").order_by().values_list("endoscopist", flat=True).distinct()
        )

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        assert self.vendor
        own = [self.vendor.name, *self.vendor.products.values_list("name", flat=True)]
        others = [
            *Vendor.objects.exclude(pk=self.vendor.pk).values_list("name", flat=True),
            *Product.objects.exclude(vendor=self.vendor).values_list("name", flat=True),
        ]
        # A word that is also in the vendor's own names tells it nothing.
        others = [name for name in others if not any(_any_of([re.escape(folded(name))]).search(one) for one in own)]
        serials = [one for one in Unit.objects.values_list("serial_number", flat=True) if len(one) >= SHORTEST]
        return {
            "a date": _any_of(_DATES),
            "a serial number": _any_of(map(re.escape, map(_plain, serials))),
            "another vendor's name": _any_of(map(re.escape, map(_plain, others))),
            "an endoscopist's pseudonym": _any_of([r"E-[0-9A-F]{8}"]),
        }


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    longest_first = "|".join(sorted(patterns, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])(?:{longest_first})(?![a-z0-9]|\.\d|%)", re.IGNORECASE)
