import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, connection
from django.db.transaction import atomic

from audit import signatures, trail
from audit.models import Entry, Signature
from tests.conftest import PASSWORD, drop_triggers


def test_a_signature_keeps_the_name_of_its_time(make_user, registry):
    user = make_user("officer", name="Nguyễn Test")
    signatures.sign(signatures.identify(user, PASSWORD), registry.site, "Approved", {"a": 1, "b": 2})
    user.name = "Another Name"
    trail.save(user)
    (signature,) = signatures.signatures_of(type(registry.site), [registry.site.pk])
    assert (signature.name, signature.meaning) == ("Nguyễn Test", "Approved")
    assert signature.content_sha256 == signatures.digest({"b": 2, "a": 1}) != signatures.digest({"a": 1, "b": 3})
    assert trail.history(registry.site).first().action == "signed"


def test_wrong_passwords_are_recorded_and_then_lock_signing(make_user):
    user = make_user("officer")
    for _ in range(signatures.MOST_WRONG_PASSWORDS):
        with pytest.raises(ValidationError, match="not your password"):
            signatures.identify(user, "a guess")
    assert Entry.objects.filter(action=signatures.REFUSED).count() == signatures.MOST_WRONG_PASSWORDS
    with pytest.raises(ValidationError, match="Too many"):
        signatures.identify(user, PASSWORD)
    assert signatures.identify(make_user("officer"), PASSWORD)


def test_a_person_with_no_password_is_told_to_set_one(make_user):
    user = make_user("officer")
    user.set_unusable_password()
    with pytest.raises(ValidationError, match="Set one"):
        signatures.identify(user, "")


def test_a_signature_cannot_be_moved_unseen(make_user, registry, audit_problems):
    signatures.sign(signatures.identify(make_user("officer"), PASSWORD), registry.site, "Approved", b"content")
    assert audit_problems() == []
    with pytest.raises(DatabaseError), atomic():
        Signature.objects.update(subject_id="999")
    connection.check_constraints()
    drop_triggers()
    Signature.objects.update(subject_id="999")
    assert any("no longer matches" in problem and "subject_id" in problem for problem in audit_problems())
