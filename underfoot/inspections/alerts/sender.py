"""A short-lived process that posts one message to a webhook or a chat service.

A process of its own can have the address rule on all its sockets, and a time limit that no receiver can stretch. It has
none of the server's secrets, and takes Apprise's memory away with it. Its task and its outcome are JSON.
"""

import json
import os
import resource
import signal
import subprocess
import sys
from typing import Any

from underfoot.inspections.alerts.address_rule import Guard

LIMIT_S = 30
MOST_BYTES = 1 << 29  # of memory, since Apprise reads whatever a receiver answers
# Apprise also knows services that run programs, or write to this machine's own logs and buses.
CHAT_SCHEMES = {
    *("slack", "workflow", "workflows", "gchat", "discord", "tgram", "telegram", "zulip", "mmost", "mmosts"),
    *("rocket", "rockets", "ntfy", "ntfys", "dingtalk", "feishu", "lark", "wecombot"),
}
# It has options too that read a file, follow redirects or skip the check of a certificate.
CHAT_OPTIONS = {
    *("to", "channel", "topic", "thread", "mode", "key", "token", "secret"),
    *("api-version", "sp", "sv", "sig", "pa"),  # of Microsoft Teams
}
_INHERITED = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "REQUESTS_CA_BUNDLE")  # and no proxy, which would evade the rule


def run(action: str, networks: list[str], **given: Any) -> dict[str, Any]:
    """Do one of `_ACTIONS` in a new process. The outcome has a `code`, which is "ok" or the fault."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {"NETRC": os.devnull}
    task = json.dumps({"action": action, "networks": networks, "limit_s": LIMIT_S, "given": given})
    ended = subprocess.run(
        [sys.executable, "-P", "-m", __name__], input=task, env=environment, capture_output=True, text=True
    )
    if ended.returncode == -signal.SIGALRM:
        return {"code": "timed_out"}
    return {"code": "crashed"} if ended.returncode else json.loads(ended.stdout)


def _post(url: str, body: str, headers: dict[str, str]) -> dict[str, Any]:
    import requests

    try:
        with requests.post(url, body.encode(), headers=headers, allow_redirects=False, stream=True) as answer:
            status = answer.status_code
    except requests.exceptions.SSLError:
        return {"code": "bad_certificate"}
    except (OSError, ValueError):
        return {"code": "unreachable"}
    return {"code": {2: "ok", 3: "redirected"}.get(status // 100, "http_error"), "value": status}


def _chat(url: str, title: str = "", body: str = "") -> dict[str, Any]:
    """With no body, it only reads the address."""
    import apprise
    from apprise.plugins import url_to_dict

    parts = url_to_dict(url)
    if not parts or parts["schema"] not in CHAT_SCHEMES:
        return {"code": "unknown_service"}
    named = {name for kind in ("qsd", "qsd+", "qsd-", "qsd:") for name in parts.get(kind) or ()}
    if others := sorted(named - CHAT_OPTIONS):
        return {"code": "unknown_option", "value": others[0][:50]}
    asset = apprise.AppriseAsset(
        app_id="Underfoot", app_desc="Underfoot", http_redirects=False, image_url_mask="", image_url_logo=""
    )
    if (service := apprise.Apprise.instantiate(parts | {"overflow": "split"}, asset)) is None:
        return {"code": "unknown_service"}
    if body and not apprise.Apprise(service, asset).notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        return {"code": "chat_failed"}
    return {"code": "ok", "value": str(service.service_name)}


_ACTIONS: dict[str, Any] = {"post": _post, "chat": _chat}


def _main() -> None:
    task = json.load(sys.stdin)
    signal.alarm(task["limit_s"])
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    sys.addaudithook(guard := Guard(task["networks"]))
    outcome = _ACTIONS[task["action"]](**task["given"])
    json.dump({"code": "not_allowed"} if guard.has_refused and not guard.has_allowed else outcome, sys.stdout)


if __name__ == "__main__":
    _main()
