"""Serves one tile of a stored raster."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.http import HttpResponse
from django.utils.translation import gettext
from rest_framework import serializers
from rest_framework.exceptions import NotFound

from underfoot.errors import InputError
from underfoot.geo.raster_layers import Window
from underfoot.inspections.api.results import RasterChoiceSerializer
from underfoot.inspections.presentation.rasters import StoredRaster

AnyRaster = TypeVar("AnyRaster", bound=StoredRaster)
CACHED = {"Cache-Control": "private, max-age=600", "Vary": "Cookie"}  # for an address that names a result


class RasterTileQuery(RasterChoiceSerializer):
    level = serializers.IntegerField(min_value=0, max_value=32, default=0, help_text="A cell stands for 2^level cells")
    column = serializers.IntegerField(min_value=0, default=0)
    row = serializers.IntegerField(min_value=0, default=0)


def chosen(rasters: Sequence[AnyRaster], index: int) -> AnyRaster:
    if index >= len(rasters):
        raise NotFound
    return rasters[index]


def tile_response(
    rasters: Sequence[AnyRaster],
    asked: dict[str, Any],
    draw: Callable[[AnyRaster, int, Window], bytes],
    media_type: str,
    headers: dict[str, str] | None = None,
) -> HttpResponse:
    """`asked` holds the values of a `RasterTileQuery`. `draw` is given the raster, the level and the tile's cells."""
    raster, level, column, row = chosen(rasters, asked["raster"]), asked["level"], asked["column"], asked["row"]
    if (window := raster.grid.window(level, column, row)) is None:
        raise InputError("This raster has no tile {}, {} at level {}.", column, row, level)
    try:
        content = draw(raster, level, window)
    except FileNotFoundError as error:
        raise NotFound(gettext("This raster is missing from the server's files. Run the survey again.")) from error
    corners = {"X-Corners": json.dumps(raster.grid.corners(window).tolist())}
    return HttpResponse(content, media_type, headers=corners | (headers or {}))
