from django.dispatch import Signal

# Each is sent inside the transaction, with `plan` or `baseline`.
plan_signed = Signal()
baseline_signed = Signal()
