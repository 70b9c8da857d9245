"""E-mail, and the address that its links lead to. With no mail server named, nothing is sent."""

import os
from urllib.parse import urlsplit

from underfoot.errors import InputError
from underfoot.platform.settings import variables

# Links in messages never come from a request's Host header, which its sender chooses.
PUBLIC_URL = os.environ.get("UNDERFOOT_PUBLIC_URL", "").strip().rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and not (_public.scheme in ("http", "https") and _public.hostname and not _public.path):
    raise InputError(f"UNDERFOOT_PUBLIC_URL is {PUBLIC_URL!r}; it must be like https://underfoot.example.org.")

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_security = variables.chosen("UNDERFOOT_SMTP_SECURITY", "starttls", *_PORTS)
EMAIL_HOST = os.environ.get("UNDERFOOT_SMTP_HOST", "").strip()
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if EMAIL_HOST else 'dummy'}.EmailBackend"
EMAIL_PORT = variables.count("UNDERFOOT_SMTP_PORT", _PORTS[_security])
EMAIL_USE_TLS, EMAIL_USE_SSL = _security == "starttls", _security == "tls"
EMAIL_HOST_USER = os.environ.get("UNDERFOOT_SMTP_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("UNDERFOOT_SMTP_PASSWORD", "")
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = os.environ.get("UNDERFOOT_MAIL_FROM", "").strip()
if EMAIL_HOST:
    variables.require("UNDERFOOT_SMTP_HOST", "UNDERFOOT_MAIL_FROM", "UNDERFOOT_PUBLIC_URL")
