"""The home: the one folder that holds an installation's state, and starting Django on it."""

import os
from pathlib import Path

SETTINGS_MODULE = "cadewatch.settings"
OUR_VARIABLES = ("CADEWATCH_", "CELERY_", "DATABASE_URL", "EMAIL_URL")


class NoInstallation(Exception):
    pass


def find_home() -> Path:
    return Path(os.environ.get("CADEWATCH_HOME") or "~/.cadewatch").expanduser().resolve()


def require_installation() -> None:
    """Django would make an empty one at a mistyped path, and that would pass any check."""
    if not (find_home() / "keys").is_dir() and not os.environ.get("CADEWATCH_STORAGE"):
        raise NoInstallation(f"{find_home()}: no installation is there; set CADEWATCH_HOME")


def isolate(home: Path) -> None:
    """Point this process and its children at `home` alone, whatever installation the environment names."""
    for name in list(os.environ):
        if name.startswith(OUR_VARIABLES):
            del os.environ[name]
    os.environ["CADEWATCH_HOME"] = str(home.resolve())


def start_django(*, migrate: bool = False) -> None:
    import django
    from django.core.management import call_command

    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    django.setup()
    if migrate:
        call_command("migrate", interactive=False, verbosity=0)
