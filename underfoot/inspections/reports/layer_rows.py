"""Layers and figures as named values, for the CSV files and for geodata."""

from collections.abc import Iterator

import numpy as np

from underfoot import units
from underfoot.analyses.layers import LayerTracking
from underfoot.errors import InputError
from underfoot.inspections.formatting import wording
from underfoot.inspections.layers import blocks, tiles
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import attributes, figures, layers, rows, samples
from underfoot.inspections.presentation.attributes import Attributes
from underfoot.inspections.presentation.figures import FigureRow
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.shapes import alignment_of
from underfoot.pipeline.layers.depths import SOURCES

USUAL_STEP_M, LONGEST_STEP_M = 5.0, 1000.0
_BINS_AT_ONCE = 16_000


def checked_step(asset: Asset, step_m: float | None) -> float:
    """The nearest whole number of bins."""
    if not (blocks.analysis_for(asset) and asset.is_linear):
        raise InputError("Layers are given along the centre-line of a railway or a road.")
    if step_m is not None and not tiles.BIN_M <= step_m <= LONGEST_STEP_M:
        raise InputError("The step must be from {:m} to {:m}.", tiles.BIN_M, LONGEST_STEP_M)
    return round((step_m or USUAL_STEP_M) / tiles.BIN_M) * tiles.BIN_M


def steps(asset: Asset, part: ReportScope, step_m: float) -> Iterator[Attributes]:
    """For each survey and lane, the mean over each step that it passed over."""
    if not ((analysis := blocks.analysis_for(asset)) and asset.is_linear):
        return
    alignment, by = alignment_of(asset), round(step_m / tiles.BIN_M)
    from_m, to_m = max(part.from_m, 0) // step_m * step_m, min(part.to_m, asset.length_m)
    span_m = max(_BINS_AT_ONCE // by, 1) * step_m
    calibrations = samples.Calibrations(asset)
    for survey in layers.surveys_with_layers(asset):
        fits = {kind: calibrations.of(kind.measure, survey.pk) for kind in analysis.sample_kinds}
        common = {"survey": survey.name, "surveyed_on": survey.day, "evidence": analysis.evidence}
        for start_m in np.arange(from_m, to_m, span_m).tolist():
            first_m, lanes = tiles.between(survey.pk, analysis.measures, start_m, min(start_m + span_m, to_m))
            for lane, fine in lanes.items():
                bins = fine.coarser(by, analysis.measures)
                surveyed = np.flatnonzero(bins.is_surveyed[0])
                along_m = np.minimum(first_m + (surveyed + 0.5) * step_m, asset.length_m)
                places = zip(
                    alignment.labels.chainage_at(along_m).tolist(),
                    alignment.line.lonlat_at(along_m, 0).tolist(),
                    strict=True,
                )
                for index, (chainage_m, (lon, lat)) in zip(surveyed.tolist(), places, strict=True):
                    where = {"chainage": alignment.format(chainage_m), "chainage_m": chainage_m, "lon": lon, "lat": lat}
                    values = _values(bins, index, analysis)
                    for kind, fit in fits.items():
                        value = values[kind.measure]
                        values[kind.key] = round(fit.percent(value), 1) if fit and value is not None else None
                    yield where | {"lane": figures.lane_title(lane)} | values | common


def _values(bins: tiles.Bins, at: int, analysis: LayerTracking) -> Attributes:
    found: Attributes = {
        one.key: None if np.isnan(value) else value
        for one, value in zip(analysis.measures, bins.mean[:, at].tolist(), strict=True)
    }
    for index, key in enumerate(analysis.structure.depths):
        name, is_known = key.removesuffix("_m"), found[key] is not None
        found[f"{name}_tracked"] = float(bins.measured[index, at])
        found[f"{name}_confidence"] = round(float(bins.confidence[index, at]), 2) if is_known else None
        found[f"{name}_velocity_source"] = SOURCES[bins.sources[index, at]] if is_known else ""
        found[f"{name}_corrected"] = int(bins.is_corrected[index, at])
    return found


def of_figure(row: FigureRow) -> Attributes:
    """Its values are in the unit that ends the measure's name."""
    figure = row.figure
    size = units.current().size_m if units.is_length(figure.measure) else 1
    return {
        "segment": figure.segment.name,
        "measure": attributes.named(figure.measure),
        "lane": row.lane,
        "median": figure.median / size,
        "worst_tenth": figure.worst_tenth / size,
        "median_percent": row.median_percent,
        "worst_tenth_percent": row.worst_tenth_percent,
        "limit": None if row.limit is None else row.limit / size,
        "share_beyond": row.share_beyond,
        "measured": figure.measured,
        "corrected": figure.corrected,
        "velocity_source": figure.source,
        "survey": figure.survey.name,
        "surveyed_on": figure.survey.day,
    }


def figures_in(asset: Asset, part: ReportScope) -> list[FigureRow]:
    return figures.rows_of(asset, rows.segments(asset, part))


def of_residual(one: layers.Residual, asset: Asset) -> Attributes:
    return {
        "name": one.core.name,
        "chainage": wording.chainage(asset, one.core.chainage_m),
        "taken_on": one.core.taken_on,
        "interface": one.measure.removesuffix("_m"),
        "depth_m": one.depth_m,
        **{f"residual_{name}": getattr(one, name) for name in ("uncalibrated_m", "held_out_m", "calibrated_m")},
        "use": one.use,
    }


def residuals_in(asset: Asset, part: ReportScope) -> Iterator[tuple[float, layers.Residual]]:
    """Each with its distance along the asset."""
    for one in layers.residuals(asset) if asset.is_linear else ():
        found_m = alignment_of(asset).distances_of(one.core.chainage_m)[(one.core.occurrence or 1) - 1 :]
        if found_m and part.from_m <= found_m[0] <= part.to_m:
            yield found_m[0], one
