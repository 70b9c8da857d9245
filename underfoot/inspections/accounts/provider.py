"""The exchange with the OpenID Connect provider: the code flow, with PKCE. Authlib checks the ID token."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from underfoot.errors import InputError

TIMEOUT_S = 15

log = logging.getLogger(__name__)


@cache
def _client(issuer: str, client_id: str, client_secret: str) -> Any:
    from authlib.integrations.django_client import OAuth  # Only a server with single sign-on needs its memory.

    return OAuth().register(
        "provider",
        issuer=issuer,
        client_id=client_id,
        client_secret=client_secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(settings.OIDC_SCOPES),
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_S,
        },
    )


@contextmanager
def _asking() -> Iterator[Any]:
    from authlib.common.errors import AuthlibBaseError

    try:
        yield _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)
    except OSError as error:
        log.warning("The sign-on provider cannot be reached: %s", error)
        raise InputError("{} does not answer. Try again later.", settings.OIDC_NAME) from error
    except AuthlibBaseError as error:
        log.warning("A single sign-on was refused: %s", error)
        raise InputError("Signing in with {} did not succeed. Try again.", settings.OIDC_NAME) from error


def send_there(request: HttpRequest, back_to: str) -> HttpResponse:
    with _asking() as client:
        return client.authorize_redirect(request, settings.PUBLIC_URL + back_to)


def claims_of(request: HttpRequest) -> dict[str, Any]:
    """What the provider says of the person whom it has just sent back."""
    with _asking() as client:
        token = client.authorize_access_token(request)
        if "id_token" not in token:
            raise InputError("{} did not say who you are. It must support OpenID Connect.", settings.OIDC_NAME)
        claims = dict(token["userinfo"])
        is_whole = {settings.OIDC_GROUPS_CLAIM, "email"} <= claims.keys()
        if is_whole or "userinfo_endpoint" not in client.server_metadata:
            return claims
        return dict(client.userinfo(token=token)) | claims
