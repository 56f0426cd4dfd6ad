"""The device identifier of a UDI, from GS1 (a GTIN) or HIBCC."""

import re

from django.core.exceptions import ValidationError
from stdnum import ean

HIBCC_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-. $/+%"
# Flag, labeller code, product number, unit of measure, check character.
HIBCC = re.compile(r"\+[A-Z][A-Z0-9]{3}[A-Z0-9]{1,18}[0-9].")


def clean_udi_di(text: str) -> str:
    """The identifier in its one stored spelling, or a ValidationError that says what is wrong."""
    if not text.strip():
        return ""
    if text.lstrip(" *").startswith("+"):
        return _clean_hibcc(text)
    digits = ean.compact(text.strip().removeprefix("(01)"))
    if not (digits.isascii() and digits.isdigit() and 8 <= len(digits) <= 14):
        raise ValidationError("A UDI-DI is a GS1 GTIN of up to 14 digits, or an HIBCC code that starts with +.")
    # A GTIN keeps its value under leading zeros, which spreadsheets drop.
    gtin = digits.zfill(14)
    if not ean.is_valid(gtin):
        raise ValidationError(f"The check digit of the GTIN {digits} does not match: one of its digits is wrong.")
    return gtin


def _clean_hibcc(text: str) -> str:
    # The check character can be a space, which labels make visible by printing the code between asterisks.
    typed = text.upper().lstrip(" *")
    for code in (typed.rstrip().removesuffix("*"), typed):
        if HIBCC.fullmatch(code) and code[-1] == HIBCC_CHARACTERS[sum(map(HIBCC_CHARACTERS.index, code[:-1])) % 43]:
            return code
    raise ValidationError(
        "This HIBCC code is incomplete, or its last character, the check character, does not match. "
        "If that character is a space, write the code between asterisks."
    )


def printed(udi_di: str) -> str:
    """A spelling that survives being trimmed."""
    return f"*{udi_di}*" if udi_di.endswith(" ") else udi_di
