"""Measures again the few findings of a survey that a reviewer's change can affect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import shapely
from django.db.models import Q, QuerySet

from underfoot.analyses.labels import BODIES, FAMILIES
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Finding, Observation, RadarLine, Survey
from underfoot.inspections.models.findings import IS_CURVED, IS_DUG
from underfoot.inspections.placing import corroboration, measuring, observations
from underfoot.inspections.placing.ground import AssetGround
from underfoot.inspections.placing.measuring import LineSighting
from underfoot.inspections.placing.neighbourhoods import Touched, beside, observation_rows, stretches_of
from underfoot.inspections.placing.positioning import place_again
from underfoot.pipeline.lines.corroboration import HEARD_M
from underfoot.pipeline.lines.echoes import EDGE_SHARE
from underfoot.radar.velocity import NEIGHBOURS

Traces = tuple[float, float]

_CURVES = 2 * NEIGHBOURS  # on each side. Twice those that are heard, because a body's own echoes are not.
_ONE_BY_ONE = 40  # changes on a line. With more, all that lies between them is measured again.

_LINES = RadarLine.objects.defer(*RadarLine.BULKY, "not_assessed")


def place_some(
    survey: Survey, shown: QuerySet, before: Sequence[Finding], ground: AssetGround, touched: Touched
) -> set[str] | None:
    """Replaces their observations, and those of the bodies that they join or leave.

    Gives the labels of all that it measured; or None, with nothing changed, if the whole survey must be placed.
    """
    if any(finding.photo_id for finding in before):
        return None  # Sightings on photos are merged over the whole flight.
    versions, ids = [*before, *shown.filter(pk__in=[finding.pk for finding in before])], set()
    for line in _LINES.filter(pk__in={finding.line_id for finding in before}):
        if (some := _affected(shown, line, [one for one in versions if one.line_id == line.pk])) is None:
            return None
        ids |= some
    sightings = list(_measured(shown, ids, ground))
    if corroboration.is_needed(survey):
        if (turned := _supported_anew(survey, shown, sightings, ground)) is None:
            return None
        sightings = list(_measured(shown, ids := ids | turned, ground))
    defects = set(shown.filter(pk__in=bulk.ids(ids)).exclude(defect=None).values_list("defect", flat=True))
    if survey.lines.count() > 1:
        plans = ground.plans_of([one.placement for one in sightings if not one.finding.apex])
        if None in plans:
            return None  # With no place, there is no telling which bodies it may join.
        stretches_m = [(min(start[0], end[0]), max(start[0], end[0])) for start, end in filter(None, plans)]
        joining = beside(survey.observations.filter(label__in=BODIES), ground.asset, stretches_m)
        defects |= set(joining.order_by().values_list("defect", flat=True))
    seen = observation_rows(Observation.objects.filter(defect__in=bulk.ids(defects)))
    gone = [one for one in seen if one.survey_id == survey.pk]
    members = Finding.objects.filter(observation__in=bulk.ids(one.pk for one in gone))
    if more := set(members.order_by().values_list("pk", flat=True)) - ids:
        sightings = list(_measured(shown, ids | more, ground))
    bulk.delete(Observation.objects.filter(pk__in=bulk.ids(one.pk for one in gone)))
    stored = observations.store_sightings([sightings], ground)
    touched.gone += gone
    touched.come += observation_rows(Observation.objects.filter(pk__in=bulk.ids(stored)))
    return {one.finding.label for one in sightings}


def may_regroup(asset: Asset, findings: Sequence[Finding]) -> list[Finding]:
    """The bodies beside another of their survey, which a rejection or a class may be keeping them from."""
    bodies, touching = [one for one in findings if one.label in BODIES], set()
    for survey in Survey.objects.filter(pk__in={one.survey_id for one in bodies}).only("pk"):
        if survey.lines.count() > 1:
            observed = survey.observations.filter(label__in=BODIES, plan__isnull=False)
            own = observation_rows(observed.filter(pk__in=bulk.ids(one.observation_id for one in bodies)))
            near = observation_rows(beside(observed, asset, stretches_of(own)))
            tree = shapely.STRtree([shapely.LineString(one.plan) for one in near])
            touching |= {
                one.pk for one in own if len(tree.query(shapely.LineString(one.plan), "dwithin", one.reach_m)) > 1
            }
    return [one for one in bodies if one.observation_id in touching]


def _supported_anew(
    survey: Survey, shown: QuerySet, moved: Sequence[LineSighting], ground: AssetGround
) -> set[int] | None:
    """Stores what other lines now say of the weak findings round these, and gives those that changed. None is all."""
    ids = {one.finding.pk for one in moved}
    earlier = Observation.objects.filter(findings__in=bulk.ids(ids)).values_list("plan", flat=True)
    plans = [*earlier, *ground.plans_of([one.placement for one in moved])]
    if None in plans:
        return None  # With no place, there is no telling what lies round it.
    ends_m = [sorted(x_m for x_m, _ in plan) for plan in filter(None, plans)]
    # Families, because a class that was changed has left its old one behind.
    labels = {label for one in moved for label in FAMILIES[one.finding.label]}

    def within(reach_m: float) -> QuerySet:
        near = beside(survey.observations.all(), ground.asset, [(a - reach_m, b + reach_m) for a, b in ends_m])
        return shown.filter(observation__in=near.values("pk"), label__in=labels).order_by()

    weak = {one.finding.pk for one in moved if one.finding.is_weak}
    if not (weak := weak | set(within(HEARD_M).filter(is_weak=True).values_list("pk", flat=True))):
        return set()
    heard = list(_measured(shown, ids | set(within(2 * HEARD_M).values_list("pk", flat=True)), ground, with_picks=True))
    before = {one.finding.pk: corroboration.fields_of(one.finding) for one in heard}
    judged = (
        one.finding for batch in corroboration.with_agreements([heard]) for one in batch if one.finding.pk in weak
    )
    turned = [finding for finding in judged if corroboration.fields_of(finding) != before[finding.pk]]
    bulk.update(turned, corroboration.FIELDS)
    return {finding.pk for finding in turned}


def _affected(shown: QuerySet, line: RadarLine, versions: Sequence[Finding]) -> set[int] | None:
    """The findings whose depths may change, given some as they were and as they are. None is all of the line's."""
    ids, shown = {one.pk for one in versions}, shown.filter(line=line)
    is_last_in_soil = any(one.label != "mud_pumping" for one in versions) and not _in_soil(shown.exclude(pk__in=ids))
    # If a finding that was dug moves, so does every depth on the line.
    if is_last_in_soil or any(one.true_depth_m for one in versions):
        return None
    if len(versions) > _ONE_BY_ONE:
        if not (any(one.curve for one in versions) or shown.filter(IS_CURVED).exists()):
            return ids
        firsts, lasts = zip(*map(_traces, versions), strict=True)
        around = _with_curves(shown, line, (min(firsts), max(lasts)))
        return ids | set(shown.over(line, *around).values_list("pk", flat=True))
    for one in versions:
        first, last = _traces(one)
        if one.curve or (not one.apex and shown.filter(IS_CURVED).over(line, first, last).exists()):
            ids |= set(shown.over(line, *_with_curves(shown, line, (first, last))).values_list("pk", flat=True))
    return ids


def _measured(
    shown: QuerySet, ids: set[int], ground: AssetGround, *, with_picks: bool = False
) -> Iterator[LineSighting]:
    """Measure findings, each with all that its depth rests on: the curves near it, and its line's known depths."""
    on_line = defaultdict(list)
    for finding in Finding.objects.filter(pk__in=bulk.ids(ids)).only("line", "box"):
        on_line[finding.line_id].append(finding)
    for line in _LINES.filter(pk__in=on_line):
        some, wanted = shown.filter(line=line), {one.pk for one in on_line[line.pk]}
        heard = wanted | set(_in_soil(some)) | set(some.filter(IS_DUG).order_by().values_list("pk", flat=True))
        firsts, lasts = zip(*map(_traces, on_line[line.pk]), strict=True)
        if some.filter(IS_CURVED).exists():
            around = _with_curves(some, line, (min(firsts), max(lasts)))
            heard |= set(some.over(line, *around).values_list("pk", flat=True))
        placed, findings = place_again(line, ground.shape), Finding.objects.filter(pk__in=bulk.ids(heard))
        for batch in measuring.measure(line, placed, findings, ground, wanted, with_picks=with_picks):
            yield from batch


def _traces(finding: Finding) -> Traces:
    """A finding's traces, with the edges in which a hyperbola is taken for a body's echo."""
    first, _, last, _ = finding.box
    return first - EDGE_SHARE * (last - first), last + EDGE_SHARE * (last - first)


def _in_soil(findings: QuerySet) -> list[int]:
    """The id of one finding in soil, if there is one. A line with nothing but mud pumping is taken to be of ballast."""
    return list(findings.filter(~Q(label="mud_pumping")).order_by("box__0").values_list("pk", flat=True)[:1])


def _sides(findings: QuerySet, traces: Traces) -> tuple[QuerySet, QuerySet]:
    """The findings that start before and after these traces, nearest first."""
    before, after = findings.filter(box__0__lt=traces[0]), findings.filter(box__0__gte=traces[1])
    return before.order_by("-box__0"), after.order_by("box__0")


def _with_curves(findings: QuerySet, line: RadarLine, traces: Traces) -> Traces:
    before, after = (
        side.values_list("box", flat=True)[_CURVES : _CURVES + 1] for side in _sides(findings.filter(IS_CURVED), traces)
    )
    return before[0][0] if before else 0, after[0][2] if after else line.traces
