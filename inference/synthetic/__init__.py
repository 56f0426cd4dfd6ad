"""Draws tissue, monitors and alerts. Nothing here comes from a patient or a real device."""
