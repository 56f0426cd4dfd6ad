"""An entry's values before and after, as a page shows them."""

import re
from contextlib import suppress

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db.models import Model

from audit.models import Entry
from surveillance.pages.layout import Link

KEPT_TIME = re.compile(r"([\d-]{10})T([\d:]{8})(?:\.\d+)?\+00:00")


def changes(entry: Entry) -> list[tuple[str, object, object]]:
    rows = []
    for name, before, after in entry.differences:
        target = _target(entry, name)
        rows.append((name.replace("_", " "), _readable(before, target), _readable(after, target)))
    return rows


def _target(entry: Entry, name: str) -> type[Model] | None:
    """The model that a field refers to. An old entry can name a model or a field that is gone."""
    if entry.is_change:
        with suppress(LookupError, FieldDoesNotExist):
            model = apps.get_model(entry.subject_type)._meta.get_field(name).related_model
            return model if isinstance(model, type) else None
    return None


def _readable(value: object, target: type[Model] | None) -> object:
    if isinstance(value, list):
        return [_readable(each, target) for each in value]
    if isinstance(value, int) and target and (address := getattr(target(pk=value), "get_absolute_url", None)):
        return Link(f"{target._meta.verbose_name} #{value}", address())
    if isinstance(value, str) and (time := KEPT_TIME.fullmatch(value)):
        return f"{time[1]} {time[2]} UTC"
    return value
