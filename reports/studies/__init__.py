"""The sealed PDF of a validation study."""
