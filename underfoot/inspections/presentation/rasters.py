"""The rasters that analyses have stored: depth slices, a deck's maps and the sheets of a mosaic."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from django.db.models import QuerySet

from underfoot.geo.raster_layers import TILE, RasterGrid
from underfoot.inspections import storage
from underfoot.inspections.models import AnalysisResult, Asset, Status
from underfoot.inspections.presentation.features import Frame


@dataclass(frozen=True, eq=False)
class StoredRaster:
    result: AnalysisResult
    index: int

    @classmethod
    def all_of(cls, results: Iterable[AnalysisResult]) -> list[Self]:
        return [cls(one, index) for one in results if one.status == Status.DONE for index in range(len(one.rasters))]

    @property
    def facts(self) -> dict[str, Any]:
        return self.result.rasters[self.index]["metadata"]

    @property
    def path(self) -> Path:
        return storage.local(self.result.rasters[self.index]["stored_name"])

    @cached_property
    def grid(self) -> RasterGrid:
        return RasterGrid.from_json(self.facts["grid"])

    @property
    def frame(self) -> Frame:
        return "globe" if self.grid.epsg else "grid"

    def for_the_map(self) -> dict[str, Any]:
        """What the map needs to ask for its tiles."""
        grid = self.grid
        size = {"width": grid.width, "height": grid.height, "tile": TILE, "top_level": grid.top_level}
        return {"raster": self.index, "grid": size | {"corners": grid.corners().tolist()}}


def analysis_results(asset: Asset, analysis: str) -> QuerySet:
    """Latest survey first."""
    results = AnalysisResult.objects.filter(survey__asset=asset, analysis=analysis).select_related("survey__asset")
    return results.defer("assessed_cover").order_by("-survey__surveyed_on", "-survey")
