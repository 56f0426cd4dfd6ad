from django.dispatch import Signal

# Sent with `procedures`, inside the transaction, after their counts, quality, standing, time or deployment may have
# changed. Previews send it too and then roll back, so a receiver touches only the database, or uses `on_commit`.
counts_changed = Signal()
