"""Where a request came from."""

import re
from ipaddress import IPv6Address, ip_address, ip_network

from django.http import HttpRequest
from rest_framework.throttling import BaseThrottle

_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")  # as some proxies write it


def client_address(request: HttpRequest) -> str | None:
    """Behind proxies, what the outermost of ours saw. Whatever the client itself put in X-Forwarded-For is ignored."""
    text = BaseThrottle().get_ident(request) or ""
    if found := _WITH_PORT.fullmatch(text):
        text = found[1] or found[2]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address)


def network_of(address: str | None) -> str:
    """The network that counts as one client: for IPv6, a subscriber's whole /64."""
    return str(ip_network((address, 64), strict=False)) if address and ":" in address else address or ""
