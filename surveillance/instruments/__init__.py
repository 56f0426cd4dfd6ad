"""Registering and activating the models that measure."""
