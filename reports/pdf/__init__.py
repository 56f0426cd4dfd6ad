"""A snapshot, laid out as a PDF. Needs no Django."""
