"""From the records to what a report says: `subjects` gathers the evidence, and the other modules word it."""
