"""Procedures with polyps: what the device finds, beside what it raises falsely."""
