"""Streams of procedures held against their baselines, and the alerts that they raise."""
