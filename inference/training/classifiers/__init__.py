"""The papers' classifiers, trained on a site's own labelled frames through one path."""
