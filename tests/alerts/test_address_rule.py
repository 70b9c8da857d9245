"""The rule's decisions alone. Nothing here opens a socket."""

from ipaddress import IPv4Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from underfoot.inspections.alerts.address_rule import Guard, is_allowed

PUBLIC = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
NOT_PUBLIC = [
    "127.0.0.1",
    "127.9.9.9",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "100.64.0.1",
    "169.254.169.254",
    "168.63.129.16",
    "192.0.0.192",
    "198.18.0.1",
    "224.0.0.1",
    "240.0.0.1",
    "255.255.255.255",
    "::1",
    "::",
    "fe80::1%eth0",
    "fec0::1",
    "fd00:ec2::254",
    "ff0e::1",
    "::10.1.2.3",
    "64:ff9b:1::1",
    "2002:a01:203::",
    "2001::1",
    "localhost",
    "example.org",
    "2130706433",
    "0x7f.1",
    "127.1",
]


def test_only_public_addresses_are_allowed_by_default():
    assert [text for text in [*PUBLIC, *NOT_PUBLIC, ""] if is_allowed(text, [])] == PUBLIC


def test_the_administrators_list_adds_just_what_it_names():
    assert [text for text in NOT_PUBLIC if is_allowed(text, ["10.1.2.0/24", "::1"])] == ["10.1.2.3", "::1"]


@given(st.integers(0, 2**32 - 1).map(IPv4Address))
def test_an_address_in_ipv6_clothing_is_judged_as_itself(address):
    assert len({is_allowed(f"{prefix}{address}", []) for prefix in ("", "::ffff:", "64:ff9b::")}) == 1


@pytest.mark.parametrize("event", ["socket.connect", "socket.sendto"])
def test_each_connection_is_judged_anew_so_a_name_gains_nothing_by_first_resolving_to_a_public_address(event):
    guard = Guard([])
    guard(event, (None, (PUBLIC[0], 443)))
    assert not guard.has_refused
    for address in [("10.1.2.3", 443), ("::1", 443, 0, 0), ("example.org", 443), "/run/a.sock"]:
        with pytest.raises(PermissionError):
            guard(event, (None, address))
