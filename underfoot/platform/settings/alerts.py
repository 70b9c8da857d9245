"""When the digest is sent, and which addresses that are not public a webhook may reach."""

from ipaddress import ip_network

from underfoot.errors import InputError
from underfoot.platform.settings import variables

DIGEST_HOUR = variables.count("UNDERFOOT_DIGEST_HOUR", 7)
if DIGEST_HOUR > 23:
    raise InputError(f"UNDERFOOT_DIGEST_HOUR is {DIGEST_HOUR}; it must be from 0 to 23.")

try:
    WEBHOOK_NETWORKS = [str(ip_network(text)) for text in variables.listed("UNDERFOOT_WEBHOOK_NETWORKS")]
except ValueError as error:
    raise InputError(f"UNDERFOOT_WEBHOOK_NETWORKS lists addresses, or networks like 10.1.2.0/24: {error}.") from None

PASSWORD_RESET_TIMEOUT = 3600
