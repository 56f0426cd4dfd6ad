"""The product's settings, on a throw-away home: tests never touch the installation that the environment names."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from cadewatch.home import isolate

_home = Path(tempfile.mkdtemp(prefix="cadewatch-tests-"))
atexit.register(shutil.rmtree, _home, ignore_errors=True)
isolate(_home)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from cadewatch.settings import *  # noqa: E402, F403
from cadewatch.settings import DATABASES  # noqa: E402

if not os.environ.pop("DATABASE_URL"):
    # A file, as in real use, so that threads and other processes can share it.
    DATABASES["default"]["TEST"] = {"NAME": str(_home / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_TASK_ALWAYS_EAGER = True
CELERY_TASK_EAGER_PROPAGATES = True
MAIL_CONFIGURED = True
REQUESTS_PER_MINUTE = 10**6
WHITENOISE_AUTOREFRESH = True
