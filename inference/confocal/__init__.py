"""A trainable reader of confocal endomicroscopy, after iCLE. No weights are shipped, and no accuracy is claimed."""
