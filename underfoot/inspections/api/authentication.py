"""`Authorization: Token KEY`."""

from typing import Any

from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from underfoot.inspections.accounts.access import token_of
from underfoot.inspections.models import Token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Token] | None:
        found = super().authenticate(request)
        if found and found[1].is_read_only and request.method not in SAFE_METHODS:
            raise PermissionDenied("This token can only read.")
        return found

    def authenticate_credentials(self, key: str) -> tuple[Any, Token]:
        if token := token_of(key):
            return token.user, token
        raise AuthenticationFailed("The token is not valid.")
