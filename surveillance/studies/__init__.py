"""Validation studies of a device or of readers, from a table of cases."""
