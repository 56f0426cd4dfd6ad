"""An installation in one zip file: `manifest.json`, `tables/`, `files/`, `keys/` and `checkpoints/`."""

FORMAT = 1
MANIFEST = "manifest.json"


class BackupError(Exception):
    pass
