"""A project's webhooks, and posting to one. JSON is signed as the Standard Webhooks specification has it."""

import base64
import hmac
import json
import secrets
from collections.abc import Collection, Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections.accounts import audit
from underfoot.inspections.alerts import address_rule, sender, texts
from underfoot.inspections.models import Project
from underfoot.inspections.models.alerts import Delivery, Event, Webhook
from underfoot.inspections.presentation import rows
from underfoot.messages import Message, phrase

MOST_WEBHOOKS = 20  # of a project
LISTED_IN_CHAT = 5
_PREFIX = "whsec_"
_FAULTS = {
    "not_allowed": phrase("The address is not public. An administrator can allow it with UNDERFOOT_WEBHOOK_NETWORKS."),
    "timed_out": phrase("The receiver did not answer in time."),
    "unreachable": phrase("The receiver could not be reached."),
    "bad_certificate": phrase("The receiver's TLS certificate was not accepted."),
    "redirected": phrase("The receiver answered with a redirect ({}), which is never followed."),
    "http_error": phrase("The receiver answered with the status {}."),
    "chat_failed": phrase("The chat service could not be reached, or did not take the message."),
    "unknown_service": phrase("That is not the address of a chat service that Underfoot can send to."),
    "unknown_option": phrase("A chat address may not have the option “{}”."),
    "crashed": phrase("The message could not be posted. The receiver's answer may have been too large."),
}
# A zero-width space keeps a name from being read as a mention or a link.
_AS_PLAIN_TEXT = str.maketrans({sign: f"{sign}\u200b" for sign in "@<]"})


def create(project: Project, name: str, format: str, url: str, kinds: Collection[str]) -> Webhook:
    """Nothing is looked up or connected to here: the rule is applied to a name each time that it is used."""
    if not kinds:
        raise InputError("Choose at least one kind of event.")
    receiver = _receiver(format, url)
    secret = _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode() if format == Webhook.Format.JSON else ""
    muted = [kind for kind in Event.Kind.values if kind not in kinds]
    with transaction.atomic():
        if project.webhooks.count() >= MOST_WEBHOOKS:
            raise InputError("A project may have up to {} webhooks.", MOST_WEBHOOKS)
        made = project.webhooks.create(name=name, format=format, url=url, receiver=receiver, secret=secret, muted=muted)
        audit.record("webhook.created", made, receiver=receiver)
    return made


@transaction.atomic
def delete(webhook: Webhook) -> None:
    audit.record("webhook.deleted", webhook)
    webhook.delete()


def queue_test(webhook: Webhook) -> Delivery:
    test = {"purpose": Delivery.Purpose.TEST, "project": webhook.project}
    waiting = webhook.deliveries.filter(status=Delivery.Progress.WAITING, **test)
    return waiting.first() or webhook.deliveries.create(**test)


def _receiver(format: str, url: str) -> str:
    """What may be shown of an address that can be used."""
    scheme = host = ""
    with suppress(ValueError):
        scheme, host = (parts := urlsplit(url)).scheme, parts.hostname or ""
    if _is_address(host) and not address_rule.is_allowed(host, settings.WEBHOOK_NETWORKS):
        raise InputError(Message("not_allowed", _FAULTS["not_allowed"]))
    if format == Webhook.Format.CHAT:
        return str(_run("chat", url=url))
    if scheme not in ("http", "https") or not host or not url.isprintable() or " " in url:
        raise InputError("A webhook's address begins with https:// or http://, and has no spaces.")
    return host


def _is_address(host: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(host))
    return False


def _run(action: str, **given: Any) -> Any:
    outcome = sender.run(action, settings.WEBHOOK_NETWORKS, **given)
    if (code := outcome["code"]) != "ok":
        raise InputError(Message(code, _FAULTS[code], *([outcome["value"]] if "value" in outcome else [])))
    return outcome["value"]


def post(delivery: Delivery) -> bool:
    """Returns whether there was anything to send. An InputError says why it did not arrive."""
    webhook, is_test = delivery.webhook, delivery.purpose == Delivery.Purpose.TEST
    events = list(delivery.events.select_related("asset__project"))
    if not events and not is_test:
        return False
    if webhook.format == Webhook.Format.CHAT:
        title, body = texts.test(webhook.project) if is_test else texts.alert(events, LISTED_IN_CHAT)
        _run("chat", url=webhook.url, title=title.translate(_AS_PLAIN_TEXT), body=body.translate(_AS_PLAIN_TEXT))
    else:
        body = json.dumps(_payload(delivery, events))
        _run("post", url=webhook.url, body=body, headers=_headers(webhook.secret, str(delivery.key), body))
    return True


def _payload(delivery: Delivery, events: Sequence[Event]) -> dict[str, Any]:
    assets = {
        asset: {"id": asset.pk, "name": asset.name, "is_simulated": rows.is_simulated(asset)}
        for asset in {event.asset for event in events}
    }
    return {
        "type": delivery.purpose,
        "project": {"id": delivery.project_id, "name": delivery.project.name},
        "events": [
            {
                "id": event.pk,
                "kind": event.kind,
                "at": event.created_at.isoformat(),
                "asset": assets[event.asset],
                "url": texts.link(event) or None,
                "values": event.values,
            }
            for event in events
        ],
    }


def _headers(secret: str, key: str, body: str) -> dict[str, str]:
    now = str(int(timezone.now().timestamp()))
    signature = hmac.digest(base64.b64decode(secret.removeprefix(_PREFIX)), f"{key}.{now}.{body}".encode(), "sha256")
    return {
        "Content-Type": "application/json",
        "User-Agent": "Underfoot",
        "webhook-id": key,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
