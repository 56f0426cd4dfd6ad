"""Image quality of procedures."""
