"""Django's admin for the registry. It calls the same use cases as the pages, so it is as strict and as audited."""

from collections.abc import Callable
from copy import copy
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver

from audit import trail
from surveillance.access.rules import ADMINISTRATORS, only
from surveillance.pages.forms import add_refusal, choosable
from surveillance.pages.previews import rehearse
from surveillance.registry.deployments import deploy
from surveillance.registry.kinds import KINDS
from surveillance.registry.models import Deployment, Record
from surveillance.registry.records import delete_record, save_record, used_by

RULE = only(ADMINISTRATORS, all_sites=True)


class RegistrySite(admin.AdminSite):
    site_header = site_title = "cadewatch"
    final_catch_all_view = False

    def has_permission(self, request: HttpRequest) -> bool:
        return RULE.permits(request.user)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return RULE.over(super().get_urls())

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("account_login")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_change_password")


class AuditedAdmin(admin.ModelAdmin[Any]):
    actions = None

    def write(self, record: Any, reason: str) -> None:
        save_record(record, reason)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(request, obj, change, form=_rehearsing_form(self.write), **options)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        choices = choosable(db_field.related_model.objects.all(), request.user)
        return super().formfield_for_foreignkey(db_field, request, queryset=choices, **options)

    def save_model(self, request: HttpRequest, record: Any, form: Any, change: bool) -> None:
        self.write(record, form.cleaned_data["reason"])

    def changeform_view(self, *args: Any, **options: Any) -> HttpResponse:
        with trail.transaction():
            return super().changeform_view(*args, **options)

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return RULE.permits(request.user)

    has_view_permission = has_add_permission = has_change_permission = has_module_permission


def _rehearsing_form(write: Callable[[Any, str], None]) -> type[forms.ModelForm[Any]]:
    """The admin cannot show a refusal that comes while saving, so the form tries the use case first."""

    class RehearsingForm(forms.ModelForm[Any]):
        reason = forms.CharField(required=False, max_length=1000)

        def full_clean(self) -> None:
            super().full_clean()
            if self.is_bound and not self.errors:
                try:
                    rehearse(lambda: write(copy(self.instance), self.cleaned_data["reason"]))
                except ValidationError as error:
                    add_refusal(self, error)

    return RehearsingForm


class RecordAdmin(AuditedAdmin):
    list_filter = ["retired"]

    def has_delete_permission(self, request: HttpRequest, record: Record | None = None) -> bool:
        return RULE.permits(request.user) and not (record and used_by(record))

    def delete_model(self, request: HttpRequest, record: Record) -> None:
        delete_record(record)


class DeploymentAdmin(AuditedAdmin):
    """Adds deployments. Correcting one needs its preview, so that leads to the page that has it."""

    list_display = ["unit", "version", "room", "mode", "started_at", "ended_at"]
    list_select_related = Deployment.named_by

    def write(self, new: Deployment, reason: str) -> None:
        values = {field.name: getattr(new, field.name) for field in Deployment._meta.fields if field.name != "id"}
        new.pk = deploy(**values, reason=reason).deployments[0].pk

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **options: Any) -> HttpResponse:
        deployment = self.get_object(request, object_id)
        return redirect("registry:correct", deployment.pk) if deployment else redirect("registry:deployment-list")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


admin_site = RegistrySite()
admin_site.register(Deployment, DeploymentAdmin)
for kind in KINDS.values():
    shown = [kind.key, *filter(None, [kind.parent]), *kind.listed, "retired"]
    admin_site.register(
        kind.model,
        RecordAdmin,
        fields=[*kind.fields, "retired", "reason"],
        list_display=shown,
        search_fields=[kind.key],
    )
