"""What the map asks of a deck's maps: which there are, and a tile of one."""

from dataclasses import asdict
from typing import Any

from underfoot.errors import InputError
from underfoot.geo.raster_layers import TILE
from underfoot.inspections.models import Asset, Status
from underfoot.inspections.presentation import decks
from underfoot.inspections.presentation.decks import DeckRaster
from underfoot.messages import Message


def listing(asset: Asset) -> dict[str, Any]:
    results = list(decks.results_of(asset))
    failed = (one for one in results if one.status == Status.FAILED)
    return {
        "maps": [_listed(one, measure) for one in decks.rasters_of(results) for measure in decks.TITLES],
        "waiting": [one.survey_id for one in results if not one.is_finished],
        "failed": [str(Message("no_map", "No deck map of {}: {}", one.survey.name, one.error)) for one in failed],
    }


def _listed(one: DeckRaster, measure: str) -> dict[str, Any]:
    grid = one.grid
    raster = {"width": grid.width, "height": grid.height, "tile": TILE, "top_level": grid.top_level}
    return {
        "survey": one.result.survey_id,
        "result": one.result.pk,
        "raster": one.index,
        "measure": measure,
        "title": one.title(measure),
        "frame": one.frame,
        "grid": raster | {"corners": grid.corners().tolist()},
        "key": list(map(asdict, one.key(measure))),
    }


def tile(rasters: list[DeckRaster], raster: int, measure: str, level: int, column: int, row: int) -> tuple[bytes, Any]:
    """A PNG, and its corners."""
    if raster >= len(rasters) or (window := rasters[raster].grid.window(level, column, row)) is None:
        raise InputError("This deck's map has no tile {}, {} at level {}.", column, row, level)
    return rasters[raster].png(measure, level, window), rasters[raster].grid.corners(window).tolist()
