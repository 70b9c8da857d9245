from pathlib import Path
from typing import Any

import click

from underfoot.errors import InputError
from underfoot.platform.cli._client import Client, server_options
from underfoot.platform.cli._faults import printable

FORMATS = ("pdf", "csv", "defects_csv", "bars_csv", "geojson", "gpkg", "kml", "dxf", "dig_list", "gpx")


@click.command()
@server_options
@click.option("--format", "kind", type=click.Choice(FORMATS, case_sensitive=False), default="pdf", show_default=True)
@click.option("--from", "start", default="", help="A chainage, in the asset's notation.")
@click.option("--to", "end", default="")
@click.option("--segment", help="The name of one segment or cell.")
@click.option("--crs", default="", help="An EPSG code, for geojson, gpkg and dxf.")
@click.option("--language", type=click.Choice(["en", "zh-hans"], case_sensitive=False), help="Of a PDF; else your own.")
@click.option("--output", "-o", type=click.Path(path_type=Path), default=".", help="A file, or a folder.")
def command(url: str, token: str, asset: str, kind: str, segment: str | None, output: Path, **scope: str) -> None:
    """Have a running server issue a report or an export, and save it."""
    client = Client(url, token)
    asked: dict[str, Any] = {"asset": client.asset(asset)["id"], "format": kind}
    asked |= {name: value for name, value in scope.items() if value is not None}
    if segment:
        asked["segment"] = _segment_named(client, asked["asset"], segment)
    path = f"reports/{client.json('post', 'reports/', json=asked)['id']}/"
    *_, report = client.watch(path)
    if report["error"]:
        raise InputError(printable(report["error"]))
    try:
        client.save(f"{path}file/", output, Path(report["name"]).name)
    except InputError as error:
        raise InputError(f"{error} It is kept as report {report['id']}.") from error


def _segment_named(client: Client, asset: int, name: str) -> int:
    segments = client.json("get", f"assets/{asset}/segments/")
    for segment in segments:
        if segment["name"].casefold() == name.strip().casefold():
            return segment["id"]
    example = f" Its first is named {segments[0]['name']}." if segments else ""
    raise InputError(printable(f"The asset has no segment named {name}.{example}"))
