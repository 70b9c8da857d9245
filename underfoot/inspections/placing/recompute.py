"""Derives all that follows from detections and settings: positions, depths, defects, coverage and ratings.

It opens no radar file and runs no detector, so a correction takes effect within the request that makes it.
Every function here expects the asset to be locked.
"""

import logging
from collections.abc import Sequence
from itertools import chain

from django.db.models import Q, QuerySet

from underfoot.analyses.labels import INVENTORY
from underfoot.analyses.registry import SEARCHES, default_searches
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Finding, RadarLine, Survey
from underfoot.inspections.placing import (
    corroboration,
    deck_figures,
    defects,
    line_calibration,
    line_parts,
    measuring,
    observations,
    reaches,
    remeasuring,
    true_depths,
)
from underfoot.inspections.placing.flight_placement import place_flight
from underfoot.inspections.placing.ground import AssetGround
from underfoot.inspections.placing.layers import update_layers
from underfoot.inspections.placing.links import relink, supersede
from underfoot.inspections.placing.neighbourhoods import Touched, observation_rows, photo_observations, searched_by
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.placing.stale_results import queue_results
from underfoot.inspections.rating import coverage, ratings
from underfoot.inspections.shapes import locked
from underfoot.messages import Message, Warnings, about, joined


def place_asset(asset: Asset) -> None:
    place_surveys(list(asset.surveys.all()), asset)


def place_stale_assets() -> None:
    """Place the assets that a migration marked, since it changes only facts. It takes each lock itself."""
    for pk in Asset.objects.filter(is_stale=True).values_list("pk", flat=True):
        try:
            with locked(pk) as asset:
                place_asset(asset)
                Asset.objects.filter(pk=pk).update(is_stale=False)
        except Exception:  # One asset must not keep the server from starting.
            logging.getLogger(__name__).exception("Asset %d stays as it was placed, until the next start", pk)


def place_true_depths(asset: Asset) -> None:
    """Update depths after a known depth or a repair has been entered or taken back."""
    if surveys := true_depths.apply_known_depths(asset):
        place_surveys(surveys, asset)


def place_surveys(surveys: Sequence[Survey], asset: Asset, *, admit: Q | None = None) -> None:
    """Findings that a run holds back are left alone, but for those that `admit` selects.

    Only the ground round the surveys is matched and rated again; or all of the asset, if they are all or none.
    """
    ground = AssetGround(asset)
    touched = Touched() if 0 < len(surveys) < asset.surveys.count() else None
    for survey in surveys:
        survey.refresh_from_db()
        if touched:
            touched.searched_m += searched_by(survey)
        _place(survey, ground, touched, admit)
        if touched:
            touched.come += photo_observations(survey)
            touched.searched_m += searched_by(survey)
    _match_and_rate(ground, touched, surveys)
    update_layers(asset, must_tie=touched is None and asset.cores.exists())


def place_findings(findings: Sequence[Finding], asset: Asset) -> None:
    """Place a few findings that a reviewer changed or added, with the same result as placing their surveys.

    Give them as they were before the change. One that has no defect yet is admitted.
    """
    ground, touched, relinked, whole = AssetGround(asset), Touched(), [], []
    admit = Q(pk__in=[finding.pk for finding in findings])
    for survey in Survey.objects.filter(pk__in={finding.survey_id for finding in findings}).order_by("pk"):
        before = [finding for finding in findings if finding.survey_id == survey.pk]
        is_local = not line_calibration.is_moved_by(survey, before)
        labels = remeasuring.place_some(survey, _shown(survey, admit), before, ground, touched) if is_local else None
        if labels is None:
            whole.append(survey)
        elif labels & set(INVENTORY):
            relinked.append(survey)
    remeasured = Finding.objects.filter(observation__in=bulk.ids(one.pk for one in touched.come))
    reaches.update_after_review([*findings, *remeasured.only("line", "depth_m", "echo_sample")])
    for survey in whole:
        _place(survey, ground, touched, admit)
    _match_and_rate(ground, touched, [*whole, *relinked])


def _match_and_rate(ground: AssetGround, touched: Touched | None, relinked: Sequence[Survey]) -> None:
    asset = ground.asset
    scope = defects.update_defects(ground, touched)
    # Depths are settled before any rating, so that no deadline follows a passing estimate.
    if slanted := [one for one in relinked if line_calibration.store_slants(one, relink(one, asset, ground.shape))]:
        scope = _place_again(slanted, ground, scope)
    if dug := true_depths.apply_known_depths(asset):
        scope = _place_again(dug, ground, scope)
    for survey in dict.fromkeys([*slanted, *dug]):
        relink(survey, asset, ground.shape)
    if relinked or dug or touched is None:
        supersede(asset, ground.shape)
    if touched is None or scope is None:
        coverage.measure(asset, ground.shape)
        ratings.rate(asset)
    else:
        covered = coverage.measure(asset, ground.shape, touched.searched_m) if touched.searched_m else set()
        ratings.rate(asset, ratings.Scope(scope.defects, [*touched.gone, *scope.places], covered))


def _place_again(surveys: Sequence[Survey], ground: AssetGround, scope: ratings.Scope | None) -> ratings.Scope | None:
    """Place and match surveys whose depths have moved. Gives what must be rated, with `scope`; None is all."""
    again = Touched()
    for survey in surveys:
        _place(survey, ground, again)
    more = defects.update_defects(ground, again)
    return scope and more and ratings.Scope(scope.defects | more.defects, [*scope.places, *more.places])


def _shown(survey: Survey, admit: Q | None) -> QuerySet:
    return survey.findings.filter(Q(defect__isnull=False) | (admit or Q()))


def _place(survey: Survey, ground: AssetGround, touched: Touched | None, admit: Q | None = None) -> None:
    if touched:
        touched.gone += observation_rows(survey.observations.all())
    bulk.delete(survey.observations.all())
    findings, lines = _shown(survey, admit), list(survey.lines.prefetch_related(line_parts.ITEMS))
    with_picks = corroboration.is_needed(survey)
    placed = [place_line(one, ground.shape) for one in lines]
    line_calibration.share_among(lines, placed, findings)
    measured = (
        measuring.measure(one, where, findings.filter(line=one), ground, with_picks=with_picks)
        for one, where in zip(lines, placed, strict=True)
    )
    observations.store_sightings(corroboration.with_agreements(chain.from_iterable(measured)), ground)
    reaches.measure(lines)
    bulk.update(lines, [*measuring.DERIVED, "measured", "reach"])
    survey.warnings = _warnings(survey, lines) + place_flight(survey, findings, ground)
    survey.save(update_fields=["warnings", "covers"])
    deck_figures.measure(survey, lines, placed, ground.shape)
    queue_results(survey, lines, ground.asset)
    if touched:
        touched.come += observation_rows(survey.observations.all())


def _warnings(survey: Survey, lines: Sequence[RadarLine]) -> list[str]:
    warnings = Warnings(survey.read_warnings)
    skipped = [key for key in default_searches(survey.asset.kind) if key not in survey.detectors]
    if skipped and survey.detectors:
        titles = joined(Message("", "{!l}", SEARCHES[key].title) for key in skipped)
        warnings.add("not_sought", "Not looked for in this survey, so not ruled out by it: {}.", titles)
    starts = {line.name: line.positioning for line in lines if line.positioning["kind"] == "chainage"}
    if len(starts) > 1 and all(spec == survey.positioning for spec in starts.values()):
        warnings.add(
            "same_start",
            "All {} files were given the same start, as passes over the same ground. If one follows another, "
            "position each line.",
            len(starts),
        )
    return [*warnings, *(about(line, warning) for line in lines for warning in line.warnings)]
