from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from django import forms
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model, QuerySet
from django.forms.renderers import TemplatesSetting
from django.forms.utils import flatatt
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html, format_html_join

from surveillance.access.scopes import visible

if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser

    from surveillance.accounts.models import User

F = TypeVar("F", bound=forms.BaseForm)


class Renderer(TemplatesSetting):
    form_template_name = "pages/fields.html"
    field_template_name = "pages/field.html"

    def render(self, template_name: str, context: dict[str, Any], request: HttpRequest | None = None) -> str:
        """Django includes two templates for each option, which is most of a page that offers 500 rooms and units."""
        if template_name != forms.Select.template_name or any(group for group, _, _ in context["widget"]["optgroups"]):
            return super().render(template_name, context, request)
        widget = context["widget"]
        options = (
            (option["value"], " selected" if option["selected"] else "", option["label"])
            for _, options, _ in widget["optgroups"]
            for option in options
        )
        listed = format_html_join("\n", '<option value="{}"{}>{}</option>', options)
        return format_html('<select name="{}"{}>{}</select>', widget["name"], flatatt(widget["attrs"]), listed)


class LocalTimeField(forms.DateTimeField):
    """A time on a site's clock, returned naive for `Site.localize`."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")

    def prepare_value(self, value: Any) -> Any:
        return value

    def to_python(self, value: Any) -> datetime | None:
        if value in self.empty_values:
            return None
        try:
            return datetime.fromisoformat(str(value).strip())
        except ValueError:
            raise ValidationError("Enter a date and time, such as 2026-03-25 14:30.") from None


def choosable(rows: QuerySet[Any], user: "User | AnonymousUser") -> QuerySet[Any]:
    """The rows to offer in a choice, with what their names need (the model's `named_by`) fetched along."""
    rows = visible(rows, user)
    related = getattr(rows.model, "named_by", ())
    return rows.select_related(*related) if related else rows


def limit_choices(form: forms.BaseForm, user: "User | AnonymousUser") -> None:
    for field in form.fields.values():
        if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
            field.queryset = choosable(field.queryset, user)


def bind(form_class: type[F], request: HttpRequest, **options: Any) -> F:
    """The form for this request. Its choices of record are those that the user may see."""
    form = form_class(request.POST, request.FILES, **options) if request.method == "POST" else form_class(**options)
    limit_choices(form, request.user)
    return form


def add_refusal(form: forms.BaseForm, error: ValidationError) -> None:
    """Show a use case's refusal, beside its field where the form has that field."""
    by_field = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    for name, problems in by_field.items():
        for problem in problems:
            form.add_error(name if name in form.fields else None, problem)


def form_page(
    request: HttpRequest,
    title: str,
    form: F,
    act: Callable[[F], Model | str | HttpResponse],
    *,
    submit: str = "Save",
    done: str = "Saved.",
    template: str = "pages/form.html",
    **context: Any,
) -> HttpResponse:
    """Show a form; once it is valid, `act` calls the use case and returns a record, address or response to go to."""
    if form.is_bound and form.is_valid():
        try:
            outcome = act(form)
        except ValidationError as error:
            add_refusal(form, error)
        else:
            if isinstance(outcome, HttpResponse):
                return outcome
            messages.success(request, done)
            if request.GET.get("next") == "overview":
                return redirect("overview")
            return redirect(outcome)  # type: ignore[arg-type]
    return render(request, template, {"title": title, "form": form, "submit": submit, **context})
