"""Draws, describes, joins, deletes and reviews utility runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import shapely
from django.contrib.auth.models import User
from django.db.models import F, Max, QuerySet

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.plane import lengths_along
from underfoot.geo.site import Site
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Asset, Defect, RadarLine, State, UtilityRun
from underfoot.inspections.placing.utility_runs import drawn_on_plan, follow_links
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.shapes import locked, shape_of
from underfoot.pipeline.conductors import courses

VERDICTS = (State.UNREVIEWED, State.CONFIRMED, State.REJECTED)
MOST_POINTS, DEEPEST_M = 2000, 100
_SHORTEST_M, _FARTHEST_M = 0.01, 1e7
_STRAIGHT_M = 0.005  # A point nearer than this to the line between its neighbours is no corner.

Points = Sequence[Sequence[float]]


def draw(asset: Asset, user: User, points: Points, frame: str, **details: Any) -> UtilityRun:
    """Points are x and y in metres if `frame` is "grid", and longitude and latitude if it is "globe"."""
    with locked(asset.pk) as asset:
        last = asset.utility_runs.aggregate(last=Max("number", default=0))["last"]
        run = UtilityRun(asset=asset, number=last + 1, state=State.CONFIRMED, version=1, length_m=0, **details)
        _set_course(run, asset, points, frame)
        run.depth_m = run.entered_depth_m
        run.save()
        audit.record("run.drawn", run, by=user, points=len(points), **details)
        follow_links(asset, shape_of(asset))
    run.refresh_from_db()
    return run


def change(
    run: UtilityRun,
    user: User,
    *,
    version: int | None = None,
    points: Points | None = None,
    frame: str = "",
    **details: Any,
) -> None:
    """Change its `DETAILS`, or its course. With an empty list of points, it follows its picks again."""
    with _changing(run, version) as asset:
        if points:
            _set_course(run, asset, points, frame)
        elif points is not None:
            if not run.finding_ids:
                raise InputError("{} has no picks to follow.", run.reference)
            run.drawn_points, run.drawn_frame = None, ""
        changed = {name: value for name, value in details.items() if value != getattr(run, name)}
        if "entered_depth_m" in changed:  # or a run with no picks would keep the depth that was taken back
            run.plan = [[x_m, y_m, None] for x_m, y_m, _ in run.plan]
        for name, value in changed.items():
            setattr(run, name, value)
        course = {} if points is None else {"course": f"{len(points)} points" if points else "by its picks"}
        audit.record("run.changed", run, by=user, **changed, **course)


def join(run: UtilityRun, other: UtilityRun, user: User, *, version: int | None = None) -> None:
    """By their nearest ends. The first keeps its reference, and takes what only the other had been given."""
    with _changing(run, version) as asset:
        other.refresh_from_db()
        if other == run or asset.utility_runs.on_plan().filter(pk__in=[run.pk, other.pk]).count() < 2:
            raise InputError("Choose two different runs that are on this plan.")
        if (run.geometry is None) != (other.geometry is None):
            raise InputError("One of them is on the map and the other on a local grid, so they cannot be joined.")
        _take_details(run, other)
        if not all(one.is_detected and not one.drawn_points for one in (run, other)):
            points = courses.joined([np.array(corners(one)) for one in (run, other)])
            _set_course(run, asset, points.tolist(), frame_of(run))
        run.finding_ids = [*run.finding_ids, *other.finding_ids]
        run.state = run.state if run.state == other.state else State.UNREVIEWED
        UtilityRun.objects.filter(pk=other.pk).update(joined_into=run, version=F("version") + 1)
        audit.record("run.joined", run, by=user, other=other.reference)


def delete(run: UtilityRun, user: User, *, version: int | None = None) -> None:
    """Take it off the plan. Its picks stay, with their ratings."""
    with _changing(run, version):
        run.is_deleted = True
        audit.record("run.deleted", run, by=user)


def restore(run: UtilityRun, user: User, *, version: int | None = None) -> None:
    """Put back one that was deleted, or part it from the run that it was joined to."""
    with _changing(run, version):
        if whole := run.joined_into:
            kept = [pk for pk in whole.finding_ids if pk not in run.finding_ids]
            UtilityRun.objects.filter(pk=whole.pk).update(finding_ids=kept, version=F("version") + 1)
        run.is_deleted, run.joined_into = False, None
        audit.record("run.restored", run, by=user)


def review(run: UtilityRun, user: User, verdict: str, *, version: int | None = None) -> None:
    """Its picks take the verdict too, but for those that were checked on site or given another by themselves."""
    with locked(run.asset_id) as asset:
        _require_seen(run, version)
        if run.joined_into:
            raise InputError("{} is now part of {}. Review that instead.", run.reference, run.joined_into.reference)
        _give_verdict(asset, [run], user, verdict)


def confirm_unreviewed(asset: Asset, user: User, type: str = "") -> int:
    """Confirm every unreviewed run on the plan, and give a type to those of them that have none. Says how many."""
    with locked(asset.pk) as asset:
        waiting = asset.utility_runs.on_plan().filter(state=State.UNREVIEWED)
        for run in waiting.filter(type=UtilityRun.Type.UNKNOWN) if type else ():
            audit.record("run.changed", run, by=user, type=type)
            UtilityRun.objects.filter(pk=run.pk).update(type=type)
        _give_verdict(asset, runs := list(waiting), user, State.CONFIRMED)
    return len(runs)


def picks_of(run: UtilityRun) -> QuerySet:
    return Defect.objects.filter(findings__in=run.finding_ids).distinct()


def frame_of(run: UtilityRun) -> str:
    return "grid" if run.geometry is None else "globe"


def corners(run: UtilityRun) -> list[list[float]]:
    """The points by which it is reshaped, in the frame in which it is shown."""
    line = shapely.LineString([(x_m, y_m, index) for index, (x_m, y_m, _) in enumerate(run.plan)])
    kept = shapely.get_coordinates(line.simplify(_STRAIGHT_M), include_z=True)[:, 2].astype(int)
    return np.array(run.geometry.coords if run.geometry else run.plan, dtype=float)[kept, :2].tolist()


def _give_verdict(asset: Asset, runs: Sequence[UtilityRun], user: User, verdict: str) -> None:
    if verdict not in VERDICTS:
        raise InputError("A run's verdict is one of {}.", ", ".join(VERDICTS))
    picks: list[Defect] = []
    for run in runs:
        audit.record("run.reviewed", run, by=user, verdict=verdict)
        following = picks_of(run).filter(state__in=(State.UNREVIEWED, run.state)).exclude(state=verdict)
        picks += following.exclude(findings__checks__isnull=False)
    asset.utility_runs.filter(pk__in=[run.pk for run in runs]).update(state=verdict, version=F("version") + 1)
    for start in range(0, len(picks), reviews.MOST_AT_ONCE):
        some = picks[start : start + reviews.MOST_AT_ONCE]
        reviews.review_many(some, user, verdict, versions={pick.pk: pick.version for pick in some})


@contextmanager
def _changing(run: UtilityRun, version: int | None) -> Iterator[Asset]:
    with locked(run.asset_id) as asset:
        _require_seen(run, version)
        yield asset
        run.version += 1
        run.save()
        follow_links(asset, shape_of(asset))
    run.refresh_from_db()


def _require_seen(run: UtilityRun, version: int | None) -> None:
    run.refresh_from_db()
    if version not in (None, run.version):
        raise reviews.Conflict("{} has been changed meanwhile. Open it again. Nothing was saved.", run.reference)


def _take_details(run: UtilityRun, other: UtilityRun) -> None:
    for name, blank in (("type", UtilityRun.Type.UNKNOWN), ("owner", ""), ("quality_level", "")):
        if len(given := {getattr(run, name), getattr(other, name)} - {blank}) > 1:
            raise InputError("They differ in {}. Make that the same first.", name.replace("_", " "))
        setattr(run, name, next(iter(given), blank))
    if run.entered_depth_m != other.entered_depth_m:
        raise InputError("They differ in the depth that was entered. Make that the same first.")
    run.note = "\n".join(dict.fromkeys(filter(None, [run.note, other.note])))


def _set_course(run: UtilityRun, asset: Asset, points: Points, frame: str) -> None:
    shape, given = shape_of(asset), _checked_points(points, frame)
    if frame == "grid" and asset.is_linear:
        raise InputError("Along a centre-line, a run is drawn in longitude and latitude.")
    xy_m = drawn_on_plan(given, frame, shape)
    if not np.isfinite(xy_m).all():
        raise InputError("That course is not on the plan of {}. Is its geometry or its grid's origin set?", asset.name)
    if lengths_along(xy_m)[-1] < _SHORTEST_M:
        raise InputError("A run needs at least two points that lie apart.")
    if isinstance(shape, Site) and shape.grid.origin and _is_all_taped(asset):
        given, frame = xy_m, "grid"  # It then moves with the lines, if the grid's origin is corrected.
    run.drawn_points, run.drawn_frame = given.tolist(), frame
    run.plan = [[x_m, y_m, None] for x_m, y_m in xy_m.tolist()]


def _checked_points(points: Points, frame: str) -> FloatArray:
    if frame not in ("grid", "globe"):
        raise InputError("Give the frame of the points: grid, or globe.")
    if not 2 <= len(points) <= MOST_POINTS or any(len(point) != 2 for point in points):
        raise InputError("A run has from 2 to {:,} points, each of two numbers.", MOST_POINTS)
    given = np.array(points, dtype=float)
    if not (np.abs(given) <= ((180, 90) if frame == "globe" else _FARTHEST_M)).all():
        raise InputError("A point is out of range. Each is x and y in metres, or longitude and latitude.")
    return given


def _is_all_taped(asset: Asset) -> bool:
    ways = RadarLine.objects.filter(survey__asset=asset, is_placed=True).values_list("positioning", flat=True)
    return all(way.get("kind") == "grid" and not way.get("origin") for way in ways)
