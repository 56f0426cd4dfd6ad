"""The pieces that every page and API view is made of."""
