"""Statistics for validation studies. Cases of one patient are never taken as independent. Intervals are 95%."""
