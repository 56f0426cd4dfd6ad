"""The list, page and forms of each kind of registry record."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.text import capfirst

from surveillance.access.scopes import get_visible, visible
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link, permitted
from surveillance.pages.lists import Column, Table, list_page
from surveillance.pages.values import Badge
from surveillance.registry import columns
from surveillance.registry.forms import RemovalForm, record_form
from surveillance.registry.kinds import Kind
from surveillance.registry.models import Deployment, Record, Site, SoftwareVersion, Unit
from surveillance.registry.naming import add_site
from surveillance.registry.records import delete_record, save_record, used_by
from surveillance.registry.timeline import lay_out

SECTION_ROWS = 50
UNIT_ACTIONS = {"upgrade": "Record an upgrade", "roll-back": "Roll back", "move": "Move to another room"}


def _label(kind: Kind, name: str) -> str:
    return str(capfirst(kind.field(name).verbose_name))


def _value(name: str, record: Record) -> object:
    if name.startswith("declared_") and getattr(record, "declared_rate", None) is None:
        return None
    display = getattr(record, f"get_{name}_display", None)
    return display() if display else getattr(record, name)


def _running(value: Callable[[Deployment], object], unit: Any) -> object:
    return value(unit.running[0]) if unit.running else None


def _unit_state(unit: Any) -> Badge:
    return Badge("In service", "good") if unit.running else Badge("Retired" if unit.retired else "Not in service")


def _columns(kind: Kind, *, with_parent: bool) -> list[Column]:
    shown = [Column(_label(kind, kind.key), lambda record: Link(getattr(record, kind.key), record.get_absolute_url()))]
    names = [kind.parent, *kind.listed] if with_parent and kind.parent else kind.listed
    shown += [Column(_label(kind, name), partial(_value, name)) for name in names]
    if kind.model is not Unit:
        return [*shown, Column("State", columns.state)]
    now = [Column(c.heading, partial(_running, c.of)) for c in columns.DEPLOYMENT_COLUMNS[1:-1]]
    return [*shown, *now, Column("State", _unit_state)]


def _rows(kind: Kind, request: HttpRequest) -> Any:
    rows: Any = visible(kind.rows(), request.user)
    return columns.with_running(rows, request) if kind.model is Unit else rows


def _unit_actions(query: str = "") -> list[Link]:
    return [Link(label, reverse(f"registry:{name}") + query) for name, label in UNIT_ACTIONS.items()]


def records(request: HttpRequest, kind: Kind) -> HttpResponse:
    lookups = [kind.key, *([f"{kind.parent}__name"] if kind.parent else [])]
    meta = type("Meta", (), {"model": kind.model, "fields": ["search", *filter(None, [kind.parent]), "retired"]})
    filters = type("RecordFilters", (Filters,), {"search": search(*lookups), "Meta": meta})
    actions = [Link(f"Add a {kind.noun}", kind.url("add"))]
    if kind.model is Unit:
        actions = [*_unit_actions(), Link("Register a detector", reverse("registry:detector")), *actions]
    shown = _columns(kind, with_parent=True)
    title, empty = kind.plural.capitalize(), f"No {kind.plural} yet."
    return list_page(request, title, _rows(kind, request), shown, filters=filters, actions=actions, empty=empty)


def record(request: HttpRequest, kind: Kind, pk: int) -> HttpResponse:
    record = get_visible(_rows(kind, request), request.user, pk=pk)
    facts = {_label(kind, name): _value(name, record) for name in kind.fields}
    facts["State"] = _unit_state(record) if kind.model is Unit else columns.state(record)
    removal = "Reinstate" if record.retired else "Retire" if used_by(record) else "Delete"
    actions = [Link("Edit", kind.url("edit", pk)), Link(removal, kind.url("remove", pk))]
    sections = [_section(request, below, record) for below in kind.below]
    deployments = visible(Deployment.objects.involving(record).named(), request.user)
    context: dict[str, Any] = {"kind": kind.noun, "sections": sections}
    if kind.noun in ("unit", "version", "room"):
        table = Table(
            [c for c in columns.DEPLOYMENT_COLUMNS if c.heading.lower() != kind.noun], deployments[:SECTION_ROWS]
        )
        more = f"{reverse('registry:deployment-list')}?{kind.noun}={pk}"
        sections.append({"title": "Deployments", "table": table, "more": deployments.count() > SECTION_ROWS and more})
    if kind.model is SoftwareVersion and not record.retired:
        actions.insert(0, Link("Record an upgrade to it", f"{reverse('registry:upgrade')}?version={pk}"))
    if kind.model is Unit:
        actions = [*_actions_of_unit(record), *actions]
        if history := list(deployments.reverse()):
            context |= {"timeline": lay_out(history, timezone.now()), "history_of": history}
    return detail_page(request, record, facts, actions=actions, template="registry/record.html", **context)


def _actions_of_unit(unit: Any) -> list[Link]:
    query = f"?unit={unit.pk}"
    if unit.running:
        return [*_unit_actions(query), Link("Take out of service", reverse("registry:end") + query)]
    return [] if unit.retired else [Link("Put into service", reverse("registry:deploy") + query)]


def _section(request: HttpRequest, kind: Kind, parent: Record) -> dict[str, Any]:
    rows, query = _rows(kind, request).filter(**{str(kind.parent): parent}), f"?{kind.parent}={parent.pk}"
    return {
        "title": kind.plural.capitalize(),
        "table": Table(_columns(kind, with_parent=False), rows[:SECTION_ROWS], f"No {kind.plural} yet."),
        "actions": permitted(request, [Link(f"Add a {kind.noun}", kind.url("add") + query)]),
        "more": rows.count() > SECTION_ROWS and kind.url("list") + query,
    }


def add(request: HttpRequest, kind: Kind) -> HttpResponse:
    def act(form: ModelForm[Any]) -> Record:
        if isinstance(form.instance, Site):
            return add_site(form.instance, filter(None, map(str.strip, form.cleaned_data["room_names"].splitlines())))
        added: Record = save_record(form.instance)
        return added

    form = bind(record_form(kind, adding=True), request, initial=request.GET.dict())
    return form_page(request, f"Add a {kind.noun}", form, act, submit="Add", done="Added.", back=kind.url("list"))


def edit(request: HttpRequest, kind: Kind, pk: int) -> HttpResponse:
    record = get_visible(kind.model, request.user, pk=pk)
    return form_page(
        request,
        f"Edit {record}",
        bind(record_form(kind, adding=False), request, instance=record),
        lambda form: save_record(record, form.cleaned_data["reason"]),
        back=record.get_absolute_url(),
    )


def remove(request: HttpRequest, kind: Kind, pk: int) -> HttpResponse:
    """Deletes a record that nothing refers to; otherwise retires it, or reinstates it."""
    record = get_visible(kind.model, request.user, pk=pk)
    users = used_by(record)
    if record.retired:
        verb, intro = "Reinstate", "It can be chosen again."
    elif users:
        verb, intro = "Retire", f"It has {users}, so it stays on record, but can no longer be chosen."
    else:
        verb, intro = "Delete", "Nothing refers to it. The audit trail keeps its values."

    def act(form: RemovalForm) -> Record | str:
        # The button says what the person saw, so that a second click does not undo the first.
        if (asked := request.POST.get("do")) == "Delete":
            delete_record(record, form.cleaned_data["reason"])
            return kind.url("list")
        record.retired = asked != "Reinstate"
        return save_record(record, form.cleaned_data["reason"])

    context = {"intro": intro, "back": record.get_absolute_url(), "template": "registry/remove.html"}
    return form_page(request, f"{verb} {record}", bind(RemovalForm, request), act, submit=verb, done="Done.", **context)
