"""Stores a survey's picks as linked conductors, pipes or bars, and the spans in which they depart from the design."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any

import shapely
from django.db.models import Q

from underfoot.analyses.labels import INVENTORY
from underfoot.analyses.registry import SEARCHES
from underfoot.geo.assets import Shape
from underfoot.geo.positions import Position, Positions
from underfoot.geo.records import from_json, to_json
from underfoot.geo.site import Site
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, LinkedLine, Span, State, Survey
from underfoot.inspections.models.findings import IS_POSSIBLE
from underfoot.inspections.placing.ground import lines_on_plan
from underfoot.inspections.placing.utility_runs import follow_links
from underfoot.inspections.shapes import stored
from underfoot.pipeline.conductors.design_check import Design, check_design
from underfoot.pipeline.conductors.families import families_of
from underfoot.pipeline.conductors.linking import LinkedRun, link_picks
from underfoot.pipeline.conductors.plan import SAME_COURSE_M, SAME_COURSE_SHARE, on_map
from underfoot.pipeline.conductors.slants import slant_sines
from underfoot.pipeline.conductors.survey_grid import GridPick, Paths


def relink(survey: Survey, asset: Asset, shape: Shape | None) -> dict[int, float]:
    """Link a survey's picks again. Call with the asset locked. Rejected and possible picks are left out.

    Gives, by the id of each pick whose run is crossed at a slant, the sine of the angle.
    """
    survey.linked_lines.all().delete()
    survey.spans.all().delete()
    survey.statistics = {}
    sought = {label: key for key in survey.detectors for label in SEARCHES[key].label_keys if label in INVENTORY}
    lines = survey.lines.only("survey", "assessed_paths").filter(assessed_paths__has_any_keys=list(sought.values()))
    on_plan = lines_on_plan(lines, shape)
    shape, design = shape if on_plan else None, _design(asset)
    sines: dict[int, float] = {}
    for label, detector in sought.items():
        paths = {str(line.pk): line.assessed_paths.get(detector, []) for line in on_plan or lines}
        if sum(map(bool, paths.values())) < (1 if design else 2):  # The picks of one line alone link to nothing.
            continue
        ids, picks = _picks(survey, label, paths)
        runs = link_picks(picks, paths)
        bulk.insert([_linked_line(survey, label, run, ids, shape) for run in runs])
        sines |= {ids[pick]: sine for pick, sine in slant_sines(runs, picks, paths).items()}
        if runs:
            survey.statistics[label] = [to_json(family) | {"runs": len(family.runs)} for family in families_of(runs)]
        # Where conductors were looked for, the design is theirs.
        if design and (label == "grounding_line" or len(sought) == 1):
            spans = check_design(design, runs, picks, paths)
            bulk.insert([_span(survey, span, ids, shape) for span in spans])
    survey.save(update_fields=["statistics"])
    return sines


def supersede(asset: Asset, shape: Shape | None) -> None:
    """Mark the linked lines and spans whose course a later survey has followed. Call after relinking.

    The utility runs then follow the linked lines that stand.
    """
    is_local = isinstance(shape, Site) and shape.plane is None
    courses = defaultdict(list)
    for model in (LinkedLine, Span):
        for course in model.objects.filter(survey__asset=asset).annotate(is_mapped=Q(geometry__isnull=False)):
            course.is_superseded = False
            courses[course.survey_id].append(course)
    surveys = list(asset.surveys.filter(pk__in=courses).only("asset", "surveyed_on", "created_at", "duplicate_of"))
    for survey in surveys:
        later = [
            one
            for one in surveys
            if one.day > survey.day or (one.day == survey.day and one.duplicate_of_id == survey.pk)
        ]
        followed = [
            _on_plan(course).buffer(SAME_COURSE_M)
            for one in later
            for course in courses[one.pk]
            if (is_local or course.is_mapped) and getattr(course, "kind", "") != Span.Kind.NOT_SURVEYED
        ]
        tree = shapely.STRtree(followed)
        for course in courses[survey.pk] if followed else ():
            line = _on_plan(course)
            shared_m = line.intersection(shapely.union_all(tree.geometries[tree.query(line)])).length
            course.is_superseded = (is_local or course.is_mapped) and shared_m > SAME_COURSE_SHARE * line.length
    for model in (LinkedLine, Span):
        bulk.update([one for some in courses.values() for one in some if isinstance(one, model)], ["is_superseded"])
    follow_links(asset, shape)


def _on_plan(course: LinkedLine | Span) -> shapely.LineString:
    return shapely.LineString([point[:2] for point in course.plan])


def _design(asset: Asset) -> Design | None:
    design = from_json(Design, asset.design or {})
    if (asset.minimum_cover_m or 0) > design.least_depth_m:
        design = replace(design, depth_m=asset.minimum_cover_m, depth_tolerance_m=0)
    return None if design == Design() else design


def _picks(survey: Survey, label: str, paths: Paths) -> tuple[list[int], list[GridPick]]:
    findings = survey.findings.filter(label=label, line__in=list(paths)).exclude(defect=None).exclude(IS_POSSIBLE)
    columns = ("pk", "line", "depth_m", "uncertainty_m", "along_from_m", "offset_m", "x_m", "y_m")
    rows = list(
        findings.exclude(defect__state=State.REJECTED).exclude(along_from_m=None, x_m=None).values_list(*columns)
    )
    where = [
        Position(distance_m=along_m, offset_m=offset_m, x_m=x_m, y_m=y_m) for *_, along_m, offset_m, x_m, y_m in rows
    ]
    picks = [
        GridPick(x_m, y_m, depth_m, doubt_m or 0.0, str(line))
        for (_, line, depth_m, doubt_m, *_), (x_m, y_m) in zip(
            rows, Positions.of(where).on_plan().tolist(), strict=True
        )
    ]
    return [row[0] for row in rows], picks


def _course(points: Sequence[Sequence[float | None]], shape: Shape | None) -> dict[str, Any]:
    return {"plan": points, "geometry": stored(on_map(shape, points)) if shape else None}


def _linked_line(survey: Survey, label: str, run: LinkedRun, ids: Sequence[int], shape: Shape | None) -> LinkedLine:
    depths_m = [depth_m for *_, depth_m in run.points if depth_m is not None]
    return LinkedLine(
        survey=survey,
        label=label,
        finding_ids=[ids[pick] for pick in run.picks],
        length_m=run.length_m,
        depth_m=median(depths_m) if depths_m else None,
        least_depth_m=min(depths_m, default=None),
        **_course(run.points, shape),
    )


def _span(survey: Survey, span: Any, ids: Sequence[int], shape: Shape | None) -> Span:
    return Span(
        survey=survey,
        kind=span.status.replace(" ", "_"),
        finding_ids=[ids[pick] for pick in span.picks],
        is_tied=shape is not None,
        length_m=span.length_m,
        depth_m=span.least_depth_m,
        **_course(span.points, shape),
    )
