"""Statistics as pure functions. The procedure is the unit of every test. No Django."""
