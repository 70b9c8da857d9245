"""Which addresses a webhook may reach: public ones, and those that the administrator lists."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

_GLOBAL_IPV6, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Not public, though some releases of Python say that they are: protocol assignments, and Azure's host services.
_INTERNAL = [ip_network(text) for text in ("192.0.0.0/24", "168.63.129.16", "2001::/23", "2002::/16")]
_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")


def is_allowed(text: str, listed: Sequence[str]) -> bool:
    """Of an IP address. A name is never allowed: only what it resolves to can be judged."""
    try:
        address = _unwrapped(ip_address(text))
    except ValueError:
        return False
    if any(address in ip_network(network) for network in listed):
        return True
    if address.is_multicast or any(address in network for network in _INTERNAL):
        return False
    return address.is_global and (address.version == 4 or address in _GLOBAL_IPV6)


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


class Guard:
    """An audit hook (PEP 578) that applies the rule to every socket of its process, whichever library opens it.

    It sees the very address to which the socket is about to connect. There is no earlier look-up of the name, whose
    answer could differ from the one that is used.
    """

    def __init__(self, listed: Sequence[str]) -> None:
        self.listed, self.has_refused, self.has_allowed = listed, False, False

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _SENDING or (address := arguments[1]) is None:
            return
        if not (isinstance(address, tuple) and isinstance(address[0], str) and is_allowed(address[0], self.listed)):
            self.has_refused = True
            raise PermissionError("The address is not public, and not listed.")
        self.has_allowed = True
