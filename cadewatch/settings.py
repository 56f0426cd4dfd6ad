"""Settings, all from the environment. docs/operations.md lists the variables."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from audit.buckets import SCHEME, Place, S3Path, S3Server
from audit.keys import read_or_create
from cadewatch.demo.home import is_demo
from cadewatch.home import find_home

django_stubs_ext.monkeypatch()
env = environ.Env()

# The home

HOME = find_home()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
for _folder in ("keys", "files", "tmp"):
    (HOME / _folder).mkdir(mode=0o700, exist_ok=True)
SYNTHETIC = is_demo(HOME)

# What is kept outside the database: files, keys and checkpoints. They are in the home, or else in a bucket.

S3_SERVER = None
if _s3_url := env.str("CADEWATCH_S3_URL", ""):
    _s3_keys = env.str("CADEWATCH_S3_ACCESS_KEY", ""), env.str("CADEWATCH_S3_SECRET_KEY", "")
    if not all(_s3_keys) or not _s3_url.startswith(("http://", "https://")):
        raise ImproperlyConfigured(
            "CADEWATCH_S3_URL must be an http or https address, "
            "and needs CADEWATCH_S3_ACCESS_KEY and CADEWATCH_S3_SECRET_KEY"
        )
    S3_SERVER = S3Server(_s3_url, env.str("CADEWATCH_S3_REGION", "") or "us-east-1", *_s3_keys)


def _place(address: str) -> Place:
    if not address.startswith(SCHEME):
        return Path(address)
    if S3_SERVER is None:
        raise ImproperlyConfigured(f"{address} needs CADEWATCH_S3_URL, the address of the S3 server")
    return S3Path.at(S3_SERVER, address)


_storage: Place = HOME
if _bucket := env.str("CADEWATCH_STORAGE", ""):
    if not _bucket.startswith(SCHEME):
        raise ImproperlyConfigured("CADEWATCH_STORAGE must name a bucket, such as s3://cadewatch")
    if (HOME / "keys" / "audit.key").exists():
        raise ImproperlyConfigured(
            f"{HOME} holds keys and files of its own. To move them to {_bucket}, back up without "
            "CADEWATCH_STORAGE, then restore with it into a new home"
        )
    _storage = _place(_bucket)
KEYS_DIR: Place = _storage / "keys"
CHECKPOINTS_DIR: Place = _place(env.str("CADEWATCH_CHECKPOINTS", "") or str(_storage / "checkpoints"))
SECRET_KEY = read_or_create(KEYS_DIR / "secret.key", lambda: secrets.token_urlsafe(64).encode()).decode()

# The address. An https one turns on everything that production needs.

PUBLIC_URL = env.str("CADEWATCH_URL", "http://127.0.0.1:8000").rstrip("/")
_address = urlsplit(PUBLIC_URL)
if _address.scheme not in ("http", "https") or not _address.hostname or _address.path:
    raise ImproperlyConfigured("CADEWATCH_URL must be an address with no path, such as https://cadewatch.example.org")
_https = _address.scheme == "https"
DEBUG = False
ALLOWED_HOSTS = [_address.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("CADEWATCH_PROXIES", 1 if _https else 0)

# Applications

INSTALLED_APPS = [
    "cadewatch",
    "surveillance.history",
    "surveillance.analyses",
    "surveillance.intake",
    "surveillance.registry",
    "surveillance.accounts",
    "surveillance.outbox",
    "surveillance.pages",
    "surveillance.instruments",
    "surveillance.quality",
    "surveillance.lesions",
    "surveillance.review",
    "surveillance.plans",
    "surveillance.drift",
    "surveillance.monitoring",
    "surveillance.studies",
    "reports",  # After intake, whose moving of procedures it reports on.
    "audit",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_celery_beat",
    "django_filters",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "cadewatch.health.answer_probes",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "cadewatch.logs.log_requests",
    "surveillance.pages.middleware.private_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "audit.middleware.name_the_actor",
    # Before the CSRF check, which reads the body: a stranger's upload is refused unread.
    "surveillance.access.middleware.AccessMiddleware",
    "cadewatch.limits.LimitsMiddleware",
    "surveillance.accounts.middleware.note_activity",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "cadewatch.urls"
WSGI_APPLICATION = "cadewatch.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).parent.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["surveillance.pages.tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "cadewatch.demo.banner.synthetic",
            ],
        },
    }
]
FORM_RENDERER = "surveillance.pages.forms.Renderer"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"
USE_TZ = True

# Database

DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(env.str("DATABASE_URL", ""))
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(HOME / "cadewatch.sqlite3")}
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A transaction takes the write lock as it begins, so writers queue instead of failing halfway.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL",
    }
    # SQLite gives its journals the permissions of this file.
    Path(DATABASES["default"]["NAME"]).touch(mode=0o600)
else:
    DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Sign-in rate limits count here, so every web process must see the same cache.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "requests": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 10_000}},
}
REQUESTS_PER_MINUTE = env.int("CADEWATCH_REQUESTS_PER_MINUTE", 1200)

# Files. None has an address of its own: a view hands each one out, under its access rule.

MEDIA_ROOT = HOME / "files"
FILES_BUCKET: S3Path | None = _storage / "files" if isinstance(_storage, S3Path) else None
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "cadewatch.storage.BucketStorage", "OPTIONS": {"folder": FILES_BUCKET}}
    if FILES_BUCKET
    else {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
SOURCE_FOLDERS: list[str] = [one.strip() for one in env.list("CADEWATCH_SOURCES", default=[]) if one.strip()] or ["/"]
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
MAX_UPLOAD_GB = env.float("CADEWATCH_MAX_UPLOAD_GB", 64)
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# Sign-in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
    {
        "NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["name", "email"]},
    },
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "overview"
SESSION_COOKIE_AGE = env.int("CADEWATCH_IDLE_MINUTES", 30) * 60
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
ACCOUNT_ADAPTER = "surveillance.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[cadewatch] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_FORMS = {"login": "surveillance.accounts.forms.SignInForm"}
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "cadewatch"
SOCIALACCOUNT_ADAPTER = "surveillance.accounts.adapters.ProviderAdapter"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if _issuer := env.str("CADEWATCH_OIDC_ISSUER", ""):
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "APPS": [
            {
                "provider_id": "sso",
                "name": env.str("CADEWATCH_OIDC_NAME", "your organisation"),
                "client_id": env.str("CADEWATCH_OIDC_CLIENT_ID"),
                "secret": env.str("CADEWATCH_OIDC_SECRET"),
                "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
            }
        ]
    }

# Mail. With no server named, messages wait in the outbox.

MAIL_CONFIGURED = bool(env.str("EMAIL_URL", ""))
if MAIL_CONFIGURED:
    vars().update(env.email_url("EMAIL_URL"))
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.str("CADEWATCH_MAIL_FROM", "cadewatch@localhost")

# Webhooks go only to these addresses, and to paths beneath them.

WEBHOOK_ADDRESSES: list[str] = env.str("CADEWATCH_WEBHOOKS", "").replace(",", " ").split()

# The RFC 3161 service that timestamps seals, if any.

TIMESTAMP_URL = env.str("CADEWATCH_TIMESTAMP_URL", "")

# Work

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
if CELERY_BROKER_URL.startswith("redis"):
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 5, "socket_timeout": 10}
# A message is only a hint, so no page waits for a broker that is down.
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0}
CELERY_TASK_DEFAULT_QUEUE = "default"
_long_tasks = ("*.analyze_waiting", "*.cut_ahead", "*.draft_scheduled", "*.make_exports")
CELERY_TASK_ROUTES = {"surveillance.intake.*": {"queue": "intake"}} | {
    pattern: {"queue": "analyses"} for pattern in _long_tasks
}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"
_every_s = {
    "scan sources": ("surveillance.intake.tasks.scan_due_sources", 15),
    "sweep analyses": ("surveillance.analyses.tasks.sweep", 60),
    "purge videos": ("surveillance.intake.tasks.purge_videos", 3600),
    "send waiting mail": ("surveillance.outbox.tasks.send_waiting_mail", 60),
    "send waiting webhooks": ("surveillance.outbox.tasks.send_waiting_calls", 60),
    "sweep upgrades": ("surveillance.drift.tasks.sweep", 60),
    "sweep monitors": ("surveillance.monitoring.tasks.sweep", 60),
    "sweep instruments": ("surveillance.instruments.tasks.sweep", 60),
    "sweep reports": ("reports.tasks.sweep", 60),
    "keep an audit checkpoint": ("audit.tasks.keep_checkpoint", 3600),
    "tidy up": ("cadewatch.celery.tidy_up", 3600),
    "heartbeat": ("cadewatch.celery.heartbeat", 60),
}
# Messages expire, so that a worker that was away does not come back to thousands of the same.
CELERY_BEAT_SCHEDULE = {
    name: {"task": task, "schedule": seconds, "options": {"expire_seconds": max(seconds, 600)}}
    for name, (task, seconds) in _every_s.items()
}

# API

FILTERS_EMPTY_CHOICE_LABEL = "All"
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "surveillance.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["surveillance.access.permissions.FollowsRule"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": [
        "surveillance.pages.api_defaults.FilterBackend",
        "rest_framework.filters.SearchFilter",
    ],
    "DEFAULT_PAGINATION_CLASS": "surveillance.pages.api_defaults.Paging",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "surveillance.pages.api_defaults.explain_refusal",
    "NUM_PROXIES": ALLAUTH_TRUSTED_PROXY_COUNT,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "cadewatch API",
    "DESCRIPTION": "Post-market surveillance for AI polyp detectors in colonoscopy.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "docExpansion": "none"},
    "ENUM_NAME_OVERRIDES": {
        "VerdictEnum": "surveillance.drift.models.VERDICTS",
        "AlertKindEnum": "surveillance.monitoring.models.Kind",
        "AlertStateEnum": "surveillance.monitoring.models.AlertState",
        "StreamKindEnum": "surveillance.monitoring.models.StreamKind",
        "AlertOutcomeEnum": "surveillance.monitoring.models.Outcome",
        "ReportKindEnum": "reports.models.Kind",
        "DraftStateEnum": "reports.models.DraftState",
        "DisputeOutcomeEnum": "reports.models.Outcome",
        "ReviewKindEnum": "surveillance.review.choices.Kind",
        "LesionReportOutcomeEnum": "surveillance.review.models.Outcome",
    },
}

_json_logs = env.str("CADEWATCH_LOG", "") == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "cadewatch.logs.JsonLines" if _json_logs else "cadewatch.logs.TextLines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "cadewatch": {"level": "INFO" if _json_logs else "WARNING"},
        "django": {"handlers": [], "level": "ERROR"},
        "gunicorn.error": {"handlers": [], "propagate": True},
        # Its warnings quote the object's key.
        "urllib3": {"level": "ERROR"},
    },
}
