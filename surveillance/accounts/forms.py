from typing import Any

from allauth.account.forms import LoginForm
from django import forms
from django.contrib.auth import password_validation

from surveillance.accounts.models import User


class SignInForm(LoginForm):  # type: ignore[misc]
    def nobody_can(self) -> bool:
        return not User.objects.exists()


class InvitationForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["name", "email", "role", "vendor", "sites"]
        widgets = {"sites": forms.CheckboxSelectMultiple}
        labels = {"sites": "Limit to these sites"}
        help_texts = {"sites": "Tick none for all sites.", "vendor": "For the vendor role only."}


class PersonForm(InvitationForm):
    reason = forms.CharField(required=False, max_length=1000)

    class Meta(InvitationForm.Meta):
        fields = ["name", "role", "vendor", "sites", "is_active"]


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=1000)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “Endoscopy reporting system”.")
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=1095, initial=365)


class FirstAdministratorForm(forms.Form):
    name = forms.CharField(label="Full name", max_length=200)
    email = forms.EmailField(max_length=254)
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}), help_text="At least 12 characters."
    )
    again = forms.CharField(
        label="Password again", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors:
            if values.pop("again") != values["password"]:
                raise forms.ValidationError({"again": "The two passwords differ."})
            password_validation.validate_password(values["password"], User(name=values["name"], email=values["email"]))
        return values
