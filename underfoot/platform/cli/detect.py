"""`underfoot detect`: findings from radar files or photos, with no server."""

import csv
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import click

from underfoot.detectors import devices
from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import CATALOGUE, Detector, Entry
from underfoot.errors import InputError
from underfoot.pipeline.decks import detector as deck
from underfoot.platform.cli import _detect_lines, _detect_photos
from underfoot.platform.cli._faults import exit_if_failed, printable
from underfoot.platform.cli._flights import FlightOptions, flight_options
from underfoot.platform.cli._tables import counted

_POSITIVE = click.FloatRange(1e-6, 1e6)
_DETECTORS = {**CATALOGUE, deck.KEY: deck.DECK_CONDITION}


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--detector", "keys", type=click.Choice(list(_DETECTORS)), multiple=True, help="May be repeated.")
@click.option("--model", type=click.Path(path_type=Path), help="A trained model, as a folder or an exported ZIP.")
@click.option("--antenna-separation-m", type=click.FloatRange(0, 50))
@click.option("--antenna-height-m", type=click.FloatRange(0, 50))
@click.option("--antenna-mhz", type=_POSITIVE)
@click.option("--trace-spacing-m", type=_POSITIVE)
@click.option("--length-m", type=_POSITIVE, help="Of each line or picture, in place of its trace spacing.")
@click.option("--time-window-ns", type=_POSITIVE, help="Of each line or picture.")
@click.option("--time-zero-ns", type=click.FloatRange(-1e4, 1e6), help="After the first sample.")
@click.option("--velocity-m-per-ns", type=click.FloatRange(0.02, 0.3))
@click.option(
    "--known-depth",
    type=(float, _POSITIVE),
    multiple=True,
    metavar="POSITION_M DEPTH_M",
    help="Calibrates the velocity.",
)
@click.option(
    "--deterioration-db",
    type=click.FloatRange(deck.LEAST_THRESHOLD_DB, deck.GREATEST_THRESHOLD_DB),
    help=f"For {deck.KEY}: the attenuation from which concrete counts as deteriorated; "
    f"by default, {deck.DEFAULT_THRESHOLD_DB:g}.",
)
@flight_options
@click.option(
    "--threshold", type=click.FloatRange(0.02, 1), help="The lowest score to report; by default, the model's own."
)
@click.option(
    "--device",
    type=click.Choice(devices.CHOICES),
    default="cpu",
    envvar="UNDERFOOT_DEVICE",
    help="The CPU by default, since most surveys are done before a GPU would be ready.",
)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write JSON here, or CSV if it ends in .csv. Possible findings then go to NAME.possible.csv, "
    "and the bars of a deck to NAME.bars.csv.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, which holds more than the table does.")
def command(
    paths: tuple[Path, ...],
    keys: tuple[str, ...],
    model: Path | None,
    threshold: float | None,
    device: str,
    output: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find targets in radar files, or hazards in photos, video and orthomosaics.

    A PATH is a file, a folder or a ZIP. Radar options override what the files state.
    """
    os.environ["UNDERFOOT_DEVICE"] = device
    detectors, flight = _detectors(keys, model), FlightOptions.taken_from(options)
    if output and not output.parent.is_dir():
        raise InputError(f"{output}: there is no such folder")
    if options["deterioration_db"] is not None and deck.KEY not in keys:
        raise click.UsageError(f"--deterioration-db is for --detector {deck.KEY}.")
    if threshold is not None and detectors == [deck.DECK_CONDITION]:
        raise click.UsageError(f"{deck.KEY} goes by attenuation, not by score. Give --deterioration-db.")
    models = list(map(_model, detectors))
    if of_radar := [each for each in detectors if isinstance(each, Detector)]:
        if len(of_radar) < len(detectors) or flight != FlightOptions():
            raise click.UsageError("Radar detectors take no photo detector or photo options; run each by itself.")
        result, failures = _detect_lines.detect_lines(paths, of_radar, threshold, **options)
    else:
        if stray := [name for name, value in options.items() if value not in (None, ())]:
            raise click.UsageError(f"--{stray[0].replace('_', '-')} is for radar lines, not photos.")
        result, failures = _detect_photos.detect_photos(paths, flight, threshold, detectors[0].folder)
    part, noun = (_detect_lines, "line") if of_radar else (_detect_photos, "photo")
    result["models"] = models
    result["failures"] = [failure.as_json() for failure in failures]
    if output:
        _write(output, result, part.CSV_COLUMNS)
    if as_json:
        click.echo(json.dumps(result))
    elif sources := result[f"{noun}s"]:
        part.print_findings(result, rows=not output)
        evidence = "; ".join(f"{each['detector']}: {each['evidence']}" for each in models)
        click.echo(f"{counted(len(result['findings']), 'finding')} on {counted(len(sources), noun)} ({evidence}).")
        if possible := result["possible"]:
            where = f" See {printable(str(_beside(output, 'possible')))}." if output and _is_csv(output) else ""
            click.echo(
                f"Also {counted(len(possible), 'possible finding')}: too doubtful to report, not ruled out.{where}"
            )
            if deeper := sum(one.get("below_reach", False) for one in possible):
                click.echo(f"Of these, {deeper} came from below the depth that was assessed.")
    exit_if_failed(failures)


def _model(detector: Entry) -> dict[str, str]:
    if detector is deck.DECK_CONDITION:
        name, evidence, sha256 = f"version {deck.VERSION}", deck.EVIDENCE, deck.SHA256
    else:
        name, evidence, sha256 = detector.card.name, detector.card.evidence, detector.card.sha256
    return {"detector": detector.key, "name": name, "evidence": evidence, "sha256": sha256}


def _detectors(keys: tuple[str, ...], model: Path | None) -> list[Entry]:
    chosen = {key: _DETECTORS[key] for key in keys}
    if model:
        from underfoot.training.exchange import opened

        model = click.get_current_context().with_resource(opened(model))
        key = Card.load(model).detector
        chosen[key] = replace(CATALOGUE[key], folder=model)
    if not chosen:
        raise click.UsageError(f"Give --detector, with one of {', '.join(_DETECTORS)}.")
    return list(chosen.values())


def _write(path: Path, result: dict[str, list[dict[str, Any]]], columns: Sequence[str]) -> None:
    if not _is_csv(path):
        _save(path, json.dumps(result))
        return
    gaps = [row | {"label": "not assessed"} for row in result["not_assessed"]]
    _save(path, _table([*result["findings"], *gaps], columns))
    # In a file of their own, since a program may take every row of the other for a finding. An old one is emptied.
    if result["possible"] or _beside(path, "possible").exists():
        possible = [row | {"label": f"possible {row['label']}"} for row in result["possible"]]
        _save(_beside(path, "possible"), _table(possible, columns))
    if "bars" in result:
        _save(_beside(path, "bars"), _table(result["bars"], _detect_lines.BAR_COLUMNS))


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _beside(path: Path, what: str) -> Path:
    return path.with_suffix(f".{what}{path.suffix}")


def _table(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> str:
    text = StringIO()
    table = csv.DictWriter(text, columns, extrasaction="ignore")
    table.writeheader()
    # So that no file name is taken for a formula.
    table.writerows(row | {"source": f"./{printable(row['source'])}"} for row in rows)
    return text.getvalue()


def _save(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8-sig" if _is_csv(path) else "utf-8", newline="")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
