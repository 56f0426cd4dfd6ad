"""What `inference` refuses."""

from pathlib import Path


class InputError(Exception):
    """A file that cannot be used. `cause` never holds the path, which can identify a patient."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"
