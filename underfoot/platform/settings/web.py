"""The pages and the API, and who may reach them."""

import os

from underfoot.languages import catalogues
from underfoot.platform import folders
from underfoot.platform.settings import base_maps, variables

SECRET_KEY = os.environ.get("UNDERFOOT_SECRET_KEY") or folders.secret_key(folders.data_dir())
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *variables.listed("UNDERFOOT_ALLOWED_HOSTS")]

_https = variables.is_on("UNDERFOOT_HTTPS")  # behind a proxy that ends TLS
_proxies = variables.count("UNDERFOOT_PROXIES", int(_https))  # each of which appends to X-Forwarded-For
if _https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]  # A health check does not pass through the proxy.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # Only a domain's owner may put it on the browsers' preload list.

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.contrib.gis",
    "django.contrib.postgres",
    "rest_framework",
    "rest_framework_gis",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "leaflet",
    "underfoot.inspections",
    "underfoot.frontend",
    "underfoot.platform.database.Sessions",
]
MIDDLEWARE = [
    "underfoot.platform.logs.RequestLog",
    "csp.middleware.CSPMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "underfoot.frontend.refusals.Refusals",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "underfoot.inspections.accounts.audit.middleware",
    "underfoot.inspections.accounts.language.middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "underfoot.platform.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

LANGUAGE_CODE, LANGUAGES = catalogues.ENGLISH, list(catalogues.NAMES.items())
LANGUAGE_COOKIE_AGE, LANGUAGE_COOKIE_SAMESITE = 365 * 24 * 3600, "Lax"
LANGUAGE_COOKIE_HTTPONLY, LANGUAGE_COOKIE_SECURE = True, _https
FORMAT_MODULE_PATH = "underfoot.languages"

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
AUTHENTICATION_BACKENDS = ["underfoot.inspections.accounts.language.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]

STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True  # straight from the packages, with no collectstatic step
BASE_MAPS = base_maps.configured()
_tile_hosts = sorted({one.host for one in BASE_MAPS} - {""})
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "connect-src", "form-action")},
        "img-src": ["'self'", "data:", *_tile_hosts],  # Leaflet and the API's browser have icons in data: addresses.
    }
}
METRICS_TOKEN = os.environ.get("UNDERFOOT_METRICS_TOKEN", "").strip()
SOURCE_URL = os.environ.get("UNDERFOOT_SOURCE_URL", "")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "underfoot.inspections.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "underfoot.inspections.api.parsing.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "underfoot.inspections.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "NUM_PROXIES": _proxies,
    "EXCEPTION_HANDLER": "underfoot.inspections.api.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Underfoot",
    "DESCRIPTION": "Infrastructure inspection from ground-penetrating radar and drone photos.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        f"{name.replace('.', '')}Enum": f"underfoot.inspections.models.{name}"
        for name in ("State", "Asset.Kind", "Review.Kind", "Span.Kind", "UtilityRun.Type", "Status")
    }
    | {
        "FormatEnum": "underfoot.inspections.models.Report.Format",
        "LayerCorrectionKindEnum": "underfoot.inspections.models.LayerCorrection.Kind",
        "WebhookFormatEnum": "underfoot.inspections.models.alerts.Webhook.Format",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}
