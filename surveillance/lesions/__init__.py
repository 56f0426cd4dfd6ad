"""Whether a device still finds lesions: the other side of its false positives."""
