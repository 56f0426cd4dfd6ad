"""Reads alert boxes and other graphics out of pictures."""
