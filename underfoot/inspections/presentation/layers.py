"""An asset's layers as they are shown and written out: its latest values, its cores with their residuals, and notes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from django.utils.translation import gettext, pgettext_lazy
from PIL import Image

from underfoot.analyses.definition import Measure
from underfoot.analyses.registry import MEASURES
from underfoot.inspections.formatting import wording
from underfoot.inspections.layers import blocks, tiles
from underfoot.inspections.layers.tiles import Bins
from underfoot.inspections.models import AnalysisResult, Asset, RadarLine, Status, Survey
from underfoot.inspections.models.layers import Core, LayerCorrection, LayerTile, LineLayers
from underfoot.inspections.presentation.tables import Column, lines
from underfoot.messages import Message, about, phrase
from underfoot.pipeline.layers.cores import Tie

UNTIED = Message("core_untied", "Not used: no pass tracked an interface here")
IMPLAUSIBLE = Message("core_implausible", "Not used: too far from the radar's depth. Check the interface and the place")
UNTRACKED = Message("core_untracked", "Not used: this interface was not tracked here")
SAME_LAYER = Message("core_same_layer", "Checks only: the layer above it is too thin for a velocity")
USED = Message("core_used", "Calibrates")


def surveys_with_layers(asset: Asset) -> list[Survey]:
    """Oldest first."""
    coarsest = LayerTile.objects.filter(survey__asset=asset, level=tiles.LEVELS - 1)
    found = Survey.objects.filter(pk__in=coarsest.values("survey"))
    return sorted(found.only("asset", "name", "surveyed_on", "flown_at", "created_at"), key=lambda one: one.order)


def latest(
    surveys: Sequence[Survey], measures: Sequence[Measure], from_m: float, to_m: float, level: int = 0
) -> tuple[float, dict[str, Bins]]:
    """As `tiles.between`, with each survey laid over those before it."""
    first_m, lanes = from_m, dict[str, Bins]()
    for survey in surveys:
        first_m, own = tiles.between(survey.pk, measures, from_m, to_m, level)
        for lane, bins in own.items():
            if (under := lanes.setdefault(lane, bins)) is not bins:
                for array, over in zip(under.arrays, bins.arrays, strict=True):
                    np.copyto(array, over, where=bins.is_surveyed > 0)
    return first_m, {lane: lanes[lane] for lane in sorted(lanes, key=tiles.lane_order)}


def picture_of(bins: Bins) -> bytes:
    """A PNG in which stronger echoes are darker, from the surface down."""
    saved = BytesIO()
    Image.fromarray(255 - bins.picture).save(saved, "PNG", compress_level=1)
    return saved.getvalue()


def scale_of(values: Sequence[np.ndarray], limit: float | None) -> float:
    """The round value at the far end of a chart's axis, which starts at 0."""
    most = max([limit or 0, 0.01, *(float(np.nanmax(one, initial=0)) for one in values)])
    step = 0.1 if most > 0.1 else 0.01
    return round(float(np.ceil(1.05 * most / step)) * step, 2)


@dataclass(frozen=True)
class Residual:
    """One interface of one core. Each difference is the radar's depth less the core's."""

    core: Core
    measure: str
    depth_m: float
    uncalibrated_m: float | None  # with no core
    held_out_m: float | None  # with all the other cores: what to expect between cores
    calibrated_m: float | None
    use: Message

    @property
    def title(self) -> str:
        return MEASURES[self.measure].title


def residuals(asset: Asset) -> list[Residual]:
    cores, analysis = list(asset.cores.all()), blocks.analysis_for(asset)
    ties, found = {core.pk: Tie(**core.tie) for core in cores if core.tie}, []
    for core in cores if analysis else ():
        tie = ties.get(core.pk)
        others = [one for one in ties.values() if one is not tie]
        radar_m = [tie.radar_m(some) for some in ([], others, [*others, tie])] if tie else [np.full(2, np.nan)] * 3
        for layer, name in enumerate(analysis.structure.depths if analysis else ()):
            if (depth_m := core.depths_m.get(name)) is not None:
                off_m = [None if np.isnan(one[layer]) else round(float(one[layer]) - depth_m, 4) for one in radar_m]
                found.append(Residual(core, name, depth_m, off_m[0], off_m[1], off_m[2], _use(tie, layer)))
    return found


def _use(tie: Tie | None, layer: int) -> Message:
    if tie is None or tie.twt_ns[layer] is None:
        return UNTRACKED if tie else UNTIED
    if tie.is_used[layer] or (tie.depths_m[0] is None and tie.is_used[0]):
        return USED
    return SAME_LAYER if layer and np.isnan(tie.implied_m_per_ns[1]) else IMPLAUSIBLE


def _signed(off_m: float | None) -> str:
    return "" if off_m is None else ("-" if off_m < -5e-4 else "+") + wording.depth(abs(off_m), 0)


def residual_columns(asset: Asset) -> tuple[Column, ...]:
    def place(one: Residual) -> str:
        return lines(wording.chainage(asset, one.core.chainage_m), wording.offset(one.core.offset_m))

    return (
        Column(gettext("Core or pit"), "text", lambda one: lines(one.core.name, str(one.core.taken_on))),
        Column(gettext("Where"), "whole", place),
        Column(gettext("Interface"), "text", lambda one: one.title),
        Column(gettext("Depth"), "number", lambda one: wording.depth(one.depth_m, 0)),
        Column(gettext("Residual with no core"), "number", lambda one: _signed(one.uncalibrated_m)),
        Column(gettext("With the other cores"), "number", lambda one: _signed(one.held_out_m)),
        Column(gettext("With all"), "number", lambda one: _signed(one.calibrated_m)),
        Column(gettext("Use"), "prose", lambda one: one.use),
    )


def corrections(asset: Asset) -> Any:
    made = LayerCorrection.objects.filter(line__survey__asset=asset).select_related("user", "line__survey")
    return made.defer("points", *(f"line__{name}" for name in RadarLine.BULKY))


CORRECTIONS = (
    Column(phrase("Line"), "prose", lambda one: lines(str(one.line), str(one.line.survey))),
    Column(phrase("Interface"), "text", lambda one: MEASURES[one.measure].title),
    Column(phrase("Correction"), "whole", lambda one: one.get_kind_display()),
    Column(
        pgettext_lazy("from and to", "Traces"),
        "whole",
        lambda one: Message("traces", "{:,.0f} to {:,.0f}", one.first_trace, one.last_trace),
    ),
    Column(phrase("By"), "whole", lambda one: lines(str(one.user), f"{one.created_at:%Y-%m-%d}")),
)


def notes(asset: Asset) -> Iterator[str]:
    """What keeps a line's layers from being known, or may make them wrong."""
    analysis = blocks.analysis_for(asset)
    results = AnalysisResult.objects.filter(survey__asset=asset, analysis=analysis.key if analysis else "")
    if waiting := results.filter(status__in=[Status.QUEUED, Status.RUNNING]).count():
        yield Message("layers_waiting", "Lines that are still being tracked: {:,}.", waiting)
    for name, error in results.filter(status=Status.FAILED).values_list("line__name", "error"):
        yield about(name, Message("layers_failed", "Its layers could not be tracked. {}", error))
    by_note: dict[str, list[str]] = {}
    unplaced = Message("layers_unplaced", "It has no chainage, so its layers show only in the radargram viewer.")
    tracked = LineLayers.objects.filter(line__survey__asset=asset).order_by("pk")
    for name, own, from_m in tracked.values_list("line__name", "notes", "from_m"):
        for note in [*own, *([unplaced] if from_m is None else [])]:
            by_note.setdefault(note, []).append(name)
    for note, names in by_note.items():
        first, *others = dict.fromkeys(names)
        yield about(Message("lines", "{} and {:,} more", first, len(others)) if others else first, note)
