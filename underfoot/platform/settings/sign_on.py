"""Single sign-on by OpenID Connect. With no issuer named, there are only passwords."""

import os
from urllib.parse import urlsplit

from underfoot.errors import InputError
from underfoot.platform.settings import variables

OIDC_ISSUER = os.environ.get("UNDERFOOT_OIDC_ISSUER", "").strip()
OIDC_CLIENT_ID = os.environ.get("UNDERFOOT_OIDC_CLIENT_ID", "").strip()
OIDC_CLIENT_SECRET = os.environ.get("UNDERFOOT_OIDC_CLIENT_SECRET", "").strip()
OIDC_NAME = os.environ.get("UNDERFOOT_OIDC_NAME") or urlsplit(OIDC_ISSUER).hostname or ""
OIDC_SCOPES = ["openid", "profile", "email", *variables.listed("UNDERFOOT_OIDC_SCOPES")]
OIDC_GROUPS_CLAIM = os.environ.get("UNDERFOOT_OIDC_GROUPS_CLAIM") or "groups"
OIDC_USER_GROUP = os.environ.get("UNDERFOOT_OIDC_USER_GROUP", "").strip()
OIDC_ADMIN_GROUP = os.environ.get("UNDERFOOT_OIDC_ADMIN_GROUP", "").strip()

if OIDC_ISSUER:
    # Who may sign in has no default, because some providers give an account to anyone.
    _needed = ("OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "OIDC_USER_GROUP", "PUBLIC_URL")
    variables.require("UNDERFOOT_OIDC_ISSUER", *(f"UNDERFOOT_{name}" for name in _needed))
    _issuer = urlsplit(OIDC_ISSUER)
    if _issuer.scheme != "https" and _issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise InputError(f"UNDERFOOT_OIDC_ISSUER is {OIDC_ISSUER!r}; it must begin with https://.")
