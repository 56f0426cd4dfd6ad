"""Settings, all from the environment. docs/operations.md lists the variables."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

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
KEYS_DIR = HOME / "keys"
CHECKPOINTS_DIR = Path(env.str("CADEWATCH_CHECKPOINTS", str(HOME / "checkpoints")))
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
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "surveillance.pages.middleware.private_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "audit.middleware.name_the_actor",
    # Before the CSRF check, which reads the body: a stranger's upload is refused unread.
    "surveillance.access.middleware.AccessMiddleware",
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
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Sign-in rate limits count here, so every web process must see the same cache.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

# Files. None has an address of its own: a view hands each one out, under its access rule.

MEDIA_ROOT = HOME / "files"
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
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_ROUTES = {"surveillance.intake.*": {"queue": "intake"}, "*.analyze_waiting": {"queue": "analyses"}}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"
CELERY_BEAT_SCHEDULE = {
    "scan sources": {"task": "surveillance.intake.tasks.scan_due_sources", "schedule": 15},
    "sweep analyses": {"task": "surveillance.analyses.tasks.sweep", "schedule": 60},
    "purge videos": {"task": "surveillance.intake.tasks.purge_videos", "schedule": 3600},
    "send waiting mail": {"task": "surveillance.outbox.tasks.send_waiting_mail", "schedule": 60},
    "keep an audit checkpoint": {"task": "audit.tasks.keep_checkpoint", "schedule": 3600},
    "tidy up": {"task": "cadewatch.celery.tidy_up", "schedule": 3600},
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
    "ENUM_NAME_OVERRIDES": {},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Django's warnings about refused requests quote the address, which can hold a sign-in link's secret.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
