"""`underfoot locate`: where on the ground a photo's pixels lie."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from underfoot.errors import InputError
from underfoot.platform.cli._faults import exit_if_failed
from underfoot.platform.cli._flights import FlightOptions, flight_options, print_photo_warnings
from underfoot.platform.cli._tables import print_table, shown

if TYPE_CHECKING:
    from underfoot.aerial.photo import AerialImage
    from underfoot.aerial.terrain import Terrain
    from underfoot.pipeline.photos.projection import PlacedPhoto, Spot

Pixel = tuple[float, float]
MOST_NEIGHBOURS_READ = 400  # of a folder's photos, those nearest by name


def _pixels(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[Pixel]:
    try:
        return [(float(column), float(row)) for column, row in (text.split(",") for text in texts)]
    except ValueError:
        raise click.BadParameter("write a column and a row, such as 2000,1500") from None


@click.command()
@click.argument("path", metavar="PHOTO", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--pixel", "pixels", metavar="COLUMN,ROW", multiple=True, required=True, callback=_pixels, help="May be repeated."
)
@flight_options
@click.option(
    "--alone", is_flag=True, help="Trust the tagged heading, without checking it against the photos beside it."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(path: Path, pixels: list[Pixel], alone: bool, as_json: bool, **options: Any) -> None:
    """Give the position on the ground of pixels in a photo or an orthomosaic. 0,0 is the top left pixel."""
    import numpy as np

    from underfoot.pipeline.photos.projection import PlacedPhoto

    if path.is_dir():
        raise InputError(f"{path}: is a folder; give one photo")
    given = FlightOptions(**options)
    with given.open([path]) as (flight, terrain):
        exit_if_failed(flight.failures)
        if len({photo.file for photo in flight.photos}) != 1 or flight.photos[0].at_s is not None:
            raise InputError(f"{path.name}: is not one photo or orthomosaic")
        photo = flight.photos[0]
        if photo.window:
            placed, spots = PlacedPhoto(photo), [_in_mosaic(flight.photos, pixel) for pixel in pixels]
        else:
            for column, row in pixels:
                if not (-0.5 <= column <= photo.width and -0.5 <= row <= photo.height):
                    raise InputError(
                        f"{path.name}: {column:g},{row:g} is outside its {photo.width} by {photo.height} pixels"
                    )
            placed = PlacedPhoto(photo, terrain=terrain)
            if placed.camera and not alone:
                placed = _checked(path, given, terrain) or placed
            spots = placed.locate(np.array(pixels))
    points = [{name: getattr(spot, name) for name in ("lon", "lat", "uncertainty_m", "placed_by")} for spot in spots]
    if as_json:
        click.echo(json.dumps({"points": points, "warnings": placed.warnings}))
    else:
        headings = ("Pixel", "Latitude", "Longitude", "Within m", "Placed by")
        rows = [
            (
                f"{x:g},{y:g}",
                shown(spot.lat, 7),
                shown(spot.lon, 7),
                shown(spot.uncertainty_m, 1),
                spot.placed_by or "not placed",
            )
            for (x, y), spot in zip(pixels, spots, strict=True)
        ]
        print_table([headings, *rows], numbers=headings[1:4])
    print_photo_warnings([{"file": photo.file, "warnings": placed.warnings}])


def _checked(path: Path, given: FlightOptions, terrain: "Terrain | None") -> "PlacedPhoto | None":
    """Against the photos in the same folder. Their own faults are not this photo's."""
    from underfoot.archives import is_litter
    from underfoot.pipeline.photos.flights import checked_with_neighbours

    alike = (one for one in path.parent.glob("*") if one.suffix.lower() == path.suffix.lower() and one.is_file())
    beside = sorted({path, *(one for one in alike if not is_litter(one.name))})
    first = max(beside.index(path) - MOST_NEIGHBOURS_READ // 2, 0)
    with given.open(beside[first : first + MOST_NEIGHBOURS_READ], with_terrain=False) as (flight, _):
        photo = next((photo for photo in flight.photos if photo.file == path.name), None)
        return checked_with_neighbours(flight, photo, terrain) if photo else None


def _in_mosaic(windows: list["AerialImage"], pixel: Pixel) -> "Spot":
    import numpy as np

    from underfoot.pipeline.photos.projection import PlacedPhoto, Spot

    for photo in windows:
        inside = np.subtract(pixel, photo.window.origin if photo.window else 0)
        if (inside >= -0.5).all() and (inside <= (photo.width, photo.height)).all():
            return PlacedPhoto(photo).locate(inside[None])[0]
    return Spot()
