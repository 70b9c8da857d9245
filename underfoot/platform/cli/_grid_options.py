"""The options that lay lines out on a grid."""

from collections.abc import Callable
from typing import Any

import click

from underfoot.errors import InputError

_OPTIONS = (
    click.option(
        "--grid", "along", type=click.Choice(["x", "y"]), help="Parallel lines along this axis, in name order."
    ),
    click.option("--between-lines-m", "spacing_m", type=float, help="Of a grid; negative to step down the other axis."),
    click.option("--grid-start-m", nargs=2, type=float, metavar="X Y", help="Of its first line; by default 0 0."),
    click.option(
        "--line-length-m", "length_m", type=float, help="Of a grid's lines, if they zig-zag or have no wheel."
    ),
    click.option("--zigzag", is_flag=True, default=None, help="Every second line starts from the far side."),
    click.option("--turn-after", type=int, help="So many lines; the rest run across them, from the same corner."),
    click.option("--between-cross-lines-m", "cross_spacing_m", type=float, help="If it differs."),
    click.option("--cross-length-m", type=float, help="By default, from the first line to the last."),
)


def grid_options(command: Callable) -> Callable:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take_grid_layout(given: dict[str, Any]) -> dict[str, Any]:
    """Takes these options out of those given, as the fields of a `GridLayout`. Empty if there are none."""
    names = ("along", "spacing_m", "length_m", "zigzag", "turn_after", "cross_spacing_m", "cross_length_m")
    layout = {name: value for name in names if (value := given.pop(name)) is not None}
    layout |= dict(zip(("x_m", "y_m"), given.pop("grid_start_m") or (), strict=False))
    if layout and not layout.keys() >= {"along", "spacing_m"}:
        raise InputError("A grid needs both --grid and --between-lines-m.")
    return layout
