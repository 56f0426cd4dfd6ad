"""Active learning: picks frames to label, keeps labelled sets, and scores models on them. Needs no torch."""
