"""Asking for the password again, on a page and through the API."""

from typing import Any

from django import forms
from django.db.models import Model
from django.http import HttpRequest
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from audit.models import Signature
from audit.signatures import Signer, identify, signatures_of
from surveillance.access.rules import signed_in

LEGAL_EFFECT = "Your electronic signature. Your name, the time and its meaning are kept with the record."


class SigningForm(forms.Form):
    """Add your own fields; the password comes last. In `form_page`'s `act`, pass `form.signer(request)` on."""

    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
        help_text=LEGAL_EFFECT,
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["password"] = self.fields.pop("password")

    def signer(self, request: HttpRequest) -> Signer:
        return identify(signed_in(request), self.cleaned_data["password"])


class SigningSerializer(serializers.Serializer[Any]):
    """`Endpoint.validated` gives a `signer` in place of the password. A token alone signs nothing."""

    password = serializers.CharField(write_only=True, trim_whitespace=False, help_text=LEGAL_EFFECT)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        password = attrs.pop("password")
        return attrs | {"signer": identify(signed_in(self.context["request"]), password)}


class SignatureSerializer(serializers.ModelSerializer[Signature]):
    class Meta:
        model = Signature
        fields = ["name", "signed_at", "meaning", "content_sha256"]


@extend_schema_field(SignatureSerializer(many=True))
class Signatures(serializers.ReadOnlyField):
    """Those of a record. A query for each, so for details and not for lists."""

    def __init__(self) -> None:
        super().__init__(source="*")

    def to_representation(self, value: Model) -> Any:
        return SignatureSerializer(signatures_of(type(value), [value.pk]), many=True).data
