"""Layers on paper: a chart for each kilometre, the segments' figures, the cores and the corrections."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np
import shapely
from django.utils.translation import gettext, pgettext

from underfoot import units
from underfoot.analyses.layers import LayerTracking
from underfoot.inspections.layers import tiles
from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.layers.tiles import Bins
from underfoot.inspections.maps.strip import ticks_of
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import figures, layers, palette, samples
from underfoot.inspections.presentation.features import Style
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.rating.figures import limits as limits_of
from underfoot.inspections.reports import blocks, layer_rows
from underfoot.inspections.reports.canvas import WIDTH, Canvas, Figure
from underfoot.inspections.reports.typesetting import Block
from underfoot.inspections.shapes import alignment_of
from underfoot.messages import Message, reworded
from underfoot.pipeline.layers.depths import SOURCES

CHART_M, LANES_A_CHART = 1000.0, 3
MOST_NOTES, MOST_CORRECTIONS = 20, 500
_LEFT, _RIGHT, _PICTURE, _DEPTHS, _INDEX = 64.0, WIDTH - 30, 64.0, 120.0, 26.0
_COLOURS, _LIMIT = ("#d9540e", palette.INVENTORY), "#8f1414"
_HOW_TO_READ = Message(
    "layers",
    "Depths are below the surface. Above each chart, darker is a stronger echo. A break in a curve is a gap, where "
    "the interface did not show. Known structures are left out. These measurements are {}.",
)
_DATES = Message("layers", "Each place shows its latest survey, so an older core may lie off its curve.")
_RESIDUALS = Message(
    "residuals",
    "A residual is the radar's depth less the core's. That with the other cores is the error to expect between cores.",
)


def section(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    if not (analysis := analysis_for(asset)):
        return
    listed = [row for row in layer_rows.figures_in(asset, part) if row.measure in analysis.measures]
    cores, notes = [one for _, one in layer_rows.residuals_in(asset, part)], list(layers.notes(asset))
    if not (listed or cores or notes or layers.surveys_with_layers(asset)):
        return
    yield blocks.heading(str(Message("layers", "Layers: {!l}", Message("analysis", analysis.title))))
    if listed:
        yield blocks.aside(str(Message("layers", _HOW_TO_READ.template, reworded(analysis.evidence))))
        if cores:
            yield blocks.aside(str(_DATES))
    else:
        yield blocks.prose(str(Message("no_layers", "No layer was tracked, so nothing is known of their depths.")))
    yield blocks.bullets([*map(reworded, analysis.limits if listed else ()), *map(str, notes[:MOST_NOTES])])
    yield from (blocks.figure(one, folder) for one in (_charts(asset, part, analysis) if listed else ()))
    lanes = figures.by_lane(listed)
    table = blocks.table(figures.lane_columns(analysis.measures, lanes), lanes, 6.5)
    yield from blocks.section(gettext("Layers by segment"), str(figures.HOW_TO_READ), table)
    yield from blocks.section(
        gettext("Cores and trial pits"), str(_RESIDUALS), blocks.table(layers.residual_columns(asset), cores, 7)
    )
    sampled = blocks.table(samples.columns(asset), samples.residuals(asset), 7)
    yield from blocks.section(gettext("Samples"), str(samples.HOW_TO_READ), sampled)
    made = layers.corrections(asset).order_by("-id")[:MOST_CORRECTIONS]
    note = str(Message("corrections", "Of the whole asset, latest first. They are kept when a survey is run again."))
    yield from blocks.section(gettext("Corrections to the interfaces"), note, blocks.table(layers.CORRECTIONS, made, 7))


def _charts(asset: Asset, part: ReportScope, analysis: LayerTracking) -> Iterator[Figure]:
    surveys, limits, alignment = layers.surveys_with_layers(asset), limits_of(asset), alignment_of(asset)
    from_m, to_m = max(part.from_m, 0), min(part.to_m, asset.length_m)
    cores = list(layer_rows.residuals_in(asset, part))
    count = ceil((to_m - from_m) / CHART_M)
    posts_m = [one.at_m for one in ticks_of(alignment, from_m, to_m, count)] if count > 1 else []
    for ends_m in pairwise([from_m, *(at_m for at_m in posts_m if from_m + 1 < at_m < to_m - 1), to_m]):
        first_m, lanes = layers.latest(surveys, analysis.measures, *ends_m)
        drawn = [(lane, bins) for lane, bins in lanes.items() if bins.is_surveyed.any()]
        title = Message("stretch", "{} to {}", *(alignment.format(alignment.chainage_at(at_m)) for at_m in ends_m))
        for first in range(0, len(drawn), LANES_A_CHART):
            chart = _LayerChart(analysis, limits, first_m, ends_m, cores)
            yield chart.drawn(
                str(title),
                drawn[first : first + LANES_A_CHART],
                [(one.at_m, one.label) for one in ticks_of(alignment, *ends_m, 11)],
            )


class _LayerChart(Canvas):
    def __init__(
        self,
        analysis: LayerTracking,
        limits: Mapping[str, float],
        first_m: float,
        ends_m: tuple[float, float],
        cores: Sequence[tuple[float, layers.Residual]],
    ) -> None:
        super().__init__()
        self._measures, self._limits, self._first_m, self._ends_m = analysis.measures, limits, first_m, ends_m
        self._cores = [(at_m, one) for at_m, one in cores if ends_m[0] <= at_m <= ends_m[1]]

    def drawn(self, title: str, lanes: Sequence[tuple[str, Bins]], ticks: Sequence[tuple[float, str]]) -> Figure:
        most = [
            layers.scale_of([bins.mean[index] for _, bins in lanes], self._limits.get(one.key))
            for index, one in enumerate(self._measures)
        ]
        bottom = 24.0
        for lane, bins in lanes:
            bottom = self._lane(lane, bins, bottom, most, [float(self._x(at_m)) for at_m, _ in ticks])
        for at_m, label in ticks:
            self.text(label, float(self._x(at_m)), 16, room=6)
        legend = [Style(one.title, "line", colour, 2) for one, colour in zip(self._measures, _COLOURS, strict=False)]
        legend += [Style(pgettext("of a measure", "Limit"), "line", _LIMIT, 1, dashed=True)] if self._limits else []
        legend += [Style(gettext("Core or trial pit"), "dot", palette.INK, 7)] if self._cores else []
        legend += (
            [Style(gettext("Corrected"), "line", palette.TRACK, 4)]
            if any(one.is_corrected.any() for _, one in lanes)
            else []
        )
        return self.figure(title, bottom, legend)

    def _x(self, at_m: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(at_m, self._ends_m, (_LEFT, _RIGHT)))

    def _lane(self, lane: str, bins: Bins, top: float, most: Sequence[float], ticks: Sequence[float]) -> float:
        used = ",".join(SOURCES[one] for one in sorted(set(bins.sources[bins.measured[:2] > 0].tolist())))
        self.text(figures.lane_title(lane), 6, top + 14, anchor="left")
        if used:
            self.text(
                str(Message("velocity", "Velocity: {}", figures.sources(used))),
                _RIGHT,
                top + 14,
                palette.OUTLINE,
                anchor="right",
            )
        picture = "data:image/png;base64," + b64encode(layers.picture_of(bins)).decode()
        place = {"x": _LEFT, "y": top + 20, "width": _RIGHT - _LEFT, "height": _PICTURE}
        self.add("image", href=picture, preserveAspectRatio="none", **place)
        top += 26 + _PICTURE
        deepest = max(most[:2])
        self._frame(top, _DEPTHS, ticks, "0")
        self._depth_lines(top, deepest)
        for index, colour in reversed(list(enumerate(_COLOURS))):
            self._curve(np.where(bins.is_corrected[index], top + _DEPTHS - 3, np.nan), palette.TRACK, 4)
            self._curve(top + _DEPTHS * bins.mean[index] / deepest, colour, 1.1)
            self._limit(index, top, _DEPTHS / deepest)
        for at_m, one in self._cores:
            if one.core.tie and one.core.tie.get("lane") != lane:
                continue
            y = top + _DEPTHS * min(one.depth_m / deepest, 1)
            self.add("circle", cx=float(self._x(at_m)), cy=y, r=3.5, fill=palette.INK)
        top += _DEPTHS + 6
        for index, measure in list(enumerate(self._measures))[2:]:
            top += 13
            self._frame(top, _INDEX, ticks, figures.shown(measure.key, most[index]))
            self.text(measure.title, _LEFT, top - 3, palette.OUTLINE, anchor="left")
            self._curve(top + _INDEX * (1 - bins.mean[index] / most[index]), palette.INK, 0.8)
            self._limit(index, top + _INDEX, -_INDEX / most[index])
            top += _INDEX + 1
        return top + 6

    def _frame(self, top: float, height: float, ticks: Sequence[float], label: str) -> None:
        self.path(shapely.box(_LEFT, top, _RIGHT, top + height), palette.HAIRLINE, 0.8)
        for x in ticks:
            self.path(shapely.LineString([(x, top), (x, top + height)]), palette.HAIRLINE, 0.5)
        self.text(label, _LEFT - 5, top + 10, palette.OUTLINE, anchor="right")

    def _depth_lines(self, top: float, deepest_m: float) -> None:
        """At round depths in the project's unit."""
        steps_m = (step * units.current().size_m for step in (0.05, 0.1, 0.2, 0.5, 1, 2, 5))
        step_m = next((one for one in steps_m if deepest_m <= 5 * one), deepest_m)
        for depth_m in np.arange(step_m, deepest_m + 1e-6, step_m).tolist():
            y = top + _DEPTHS * depth_m / deepest_m
            self.path(shapely.LineString([(_LEFT, y), (_RIGHT, y)]), palette.HAIRLINE, 0.5)
            self.text(figures.shown(self._measures[0].key, depth_m), _LEFT - 5, y + 3, palette.OUTLINE, anchor="right")

    def _limit(self, index: int, zero: float, scale: float) -> None:
        if (limit := self._limits.get(self._measures[index].key)) is not None:
            self.path(shapely.LineString([(x, zero + scale * limit) for x in (_LEFT, _RIGHT)]), _LIMIT, 0.8, True)

    def _curve(self, y: np.ndarray, colour: str, width: float) -> None:
        points = np.column_stack([self._x(self._first_m + tiles.BIN_M * (np.arange(len(y)) + 0.5)), y])
        pieces = np.split(points, np.flatnonzero(np.diff(np.isnan(y))) + 1)
        if runs := [shapely.LineString(one).simplify(0.2) for one in pieces if len(one) > 1 and np.isfinite(one[0, 1])]:
            self.path(shapely.MultiLineString(runs), colour, width)
