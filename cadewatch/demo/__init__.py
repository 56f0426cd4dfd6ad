"""A demonstration on invented devices, in a home of its own."""
