"""`underfoot slices`: depth slices as a GeoTIFF, with no server."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from underfoot.errors import InputError
from underfoot.platform.cli._faults import exit_if_failed, print_warnings, printable
from underfoot.platform.cli._grid_options import grid_options, take_grid_layout
from underfoot.platform.cli._tables import counted
from underfoot.radar.reading import open_lines
from underfoot.radar.setup import Setup

if TYPE_CHECKING:
    from underfoot.pipeline.slices.lines import LineGroup, SurveyLine
    from underfoot.pipeline.slices.slicing import Slices

_SIZE = click.FloatRange(1e-3, 1e3)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .tif file.")
@grid_options
@click.option("--velocity-m-per-ns", type=click.FloatRange(0.02, 0.3), help="By default, fitted to the hyperbolas.")
@click.option("--antenna-separation-m", type=click.FloatRange(0, 50))
@click.option("--antenna-height-m", type=click.FloatRange(0, 50))
@click.option("--trace-spacing-m", type=click.FloatRange(1e-6, 1e3))
@click.option("--time-zero-ns", type=click.FloatRange(-1e4, 1e6), help="After the first sample.")
@click.option("--thickness-m", type=_SIZE, help="Of each slice; by default, an eighth of a wavelength or less.")
@click.option("--max-depth-m", type=_SIZE, help="By default, well below where the signal fades.")
@click.option("--cell-m", type=_SIZE, help="By default, from the wavelength and the distance between lines.")
@click.option("--json", "as_json", is_flag=True, help="Print what was written as JSON.")
def command(paths: tuple[Path, ...], output: Path, as_json: bool, **given: Any) -> None:
    """Make depth slices of a grid, of GPS lines or of side-by-side channels: a GeoTIFF with a band for each depth.

    A PATH is a file, a folder or a ZIP. Without the grid options, lines are positioned by their own GPS fixes.
    """
    from underfoot.geo.positioning import GridLayout
    from underfoot.geo.records import from_json
    from underfoot.pipeline.slices.from_files import fitted_velocity, survey_lines
    from underfoot.pipeline.slices.plan import Choices, NoAreaError, plan_slices
    from underfoot.pipeline.slices.slicing import write_slices

    if output.suffix.lower() not in (".tif", ".tiff"):
        raise InputError(printable(f"{output}: slices are written as a GeoTIFF, so its name must end in .tif"))
    if not output.parent.is_dir():
        raise InputError(printable(f"{output}: there is no such folder"))
    layout = take_grid_layout(given)
    choices = Choices(*(given.pop(name) for name in ("thickness_m", "max_depth_m", "cell_m")))
    written: dict[Path, Slices] = {}
    with open_lines(paths) as opened, TemporaryDirectory(prefix="underfoot-") as scratch:
        print_warnings(opened)
        if not opened.lines:
            exit_if_failed(opened.failures)
        radargrams = survey_lines(opened, Setup(**given), from_json(GridLayout, layout) if layout else None)
        groups = _groups(list(radargrams))
        for group in groups:
            try:
                plan = plan_slices(group, fitted_velocity(group, radargrams), choices)
            except NoAreaError as error:
                if group is groups[-1] and not written:
                    raise
                click.echo(f"Warning: {group.antenna_mhz:.0f} MHz: {error}", err=True)
                continue
            path = output.with_suffix(f".{group.antenna_mhz:.0f}MHz{output.suffix}") if written else output
            made = Path(scratch, "slices.tif")
            written[path] = write_slices(plan, [radargrams[line] for line in group.lines], made)
            _save(made, path)
    if as_json:
        click.echo(json.dumps({"slices": [{"file": str(path), **asdict(one)} for path, one in written.items()]}))
    else:
        click.echo("\n".join(_summary(path, one) for path, one in written.items()))
    exit_if_failed(opened.failures)


def _groups(lines: list["SurveyLine"]) -> list["LineGroup"]:
    from underfoot.pipeline.slices.lines import NOT_POSITIONED, group_lines

    groups, left_out = group_lines(lines)
    if not groups and all(fault is NOT_POSITIONED for _, fault in left_out):
        raise InputError(
            "No line is positioned. For a grid, give --grid and --between-lines-m, "
            "and --line-length-m if the lines were recorded with no wheel."
        )
    warnings = [f"{line.name}: {warning}" for line in lines if not line.fault for warning in line.placed.warnings]
    warnings += [f"{line.name} is left out: {fault}" for line, fault in left_out]
    for warning in dict.fromkeys(warnings):
        click.echo(printable(f"Warning: {warning}"), err=True)
    if not groups:
        raise InputError("No line can be sliced.")
    return groups


def _save(made: Path, path: Path) -> None:
    try:
        shutil.copyfile(made, path)
    except OSError as error:
        raise InputError(printable(f"{path}: {error.strerror}")) from error


def _summary(path: Path, one: "Slices") -> str:
    source = {
        "fitted": f"fitted to {counted(one.velocity_findings, 'hyperbola')}",
        "assumed": "assumed, since no hyperbola could be fitted; depths may be wrong by a third",
    }.get(one.velocity_source, one.velocity_source)
    lines = [
        f"{printable(str(path))}: {counted(len(one.depths_m), 'slice')} from {one.depths_m[0]:g} to "
        f"{one.depths_m[-1]:g} m deep, in cells of {one.cell_m:g} m{' (simulated)' if one.simulated else ''}.",
        f"From {counted(one.lines, 'line')} at {one.antenna_mhz:g} MHz, about {one.line_spacing_m:.2g} m apart.",
        f"Velocity {one.velocity_m_per_ns:.3f} m/ns: {source}.",
    ]
    if one.reach_m < one.depths_m[-1] - one.wavelength_m:
        lines.append(f"The signal sinks into noise at about {one.reach_m:.2g} m.")
    if one.track_uncertainty_m > one.line_spacing_m:
        lines.append(
            f"The GPS fixes are uncertain by about {one.track_uncertainty_m:.2g} m, which is more than the distance "
            "between lines. If they were walked on a grid, --grid will give sharper slices."
        )
    lines += [f"Corrected a zig-zag lag of {lag_m:g} m." for lag_m in one.zigzag_lag_m if lag_m]
    return "\n".join(lines)
