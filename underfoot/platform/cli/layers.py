"""`underfoot layers`: the depths of a track bed's or a pavement's layers, with no server."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import numpy as np

from underfoot.arrays import with_nulls
from underfoot.errors import InputError
from underfoot.messages import coded
from underfoot.pipeline.layers.structures import PAVEMENT, SIMULATION_ONLY, STRUCTURES, LayerStructure
from underfoot.platform.cli._faults import exit_if_failed, print_warnings, printable
from underfoot.platform.cli._tables import print_table, shown
from underfoot.radar.radargram import Radargram
from underfoot.radar.reading import open_lines
from underfoot.radar.setup import Setup


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--structure", required=True, type=click.Choice(sorted(STRUCTURES), case_sensitive=False))
@click.option("--plate", type=click.Path(path_type=Path, readable=False), help="The horn's metal-plate recording.")
@click.option("--antenna-height-m", type=click.FloatRange(0, 50), help="0 on the ground. By default, from the signal.")
@click.option("--antenna-separation-m", type=click.FloatRange(0, 50))
@click.option("--velocity-m-per-ns", type=click.FloatRange(0.02, 0.3), help="In the asphalt or the clean ballast.")
@click.option("--trace-spacing-m", type=click.FloatRange(1e-6, 1e3))
@click.option("--time-zero-ns", type=click.FloatRange(-1e4, 1e6), help="After the first sample.")
@click.option("--json", "as_json", is_flag=True, help="Print every station as JSON.")
def command(paths: tuple[Path, ...], structure: str, plate: Path | None, as_json: bool, **entered: Any) -> None:
    """Track the layers of a track bed or a pavement. Where an interface does not show, there is a gap.

    A PATH is a file, a folder or a ZIP. This has been tested on simulation only.
    """
    from underfoot.pipeline.layers.plates import could_be_plate

    if plate and STRUCTURES[structure] is not PAVEMENT:
        raise InputError("A metal plate calibrates a pavement only: the surface of ballast is too rough.")
    with ExitStack() as stack:
        opened = stack.enter_context(open_lines(paths))
        print_warnings(opened)
        plates = [line for line in opened.lines if opened.lines[1:] and could_be_plate(line)]
        lines = [line for line in opened.lines if line not in plates]
        if plate:
            given = stack.enter_context(open_lines([plate]))
            exit_if_failed(given.failures)
            plates = given.lines
        found = [_measured(line, STRUCTURES[structure], Setup(**entered), plates, bool(plate)) for line in lines]
    if as_json:
        click.echo(json.dumps({"evidence": SIMULATION_ONLY, "lines": found}, default=_listed))
    elif found:
        _print(found, STRUCTURES[structure])
        click.echo(f"Layers are {SIMULATION_ONLY}. With an assumed velocity, a depth may be wrong by a tenth or more.")
    exit_if_failed(opened.failures)


def _measured(
    line: Radargram, structure: LayerStructure, entered: Setup, plates: Sequence[Radargram], needs_plate: bool
) -> dict[str, Any]:
    from underfoot.geo.placing import place
    from underfoot.pipeline.layers import depths
    from underfoot.pipeline.layers.plates import plate_for
    from underfoot.pipeline.layers.tracking import track_line
    from underfoot.pipeline.lines.georeferencing import own_positioning, sampling_of
    from underfoot.pipeline.lines.measurement import Ruler
    from underfoot.radar.signal import measure_signal

    setup, plate = line.setup.overridden_by(entered), plate_for(line, plates)
    if needs_plate and not plate:
        raise InputError("the plate's file has no channel with this line's time window and samples.", about=line.name)
    try:
        travelled_m = place(sampling_of(line, entered, with_marks=False), own_positioning(line)).travelled_m()
    except InputError:
        travelled_m = None
    tracked = track_line(line, structure, entered, measure_signal(line, setup), travelled_m, plate)
    for note in tracked.notes:
        click.echo(printable(f"Warning: {line.name}: {note}"), err=True)
    picks, scale = tracked.picks, tracked.scale
    layers = depths.layers_of(picks.twt_ns, *depths.velocities_of(picks, structure, scale), scale.separation_m)
    columns = depths.measures_of(picks, layers.depth_m, structure, scale.step_m)
    named: dict[str, Any] = {}
    for index, name in enumerate(key.removesuffix("_m") for key in structure.depths):
        is_seen = np.isfinite(layers.depth_m[index])
        columns[f"{name}_confidence"] = np.where(is_seen, picks.confidence[index], np.nan)
        columns[f"{name}_velocity_m_per_ns"] = np.where(is_seen, layers.velocity_m_per_ns[index], np.nan)
        named[f"{name}_velocity_source"] = np.array([*depths.SOURCES, None])[
            np.where(is_seen, layers.sources[index], -1)
        ]
    if structure is PAVEMENT:
        columns["asphalt_permittivity"] = picks.permittivity[0]
    columns = {"distance_m": np.array(Ruler(setup.trace_spacing_m, travelled_m).at(picks.traces), float), **columns}
    return {"source": line.name, "channel": line.channel, **columns, "trace": picks.traces, **named} | coded(
        tracked.notes
    )


def _listed(values: np.ndarray) -> list:
    return values.tolist() if values.dtype == object else with_nulls(values, 4)


def _print(found: Sequence[dict[str, Any]], structure: LayerStructure) -> None:
    rows = [["line", "channel", "depth", "tracked", "thinnest tenth", "median", "velocity"]]
    for line in found:
        for name in structure.depths:
            known = line[name][np.isfinite(line[name])]
            figures = np.percentile(known, [10, 50]).tolist() if len(known) else [None, None]
            sources = sorted(set(line[f"{name.removesuffix('_m')}_velocity_source"]) - {None})
            share = f"{len(known) / len(line[name]):.0%}"
            cells = [share, *(shown(value, 3) for value in figures), ", ".join(sources)]
            rows.append([printable(line["source"]), str(line["channel"]), name, *cells])
    print_table(rows, ("tracked", "thinnest tenth", "median"))
