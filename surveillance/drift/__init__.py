"""Whether a device's false positives have changed."""
