"""Who may open which address (rules), and which rows they then see (scopes). Both default to nothing."""
