"""For a GIS that can send a name and a password, but no header of its own."""

from typing import Any

from drf_spectacular.authentication import BasicScheme
from rest_framework.authentication import BasicAuthentication

from underfoot.inspections.api.authentication import TokenAuthentication


class TokenAsPassword(BasicAuthentication):
    """The name is ignored. An account's own password is not accepted."""

    www_authenticate_realm = "Underfoot: any name, with a token as the password"

    def authenticate_credentials(self, userid: str, password: str, request: Any = None) -> Any:
        return TokenAuthentication().authenticate_credentials(password)


class TokenAsPasswordScheme(BasicScheme):
    """Describes it in OpenAPI."""

    target_class = f"{__name__}.TokenAsPassword"
    name = "tokenAsPassword"
