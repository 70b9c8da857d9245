"""What the commands share that speak to a running server, which may be on another machine."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from underfoot.errors import InputError
from underfoot.platform.cli._faults import printable

Command = TypeVar("Command", bound=Callable[..., Any])

if TYPE_CHECKING:
    from requests import Response

POLL_S = 0.5
TIMEOUT_S = (10, 900)  # to connect, and for an answer: the server hashes a file before it says that it has it


class Interrupted(InputError):
    """Trying again may work."""


class Client:
    def __init__(self, url: str, token: str) -> None:
        import requests

        self.url, self.session = url.rstrip("/"), requests.Session()
        self.session.auth = lambda request: request.headers.update(Authorization=f"Token {token.strip()}") or request

    def call(self, method: str, path: str, **options: Any) -> "Response":
        import requests

        try:
            answer = self.session.request(
                method, f"{self.url}/api/v1/{path}", timeout=TIMEOUT_S, allow_redirects=False, **options
            )
        except requests.RequestException as error:
            fault = Interrupted if isinstance(error, requests.ConnectionError | requests.Timeout) else InputError
            raise fault(f"No Underfoot server answers at {self.url} ({type(error).__name__}).") from error
        if answer.status_code >= 300:
            raise (Interrupted if answer.status_code in (409, 502, 503, 504) else InputError)(self._refusal(answer))
        return answer

    def json(self, method: str, path: str, **options: Any) -> Any:
        return self.call(method, path, **options).json()

    def asset(self, given: str) -> dict[str, Any]:
        return self.named("asset", given)

    def named(self, kind: str, given: str, **narrowing: Any) -> dict[str, Any]:
        """An asset, a project or a model, by its name or else its number."""
        records = self.json("get", f"{kind}s/", params={"page_size": 5000} | narrowing)["results"]
        found = [one for one in records if one["name"].casefold() == given.casefold()]
        match found or [one for one in records if str(one["id"]) == given]:
            case [record]:
                return record
            case others:
                known = "; ".join(f"{one['id']}, {one['name']}" for one in (others or records)[:10]) or "none"
                fault = f"Several {kind}s are named" if others else f"There is no {kind}"
                raise InputError(printable(f"{fault} {given}. Give a number or a name: {known}."))

    def watch(self, path: str) -> Iterator[dict[str, Any]]:
        """A job as it changes, until it is neither queued nor running."""
        while (job := self.json("get", path))["status"] in ("queued", "running"):
            yield job
            time.sleep(POLL_S)
        yield job

    def save(self, path: str, output: Path, name: str) -> None:
        """Download to a file, or into a folder under `name`, and print where. A refusal leaves an old file as it is."""
        target, answer = output / name if output.is_dir() else output, self.call("get", path, stream=True)
        try:
            with target.open("wb") as file:
                file.writelines(answer.iter_content(1 << 20))
        except OSError as error:
            raise InputError(printable(f"{target}: {error.strerror or 'the download broke off'}.")) from error
        click.echo(printable(str(target)))

    def _refusal(self, answer: "Response") -> str:
        if answer.headers.get("Content-Type") != "application/json":
            return f"{self.url} answered {answer.status_code} {answer.reason}. Check the address."
        if answer.status_code == 404:
            return "It was not found, or your role in its project does not allow this."
        faults = answer.json()
        return printable(faults.get("detail") or "; ".join(f"{name}: {fault}" for name, fault in faults.items()))


def server_options(command: Command, subject: str = "--asset") -> Command:
    for option in (
        click.option(subject, required=True, help="Its name or number."),
        click.option(
            "--token", envvar="UNDERFOOT_TOKEN", show_envvar=True, required=True, help="From your account page."
        ),
        click.option(
            "--url", envvar="UNDERFOOT_URL", show_envvar=True, default="http://127.0.0.1:8000", show_default=True
        ),
    ):
        command = option(command)
    return command


def project_options(command: Command) -> Command:
    return server_options(command, "--project")
