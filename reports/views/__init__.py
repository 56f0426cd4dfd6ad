"""Pages. Each calls a use case and holds no rules of its own."""
