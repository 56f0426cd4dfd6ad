"""Blinded review of samples: why the device fires, and how well the instrument reads it."""
