"""Shows image quality, and FPD by quality. The scores themselves are made and kept with the analyses."""
