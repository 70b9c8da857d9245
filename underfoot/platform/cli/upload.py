import hashlib
import json
import time
from base64 import b64encode
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from underfoot.errors import InputError
from underfoot.platform.cli._client import Client, Interrupted, server_options
from underfoot.platform.cli._faults import printable
from underfoot.platform.cli._grid_options import grid_options, take_grid_layout
from underfoot.platform.cli._tables import counted

PIECE_BYTES = 16 << 20
WAITS_S = (1, 2, 5, 10, 20, 30)
TUS = {"Tus-Resumable": "1.0.0"}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@server_options
@click.option("--name", default="", help="Of the survey.")
@click.option("--surveyed-on", type=click.DateTime(["%Y-%m-%d"]), help="By default, as the files say.")
@click.option("--detector", "detectors", multiple=True, help="By default, those for the asset's kind.")
@click.option("--start-chainage", help="Of the first trace, in the asset's notation.")
@click.option("--direction", type=click.Choice(["increasing", "decreasing"]), help="Of chainage.")
@click.option("--offset-m", type=float, help="To the right, facing increasing chainage.")
@grid_options
@click.option("--track", type=_FILE, help="A track of the radar lines: a table, GPX, NMEA or RTKLIB.")
@click.option("--crs", help="The EPSG code of a table that has eastings and northings.")
@click.option("--pitch-deg", type=float, help="Photos that state none; -90 is straight down.")
@click.option("--height-m", type=float, help="Photos that state none; above the ground.")
@click.option("--focal-35mm", type=float, help="Photos that state none.")
@click.option("--again", is_flag=True, help="Run files that the asset already has a survey of.")
@click.option("--wait/--no-wait", default=True, help="For the analysis.")
@click.option("--json", "as_json", is_flag=True, help="Print the survey as JSON.")
def command(
    paths: Sequence[Path],
    url: str,
    token: str,
    asset: str,
    track: Path | None,
    again: bool,
    wait: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Upload files, folders or ZIPs as one survey. If it is cut off, the same command goes on from there."""
    client, files = Client(url, token), _files([*paths, *filter(None, [track])])
    survey = _draft(client, client.asset(asset)["id"], files, _options(given))
    path, errors = f"surveys/{survey['id']}/", Console(stderr=True)
    with Progress(*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn(), console=errors) as bar:
        task, sent = bar.add_task("Uploading", total=sum(file.stat().st_size for file in files.values())), 0
        for name, file in files.items():
            facts = {"survey": survey["id"], "filename": name, "role": "track" if file == track else ""}
            for offset in _sending(client, file, facts):
                bar.update(task, completed=sent + offset)
            sent += file.stat().st_size
    client.call("post", f"{path}read/")
    *_, survey = client.watch(path)
    if survey["duplicate_of"] and not again:
        client.call("delete", path)
        survey = client.json("get", f"surveys/{survey['duplicate_of']}/")
        click.echo(f"These files are already survey {survey['id']}. To run them again, add --again.", err=True)
    elif not survey["error"]:
        click.echo(f"Read {counted(survey['lines'], 'radar line')} and {counted(survey['photos'], 'photo')}.", err=True)
        survey = client.json("post", f"{path}start/")
        survey = _followed(client, path, errors) if wait else survey
    _print(survey, as_json)
    if survey["status"] == "done" and not as_json:
        count = client.json("get", f"defects/?survey={survey['id']}&page_size=1")["count"]
        click.echo(f"{'Over 10,000 findings' if count is None else counted(count, 'finding')} to see on the map.")


def _files(paths: Sequence[Path]) -> dict[str, Path]:
    """The files by their names in the survey, which start with that of the folder that was given."""
    files: dict[str, Path] = {}
    for given in paths:
        inside = sorted(path for path in given.rglob("*") if path.is_file()) if given.is_dir() else [given]
        for path in inside:
            name = Path(given.resolve().name, path.relative_to(given)).as_posix() if given.is_dir() else given.name
            if files.setdefault(name, path).resolve() != path.resolve():
                raise InputError(printable(f"{files[name]} and {path} have one name. Give their folders instead."))
    if not files:
        raise InputError("There are no files there.")
    return files


def _options(given: dict[str, Any]) -> dict[str, Any]:
    flight = {name: given.pop(name) for name in ("pitch_deg", "height_m", "focal_35mm")}
    layout = take_grid_layout(given)
    layout = layout and layout | {"kind": "grid_layout"}
    options = {
        name: value.date().isoformat() if isinstance(value, datetime) else value for name, value in given.items()
    }
    placed = {} if given["start_chainage"] and not layout else {"positioning": layout}
    return {name: value for name, value in options.items() if value is not None} | placed | {"flight": flight}


def _draft(client: Client, asset: int, files: dict[str, Path], options: dict[str, Any]) -> dict[str, Any]:
    """The draft to upload into. One that holds nothing but some of these files is continued."""
    ours = {(name, path.stat().st_size) for name, path in files.items()}
    for draft in client.json("get", "surveys/", params={"asset": asset, "status": "draft"})["results"]:
        if set() < {(one["name"], one["size_bytes"]) for one in draft["transfers"]} <= ours:
            click.echo(f"Going on with draft {draft['id']}.", err=True)
            return client.json("patch", f"surveys/{draft['id']}/", json=options)
    return client.json("post", "surveys/drafts/", json=options | {"asset": asset})


def _sending(client: Client, path: Path, facts: dict[str, Any]) -> Iterator[int]:
    """Yields how many bytes the server has."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(printable(f"{path}: {error.strerror}.")) from error
    with file:
        facts = facts | {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}
        encoded = (f"{key} {b64encode(str(value).encode(errors='replace')).decode()}" for key, value in facts.items())
        size, waits_s = file.tell(), iter(WAITS_S)
        announcement = TUS | {"Upload-Length": str(size), "Upload-Metadata": ",".join(encoded)}
        while True:
            try:
                transfer = client.json("post", "transfers/", headers=announcement)
                yield file.seek(transfer["offset"])
                while piece := file.read(PIECE_BYTES):
                    offset = file.tell() - len(piece)
                    headers = TUS | {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
                    client.call("patch", f"transfers/{transfer['id']}/", data=piece, headers=headers)
                    yield file.tell()
                    waits_s = iter(WAITS_S)
                return
            except Interrupted:
                if (wait_s := next(waits_s, None)) is None:
                    raise
                time.sleep(wait_s)


def _followed(client: Client, path: str, console: Console) -> dict[str, Any]:
    with Progress(console=console) as bar:
        task = bar.add_task("Waiting", total=1)
        for survey in client.watch(path):
            stage = survey["stage"] if survey["status"] == "running" else survey["status"]
            bar.update(task, description=stage.capitalize(), completed=survey["progress"])
    return survey


def _print(survey: dict[str, Any], as_json: bool) -> None:
    for warning in survey["warnings"]:
        click.echo(printable(f"Warning: {warning}"), err=True)
    click.echo(
        json.dumps(survey) if as_json else printable(f"Survey {survey['id']}, {survey['name']}: {survey['status']}")
    )
    if survey["error"] or survey["status"] == "cancelled":
        raise InputError(printable(survey["error"] or "It was cancelled."))
