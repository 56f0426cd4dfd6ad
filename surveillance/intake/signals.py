from django.dispatch import Signal

# Sent with `procedure`, inside the transaction, after its facts, its video or its deployment changed. Previews send
# it too and then roll back, so a receiver touches nothing but the database, except through `on_commit`.
procedure_changed = Signal()
