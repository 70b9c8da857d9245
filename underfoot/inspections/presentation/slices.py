"""A survey's depth slices as the map and the report show them: their levels, their findings and their caveats."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from django.contrib.gis.geos import Polygon
from django.db.models import Q, QuerySet
from django.utils.translation import gettext, ngettext

from underfoot.analyses.slices import ANALYSIS
from underfoot.arrays import ByteArray
from underfoot.geo.raster_layers import Window, open_layer
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation.rasters import StoredRaster, analysis_results
from underfoot.messages import phrase

# Level n, from 1 to 255, stands for HEADROOM * ((n - 1) / 254) ** 2 times a slice's bright strength. 0 is blank.
HEADROOM = 4
# From the weakest echo to the strongest.
PALETTES = {
    "heat": ("#0b0b2b", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"),
    "grey": ("#ffffff", "#000000"),
}
MOST_FINDINGS = 50_000
_VELOCITY_SOURCES = {
    "calibrated": phrase("calibrated on a known depth"),
    "entered": phrase("entered"),
    "fitted": phrase("fitted to {count}"),
    "pooled": phrase("pooled from nearby hyperbolas"),
    "assumed": phrase("assumed, so depths may be wrong by a third"),
}


class SliceSet(StoredRaster):
    """One raster of a result: the slices of one antenna. `facts` are a `Slices`, with its `grid` and `members`."""

    @property
    def title(self) -> str:
        survey = self.result.survey
        name = f"{survey.name}, {self.facts['antenna_mhz']:g} MHz"
        return gettext("{name} (simulated)").format(name=name) if survey.is_simulated else name

    def levels(self, level: int, window: Window | None = None, bands: Sequence[int] | None = None) -> ByteArray:
        """(bands, rows, columns), coded as HEADROOM says."""
        with open_layer(self.path) as layer:
            stored = layer.read(level, window, bands)
            tops = HEADROOM * np.array(self.facts["bright"])[list(bands) if bands else slice(None)] / layer.scale
        levels = np.empty(stored.shape, np.uint8)
        for band, top in enumerate(tops.astype(np.float32)):
            levels[band] = (1.5 + 254 * np.sqrt(np.minimum(stored[band] / top, 1))) * (stored[band] > 0)
        return levels

    @cached_property
    def finding_depths(self) -> dict[int, float]:
        """By defect, for those that lie under it: the depth of the slice that holds its echo.

        A finding has its own velocity, so that may differ from its own depth.
        """
        west, south, east, north = shapely.multipoints(self.grid.corners()).bounds
        inside = Q(x_m__range=(west, east), y_m__range=(south, north), geometry=None)
        if self.frame == "globe":
            inside = Q(geometry__bboverlaps=Polygon.from_bbox((west, south, east, north)))
        defects = self.result.survey.asset.defects.current().filter(inside).exclude(depth_m=None).order_by()
        velocity = self.facts["velocity_m_per_ns"]
        rows = defects.values_list("pk", "depth_m", "velocity_m_per_ns")[:MOST_FINDINGS]
        return {pk: round(depth_m * velocity / (own or velocity), 4) for pk, depth_m, own in rows}

    def linked_depths(self) -> dict[int, float]:
        """Likewise, by linked line."""
        linked = self.result.survey.linked_lines.exclude(depth_m=None)
        found = self.result.survey.findings.filter(
            pk__in=[ids[0] for ids in linked.values_list("finding_ids", flat=True)]
        )
        depths = {pk: self.finding_depths.get(defect) for pk, defect in found.values_list("pk", "defect")}
        return {pk: depth_m for pk, ids in linked.values_list("pk", "finding_ids") if (depth_m := depths.get(ids[0]))}

    @property
    def blur_m(self) -> float:
        """How far above and below its depth an echo shows: half a period."""
        return self.facts["wavelength_m"] / 4

    def busiest_depths(self, most: int) -> list[float]:
        """Those with the most findings, and then the strongest echoes, a period or more apart. At least one."""
        depths_m, strong = np.array(self.facts["depths_m"]), np.array(self.facts["strong"])
        found_m = np.sort(list(self.finding_depths.values()))
        near = [np.searchsorted(found_m, depths_m + side * self.blur_m) for side in (-1, 1)]
        score = (1 + near[1] - near[0]) * strong * (depths_m <= max(self.facts["reach_m"], depths_m[0]))
        score[(near[1] == near[0]) & (strong < strong[score > 0].max() / 2)] = 0
        chosen: list[float] = []
        while len(chosen) < most and score.any():
            chosen.append(float(depths_m[score.argmax()]))
            score[np.abs(depths_m - chosen[-1]) < 3 * self.blur_m] = 0
        return chosen

    def notes(self) -> list[str]:
        """What a reader must know to trust it."""
        facts, spacing = self.facts, wording.depth(self.facts["line_spacing_m"])
        count = ngettext("{count:,} hyperbola", "{count:,} hyperbolas", facts["velocity_findings"]).format(
            count=facts["velocity_findings"]
        )
        source = str(_VELOCITY_SOURCES[facts["velocity_source"]]).format(count=count)
        notes = [
            gettext("Migrated at {speed}: {source}.").format(
                speed=wording.speed(facts["velocity_m_per_ns"]), source=source
            ),
            ngettext(
                "From {count:,} line about {spacing} apart, and interpolated between them.",
                "From {count:,} lines about {spacing} apart, and interpolated between them.",
                facts["lines"],
            ).format(count=facts["lines"], spacing=spacing),
        ]
        if left_out := self.result.survey.lines.count() - sum(one["metadata"]["lines"] for one in self.result.rasters):
            notes.append(
                ngettext(
                    "Left out: {count:,} line that could not be sliced.",
                    "Left out: {count:,} lines that could not be sliced.",
                    left_out,
                ).format(count=left_out)
            )
        if lag_m := max(map(abs, facts["zigzag_lag_m"])):
            notes.append(
                gettext("A zig-zag lag of {lag} is corrected in the slices, but not in the findings.").format(
                    lag=wording.depth(lag_m)
                )
            )
        if facts["track_uncertainty_m"] > facts["line_spacing_m"]:
            doubt = wording.metres(facts["track_uncertainty_m"])
            notes.append(
                gettext("The GPS fixes are uncertain by about {doubt}. If this was a grid, position it as one.").format(
                    doubt=doubt
                )
            )
        return notes


def results_of(asset: Asset) -> QuerySet:
    return analysis_results(asset, ANALYSIS.key)
