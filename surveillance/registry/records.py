"""Adding, changing, retiring and deleting registry records."""

from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import ForeignKey, Model
from django.utils import timezone

from audit import trail
from surveillance.registry.models import Deployment, Record

R = TypeVar("R", bound=Record)


def register(model: type[R], **values: Any) -> R:
    return save_record(model(**values))


def save_record(record: R, reason: str = "") -> R:
    with trail.transaction():
        record.full_clean()
        stored = type(record)._default_manager.filter(pk=record.pk).first()
        for name in _parents(record):
            parent = getattr(record, name)
            if stored and getattr(stored, name) == parent:
                continue
            refuse_retired(parent)
            if stored and (users := used_by(record)):
                raise ValidationError({name: f"It has {users}, so its {name} cannot change."})
        action = ""
        if stored and record.retired != stored.retired:
            action = "retired" if record.retired else "reinstated"
        if action == "retired":
            _refuse_running(record)
        trail.save(record, action, reason=reason)
    return record


def delete_record(record: Record, reason: str = "") -> None:
    with trail.transaction():
        if users := used_by(record):
            raise ValidationError(f"{record} has {users}, so it can be retired but not deleted.")
        trail.delete(record, reason=reason)


def used_by(record: Model) -> str:
    """The kinds of record that refer to this one, in words; empty when none does."""
    kinds = {
        str(relation.related_model._meta.verbose_name_plural)
        for relation in record._meta.get_fields(include_hidden=True)
        if relation.auto_created
        and isinstance(relation.related_model, type)
        and not relation.related_model._meta.auto_created
        and relation.related_model._base_manager.filter(**{relation.remote_field.name: record}).exists()  # type: ignore[union-attr]
    }
    return " and ".join(sorted(kinds))


def refuse_retired(*records: Record) -> None:
    for record in records:
        if record.retired:
            raise ValidationError(f"{record} is retired. Reinstate it first.")


def _parents(record: Record) -> list[str]:
    return [field.name for field in record._meta.fields if isinstance(field, ForeignKey)]


def _refuse_running(record: Record) -> None:
    if running := Deployment.objects.involving(record).overlapping(timezone.now(), None).first():
        raise ValidationError(f"It is still in use: {running}. End that deployment first.")
