import pytest
from django.core.exceptions import ValidationError

from surveillance.registry.models import SoftwareVersion
from surveillance.registry.records import register
from surveillance.registry.udi import clean_udi_di, printed


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("09506000134352", "09506000134352"),
        ("9506000134352", "09506000134352"),
        (" (01) 0 9506000 13435 2 ", "09506000134352"),
        ("+A123BJC5D6E71G", "+A123BJC5D6E71G"),
        ("*+a123bjc5d6e71g* ", "+A123BJC5D6E71G"),
        # 41 + 10 + 1 + 2 + 3 + 23 + 1 = 81, which is 38 modulo 43: the space.
        ("+A123N1 ", "+A123N1 "),
        ("*+A123N1 *", "+A123N1 "),
        ("", ""),
    ],
)
def test_valid_identifiers(typed, stored):
    assert clean_udi_di(typed) == stored
    assert clean_udi_di(printed(stored).strip()) == stored


@pytest.mark.parametrize("typed", ["09506000134353", "+A123BJC5D6E71H", "+A123N1", "9.506E+12", "123", "+", "٠" * 14])
def test_invalid_identifiers(typed):
    with pytest.raises(ValidationError):
        clean_udi_di(typed)


def test_each_version_has_its_identifier_and_two_may_share_one(registry):
    identifiers = {"3.0": "09506000134352", "3.1": "09506000134352", "4.0": "+A123BJC5D6E71G"}
    for name, udi_di in identifiers.items():
        register(SoftwareVersion, product=registry.product, name=name, udi_di=udi_di)
    assert dict(SoftwareVersion.objects.exclude(udi_di="").values_list("name", "udi_di")) == identifiers
