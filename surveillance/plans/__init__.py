"""Signed surveillance plans and baselines."""
