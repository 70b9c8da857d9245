"""`underfoot model`: a project's models, on a running server."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from underfoot.detectors.catalogue import CATALOGUE
from underfoot.platform.cli._candidates import finished, json_option, print_comparison
from underfoot.platform.cli._client import Client, project_options
from underfoot.platform.cli._faults import printable
from underfoot.platform.cli._tables import counted

detector_option = click.option("--detector", type=click.Choice(list(CATALOGUE)), required=True)
output_option = click.option(
    "--output", "-o", type=click.Path(path_type=Path), default=".", help="A file, or a folder."
)
model_argument = click.argument("model")


@click.group()
def command() -> None:
    """List, promote, roll back, export and import a project's models. A MODEL is a name or a number."""


def in_project(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """A subcommand, which is given a client and the project's id, and the record of any model that is named."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def connected(url: str, token: str, project: str, **options: Any) -> None:
            client = Client(url, token)
            project_id = client.named("project", project)["id"]
            if "model" in options:
                options["model"] = client.named("model", options["model"], project=project_id)
            function(client, project_id, **options)

        return command.command(name)(project_options(connected))

    return decorate


@in_project("list")
def list_models(client: Client, project: int) -> None:
    """The model in use for each detector, and the project's own."""
    own = client.json("get", "models/", params={"project": project, "page_size": 5000})["results"]
    for status in client.json("get", f"learning/{project}/")["detectors"]:
        reviews = "{confirmed} confirmed, {rejected} rejected, {checked} checked".format(**status)
        click.echo(printable(f"{status['detector']} uses {status['model']}. Reviews: {reviews}."))
        for one in (one for one in own if one["detector"] == status["detector"]):
            outcome = (
                f"against {one['compared_with']}: {one['summary'][0]}" if one["status"] == "done" else one["status"]
            )
            click.echo(printable(f"  {one['id']}  {one['name']}, {outcome}"))


@in_project("compare")
@model_argument
@json_option
def compare(client: Client, project: int, model: dict[str, Any], as_json: bool) -> None:
    """Compare it with the model in use, on the reviews as they now are."""
    print_comparison(finished(client, client.json("post", f"models/{model['id']}/compare/")), as_json)


@in_project("promote")
@model_argument
@click.option("--anyway", is_flag=True, help="Even if it was not shown to be better.")
def promote(client: Client, project: int, model: dict[str, Any], anyway: bool) -> None:
    """Use it for new surveys."""
    client.call("post", f"models/{model['id']}/promote/", json={"anyway": anyway})
    click.echo(printable(f"New surveys now use {model['name']}. For earlier ones: underfoot model rerun"))


@in_project("roll-back")
@detector_option
def roll_back(client: Client, project: int, detector: str) -> None:
    """Go back to the model that was in use before."""
    statuses = client.json("post", f"learning/{project}/roll-back/", json={"detector": detector})["detectors"]
    name = next(one["model"] for one in statuses if one["detector"] == detector)
    click.echo(printable(f"New surveys now use {name}."))


@in_project("rerun")
@detector_option
def rerun(client: Client, project: int, detector: str) -> None:
    """Run again the surveys that another model searched. Reviews are kept."""
    queued = client.json("post", f"learning/{project}/rerun/", json={"detector": detector})
    click.echo(f"{counted(len(queued), 'survey')} will be run again.")


@in_project("discard")
@model_argument
def discard(client: Client, project: int, model: dict[str, Any]) -> None:
    """Delete one that has never been in use, or stop its training."""
    client.call("delete", f"models/{model['id']}/")
    click.echo(printable(f"{model['name']} was discarded."))


@in_project("export")
@model_argument
@output_option
def export(client: Client, project: int, model: dict[str, Any], output: Path) -> None:
    """Save it as a ZIP, for another installation or for `underfoot detect --model`."""
    client.save(f"models/{model['id']}/file/", output, f"{model['detector']}-{model['id']}.zip")


@in_project("import")
@click.argument("file", type=click.File("rb"))
@json_option
def import_model(client: Client, project: int, file: Any, as_json: bool) -> None:
    """Bring in an exported ZIP, and compare it with the model in use."""
    candidate = client.json("post", "models/import/", data={"project": project}, files={"file": file})
    print_comparison(finished(client, candidate), as_json)


@in_project("data-set")
@detector_option
@output_option
def data_set(client: Client, project: int, detector: str, output: Path) -> None:
    """Save the reviews as a YOLO folder, in a ZIP."""
    client.save(f"learning/{project}/data-set/?detector={detector}", output, f"{detector}-reviews.zip")
