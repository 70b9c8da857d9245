"""What people enter about layers: corrections to an interface, cores and trial pits, and design thicknesses."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max, Min
from django.utils import timezone

from underfoot.analyses.layers import LayerTracking
from underfoot.analyses.registry import MEASURES
from underfoot.errors import InputError
from underfoot.geo.files.cores import read_cores
from underfoot.geo.files.import_log import importing
from underfoot.inspections.accounts import audit
from underfoot.inspections.layers import blocks
from underfoot.inspections.line_files import open_line
from underfoot.inspections.models import Asset, RadarLine
from underfoot.inspections.models.layers import Core, LayerCorrection, LineLayers
from underfoot.inspections.placing.layers import update_layers
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.rating import ratings
from underfoot.inspections.shapes import alignment_of, locked, shape_of
from underfoot.inspections.storage.receiving import Upload, on_disk
from underfoot.pipeline.layers.cores import REACH_M
from underfoot.pipeline.layers.depths import ROUGHNESS_M
from underfoot.pipeline.layers.sections import sampling_of
from underfoot.pipeline.layers.tracking import STRETCH, retrack
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

MOST_POINTS, MOST_CORES = 2000, 2000
DEPTHS_M = (0.01, 3.0)
Kind = LayerCorrection.Kind


def correct(line: RadarLine, user: User, measure: str, kind: str, points: Sequence[Sequence[float]]) -> LayerCorrection:
    """`points` are traces and samples: the course as drawn, a rough one to re-track, or the ends of what to erase."""
    tracked = LineLayers.objects.filter(line=line).first()
    if tracked is None or not tracked.scale["interval_ns"]:
        raise InputError("No layers were tracked on {}, so there is nothing to correct.", str(line))
    analysis = blocks.analysis_of(tracked)
    if measure not in analysis.structure.depths:
        raise InputError("The interface is {} or {}.", *analysis.structure.depths)
    course: list[Any] = sorted({trace: [trace, sample] for trace, sample in points}.values())
    if not all(0 <= trace <= line.traces - 1 and 0 <= sample <= line.samples for trace, sample in course):
        raise InputError("Every point must lie on the radargram.")
    if not 2 <= len(course) <= MOST_POINTS:
        raise InputError("Give from 2 to {:,} points, at different traces.", MOST_POINTS)
    ends = {"first_trace": course[0][0], "last_trace": course[-1][0]}
    course = _retracked(tracked, course) if kind == Kind.RETRACKED else course if kind == Kind.DRAWN else []
    with locked(line.survey.asset_id) as asset:
        made = line.layer_corrections.create(measure=measure, kind=kind, points=course, user=user, **ends)
        audit.record("survey.layers_corrected", line.survey, by=user, line=str(line), how=kind, of=measure, **ends)
        _derive_round(made, asset)
    return made


def _retracked(tracked: LineLayers, guide: Sequence[Sequence[float]]) -> list[list[float | None]]:
    line, structure = tracked.line, blocks.analysis_of(tracked).structure
    travelled_m = place_line(line, shape_of(line.survey.asset)).travelled_m()
    with open_line(line) as radargram:
        given = Setup(**line.entered), Signal(**line.measured), travelled_m
        sampling = sampling_of(radargram, structure, *given, has_plate=bool(line.plate))
        if ((sampling.traces >= guide[0][0]) & (sampling.traces <= guide[-1][0])).sum() > STRETCH:
            raise InputError("Re-track up to {:,.0f m} at a time.", STRETCH * sampling.step_m)
        course = retrack(sampling, guide)
    if all(sample is None for _, sample in course):
        raise InputError("No echo shows along that course. Draw it closer to one, or save it as drawn.")
    return course


def take_back(correction: LayerCorrection) -> None:
    with locked(correction.line.survey.asset_id) as asset:
        ends = {"first_trace": correction.first_trace, "last_trace": correction.last_trace}
        audit.record("survey.layers_corrected", correction.line.survey, line=str(correction.line), how="undone", **ends)
        correction.delete()
        _derive_round(correction, asset)


def _derive_round(correction: LayerCorrection, asset: Asset) -> None:
    touched = LineLayers.objects.filter(
        line=correction.line,
        blocks__last_trace__gte=correction.first_trace,
        blocks__first_trace__lte=correction.last_trace,
    )
    from_m, to_m = touched.aggregate(Min("blocks__from_m"), Max("blocks__to_m")).values()
    if from_m is not None:
        update_layers(asset, [(correction.line.survey_id, (from_m - ROUGHNESS_M, to_m + ROUGHNESS_M))])


def _analysis(asset: Asset) -> LayerTracking:
    if not (analysis := blocks.analysis_for(asset)):
        raise InputError("Layers are tracked on railways and roads only.")
    return analysis


def _checked_depths(depths_m: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    if set(depths_m) - set(names):
        raise InputError("The depths are {} and {}.", *names)
    ordered = {name: depths_m[name] for name in names if name in depths_m}
    for depth_m in ordered.values():
        if not DEPTHS_M[0] <= depth_m <= DEPTHS_M[1]:
            raise InputError("A depth must be from {:m} to {:m}, not {:m}. Check its unit.", *DEPTHS_M, depth_m)
    if list(ordered.values()) != sorted(ordered.values()):
        titles = (MEASURES[name].title for name in names)
        raise InputError("“{}” cannot be deeper than “{}”. Both are measured from the surface.", *titles)
    return ordered


def _checked_samples(samples: Mapping[str, float], analysis: LayerTracking) -> dict[str, float]:
    if unknown := set(samples) - {kind.key for kind in analysis.sample_kinds}:
        raise InputError("Samples of this asset's layers have no {}.", min(unknown)[:40])
    for percent in samples.values():
        if not 0 <= percent <= 100:
            raise InputError("A sample's value must be from 0 to 100%, not {:g}.", percent)
    return dict(samples)


def _core(asset: Asset, user: User, taken_on: date | None = None, **given: Any) -> Core:
    alignment = alignment_of(asset)
    alignment.distance_of(given["chainage_m"], given.get("occurrence"))
    given["depths_m"] = _checked_depths(given.get("depths_m", {}), _analysis(asset).structure.depths)
    given["samples"] = _checked_samples(given.get("samples", {}), _analysis(asset))
    if not (given["depths_m"] or given["samples"]):
        raise InputError("Give the depth of at least one interface.")
    given["name"] = (given.get("name") or alignment.format(given["chainage_m"]))[:200]
    return Core(asset=asset, user=user, taken_on=taken_on or timezone.localdate(), **given)


def add_core(asset: Asset, user: User, chainage: str, **given: Any) -> Core:
    """`chainage` is in the asset's notation. The rest are the core's fields."""
    with locked(asset.pk) as current:
        return _add(current, user, [_core(current, user, chainage_m=alignment_of(current).parse(chainage), **given)])[0]


def import_cores(asset: Asset, user: User, upload: Upload) -> tuple[list[Core], list[str]]:
    """Add a table's cores, and give its warnings. One with the name and the chainage of an earlier one replaces it."""
    with locked(asset.pk) as current, on_disk(upload) as path, importing(None) as log:
        cores, analysis = [], _analysis(current)
        names = analysis.structure.depths, [kind.key for kind in analysis.sample_kinds]
        for row, given in read_cores(path, current.notation, *names, MOST_CORES):
            with row.located():
                cores.append(_core(current, user, **given))
        return _add(current, user, cores), list(log.warnings)


def _add(asset: Asset, user: User, cores: Sequence[Core]) -> list[Core]:
    new = {(one.name, one.chainage_m, one.offset_m): one for one in cores}
    replaced = [one for one in asset.cores.all() if (one.name, one.chainage_m, one.offset_m) in new]
    if asset.cores.count() + len(new) - len(replaced) > MOST_CORES:
        raise InputError("An asset may have up to {:,} cores and trial pits.", MOST_CORES)
    made = Core.objects.bulk_create(new.values())
    audit.record("asset.cores_added", asset, by=user, cores=[one.name for one in made])
    _remove(asset, replaced)
    return made


def delete_core(core: Core) -> None:
    with locked(core.asset_id) as asset:
        audit.record("asset.core_deleted", asset, core=core.name, depths_m=core.depths_m, samples=core.samples)
        _remove(asset, list(asset.cores.filter(pk=core.pk)))


def _remove(asset: Asset, cores: Sequence[Core]) -> None:
    """Delete some cores, and calibrate on those that are left."""
    reached = [(None, (one.tie["along_m"] - REACH_M, one.tie["along_m"] + REACH_M)) for one in cores if one.tie]
    Core.objects.filter(pk__in=[one.pk for one in cores]).delete()
    update_layers(asset, reached, must_tie=True)


def set_design_thickness(asset: Asset, depths_m: Mapping[str, float]) -> Asset:
    with locked(asset.pk) as current:
        current.design_thickness = _checked_depths(depths_m, _analysis(current).structure.depths)
        current.save(update_fields=["design_thickness"])
        audit.record("asset.changed", current, design_thickness=current.design_thickness)
        ratings.rate(current)
    return current
