"""The ground that a flight saw, for the map: its photos draped as a quick mosaic, and its orthomosaics as they are."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from underfoot.aerial.camera import FrameCamera, camera_of
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.reading import read_pixels
from underfoot.analyses.definition import EVERY_KIND, FlightRaster, Raster, RasterSet
from underfoot.analyses.inputs import PlacedFlight, Progress
from underfoot.messages import phrase, shipped
from underfoot.pipeline.mosaics.draping import Drape
from underfoot.pipeline.mosaics.orthomosaics import orthomosaic_sheets, sheet_boxes
from underfoot.pipeline.mosaics.sheets import Sheet, write_sheet

DRAPED = "draped"  # as a sheet's `kind`. That of an orthomosaic is the kind of its picture, such as "visible".
QUICK = "Quick mosaic, not survey-grade"


def make_mosaic(flight: PlacedFlight, folder: Path, progress: Progress) -> RasterSet:
    """One raster for each sheet."""
    cameras, orthomosaics = [], defaultdict[str, list[AerialImage]](list)
    for photo in flight.photos:
        if photo.window:
            orthomosaics[photo.file].append(photo)
        elif photo.kind == "visible" and isinstance(camera := camera_of(photo, flight.terrain), FrameCamera):
            cameras.append(camera)
    drape = Drape(cameras, flight.links, flight.poor) if cameras else None
    count = sum(len(sheet_boxes(windows)) for windows in orthomosaics.values()) + len(drape.grids if drape else ())

    def sheets() -> Iterator[tuple[Sheet, str, str]]:
        if drape:
            title = f"{QUICK}, of simulated photos" if any(photo.simulated for photo in flight.photos) else QUICK
            for grid in drape.grids:
                yield drape.sheet(grid, lambda one, scale: read_pixels(flight.path_of(one), one, scale)), DRAPED, title
        for name, windows in orthomosaics.items():
            for sheet in orthomosaic_sheets(flight.path_of(windows[0]), windows, flight.shift):
                yield sheet, windows[0].kind, name

    rasters = []
    for number, (sheet, kind, title) in enumerate(sheets(), 1):
        if sheet.picture.getbbox():
            write_sheet(sheet, path := folder / f"mosaic-{number}.tif", title)
            rasters.append(Raster(path, title, {"kind": kind, "grid": sheet.grid.as_json()}))
        progress(number / count)
    return RasterSet(rasters)


ANALYSIS = FlightRaster(
    key="mosaic",
    title=phrase("Mosaic"),
    asset_kinds=EVERY_KIND,
    evidence=shipped("tested on two short real flights, with no surveyed control point"),
    limits=(shipped("It is not survey-grade. Along a seam, a thing may be cut, hidden or shown twice."),),
    run=make_mosaic,
)
