"""What `info`, `detect` and `locate` share for drone flights. Nothing heavy loads until a flight is opened."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from underfoot.errors import InputError
from underfoot.platform.cli._faults import print_ignored, printable

if TYPE_CHECKING:
    from underfoot.aerial.reading import Flight
    from underfoot.aerial.terrain import Terrain

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--dem", type=click.Path(path_type=Path), help="Photos: a terrain model, as a GeoTIFF."),
    click.option(
        "--take-off-elevation-m", type=click.FloatRange(-500, 9000), help="Photos: in the terrain model's datum."
    ),
    click.option("--poses", type=click.Path(path_type=Path), help="Photos: a table of positions and angles."),
    click.option("--crs", help="Photos: the EPSG code of a table that has eastings and northings."),
    click.option("--pitch-deg", type=click.FloatRange(-90, 0), help="Photos that state none; -90 is straight down."),
    click.option("--height-m", type=click.FloatRange(1, 10_000), help="Photos that state none; above the ground."),
    click.option("--focal-35mm", type=click.FloatRange(5, 5000), help="Photos that state none."),
)


@dataclass(frozen=True)
class FlightOptions:
    dem: Path | None = None
    take_off_elevation_m: float | None = None
    poses: Path | None = None
    crs: str | None = None
    pitch_deg: float | None = None
    height_m: float | None = None
    focal_35mm: float | None = None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "FlightOptions":
        return cls(*(options.pop(field.name) for field in fields(cls)))

    @contextmanager
    def open(self, paths: Sequence[Path], *, with_terrain: bool = True) -> Iterator[tuple["Flight", "Terrain | None"]]:
        """A terrain model among the files is used unless one is named."""
        from underfoot.aerial.photo import Entered
        from underfoot.aerial.reading import open_flight

        with open_flight([*paths, *filter(None, [self.poses])], self.crs) as flight:
            entered = Entered(self.pitch_deg, self.height_m, self.focal_35mm)
            flight.photos[:] = [photo.filled(entered) for photo in flight.photos]
            print_flight_warnings(flight.warnings if with_terrain else ())
            yield flight, self._terrain(flight) if with_terrain and (self.dem or flight.terrains) else None

    def _terrain(self, flight: "Flight") -> "Terrain":
        from underfoot.aerial.terrain import open_terrain

        if not self.dem and len(flight.terrains) > 1:
            raise InputError(f"{', '.join(flight.terrains[:3])}: choose one terrain model with --dem")
        return open_terrain(self.dem or flight.paths[flight.terrains[0]], self.take_off_elevation_m)


def flight_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def print_flight_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)


def print_photo_warnings(photos: Sequence[dict[str, Any]], ignored: Sequence[str] = ()) -> None:
    """Print one line for each warning, however many photos it concerns."""
    files: dict[str, dict[str, None]] = {}
    for photo in photos:
        for warning in photo["warnings"]:
            files.setdefault(warning, {})[photo["file"]] = None
    for warning, (first, *others) in files.items():
        also = f" (likewise {len(others):,} more)" if others else ""
        click.echo(printable(f"Warning: {first}: {warning}{also}"), err=True)
    if photos:
        print_ignored("photos", ignored)
