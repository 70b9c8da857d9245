"""A project's reviews as examples for one detector."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import shapely
from django.db.models import Max, OuterRef, Q, QuerySet, Subquery

from underfoot.detectors.catalogue import CATALOGUE, Detector, Entry
from underfoot.detectors.finding import BODY_HEADROOM_PERIODS
from underfoot.geo.segments import merge_intervals
from underfoot.inspections.learning import splitting, stretches
from underfoot.inspections.learning.splitting import Block
from underfoot.inspections.line_files import open_line
from underfoot.inspections.models import Finding, Photo, Project, RadarLine, Reason, Review, State
from underfoot.inspections.models.learning import Split
from underfoot.inspections.models.surveys import MANUAL
from underfoot.inspections.placing.photo_inputs import as_tagged, terrain_of
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.shapes import shape_of
from underfoot.radar.curves import SHOULDER_DROP_PERIODS
from underfoot.radar.setup import Setup
from underfoot.training.adapting.sources import LineSource, PhotoSource
from underfoot.training.adapting.training_examples import Box, Judged, Stretch, Subset, TrainingExample
from underfoot.training.examples import point_box

MOST_SOURCES = 600  # lines or photos: those that were reviewed last
NEAR_TRACES = 2000  # A finding that lies farther than this from all known ground is in no crop.
STATIONS = 500  # to a checked stretch, where its block is looked up


@dataclass
class _Draft:
    """A example whose marks and stretches have their blocks, but not yet their parts."""

    source: RadarLine | Photo
    marks: list[tuple[Judged, int, Block]] = field(default_factory=list)  # each with its defect
    checked: list[tuple[Stretch, Block]] = field(default_factory=list)


def reviewed(project: Project, detector_key: str) -> QuerySet:
    findings = Finding.objects.filter(survey__asset__project=project, label__in=CATALOGUE[detector_key].labels)
    return findings.filter(version__gt=0).exclude(state=State.UNREVIEWED).exclude(_WITHDRAWN)


_WITHDRAWN = Q(model__detector=MANUAL, state=State.REJECTED)  # a box drawn by mistake
_UNJUDGED_POSSIBLE = Q(is_unsupported=True, state=State.UNREVIEWED)  # The model did not report it, so it is no mark.


def examples_of(project: Project, detector_key: str, split: str = "stretch") -> list[TrainingExample]:
    detector = CATALOGUE[detector_key]
    kind, model = ("line", RadarLine) if isinstance(detector, Detector) else ("photo", Photo)
    judged = reviewed(project, detector_key).values(kind).annotate(last=Max("version")).order_by("-last")
    checked = stretches.in_project(project, detector_key).values(kind).annotate(last=Max("pk")).order_by("-last")
    latest = [list(rows.values_list(kind, flat=True)[:MOST_SOURCES]) for rows in (judged, checked)]
    ranked = sorted((rank, pk) for some in latest for rank, pk in enumerate(some))
    sources = model.objects.filter(pk__in=list(dict.fromkeys(pk for _, pk in ranked))[:MOST_SOURCES])
    drafts = [
        _of_line(source, detector) if isinstance(detector, Detector) else _of_photo(source, detector)
        for source in sources.select_related("survey__asset").order_by("pk")
    ]
    return _dealt(drafts, _dealer(drafts, split))


def _dealer(drafts: list[_Draft], split: str) -> Callable[[Block], Subset]:
    if split == Split.STRETCH or not drafts:
        return lambda block: block.part
    last = max((draft.source.survey for draft in drafts), key=lambda survey: (survey.day, survey.pk))
    own = [draft for draft in drafts if draft.source.survey == last]
    held = {block for draft in own for mark, _, block in draft.marks if mark.is_there is not None}
    held |= {block for draft in own for _, block in draft.checked}
    return lambda block: Subset.JUDGE if block in held else Subset.TUNE if block.part == Subset.TUNE else Subset.TRAIN


def _dealt(drafts: list[_Draft], part_of: Callable[[Block], Subset]) -> list[TrainingExample]:
    """A defect that lies across blocks goes whole to one part: the one that is held out most strictly."""
    strictness, of_defect = list(Subset).index, dict[int, Subset]()
    for _, defect, block in (mark for draft in drafts for mark in draft.marks):
        of_defect[defect] = max(part_of(block), of_defect.get(defect, Subset.TRAIN), key=strictness)
    # Checked photos overlap, so one that shares ground with a held-out one is not taught as checked.
    whole = [draft for draft in drafts if draft.checked and getattr(draft.source, "footprint", None)]
    footprints = np.array([shapely.from_wkb(bytes(draft.source.footprint.wkb)) for draft in whole], object)
    ranks = [strictness(part_of(draft.checked[0][1])) for draft in whole]
    for one, other in shapely.STRtree(footprints).query(footprints, "intersects").T:
        if ranks[one] < ranks[other]:
            whole[one].checked = []
    return [
        TrainingExample(
            _source(draft.source),
            tuple(replace(mark, part=of_defect[defect]) for mark, defect, _ in draft.marks),
            tuple(replace(stretch, part=part_of(block)) for stretch, block in draft.checked),
            draft.source.survey.is_simulated,
        )
        for draft in drafts
    ]


def _of_photo(photo: Photo, detector: Entry) -> _Draft:
    block = splitting.block_of(photo)
    marks = [(_judged(row, tuple(row["box"]), detector), row["defect"], block) for row in _findings(photo)]
    is_checked = photo.checked_stretches.filter(detector=detector.key).exists()
    return _Draft(photo, marks, [(Stretch(0, photo.width, Subset.TRAIN), block)] if is_checked else [])


def _of_line(line: RadarLine, detector: Detector) -> _Draft:
    placed, draft = place_line(line, shape_of(line.survey.asset)), _Draft(line)
    spans = line.checked_stretches.filter(detector=detector.key).values_list("first_trace", "last_trace")
    travelled_m, spacing_m = placed.travelled_m(), placed.sampling.trace_spacing_m or 0
    for first, last in merge_intervals(spans):
        traces = np.linspace(first, last, min(int(last - first), STATIONS * math.ceil((last - first) / 5000)) + 1)
        along_m = traces * spacing_m if travelled_m is None else np.interp(traces, np.arange(line.traces), travelled_m)
        start = 0
        for block, run in groupby(splitting.blocks_along(line, placed, (traces[1:] + traces[:-1]) / 2, detector.key)):
            stop = start + len(list(run))
            length_m = float(along_m[stop] - along_m[start])
            draft.checked.append((Stretch(float(traces[start]), float(traces[stop]), Subset.TRAIN, length_m), block))
            start = stop

    # Every body makes hyperbolas, so a detector of points must not be taught that there is none in it.
    findings = _findings(line) if detector.finds_points else _findings(line).exclude(apex__isnull=False)
    known = [*spans, *findings.filter(version__gt=0).values_list("box__0", "box__2")]
    near = Q(pk=None)
    for first, last in merge_intervals([(first - NEAR_TRACES, last + NEAR_TRACES) for first, last in known]):
        near |= Q(box__2__gte=first, box__0__lte=last)
    rows = list(findings.filter(near))
    middles = np.array([(row["box"][0] + row["box"][2]) / 2 for row in rows])
    for row, block in zip(
        rows, splitting.blocks_along(line, placed, middles, detector.key) if rows else [], strict=True
    ):
        box = _as_the_network_draws(row, line.measured["period_samples"])
        draft.marks.append((_judged(row, box, detector), row["defect"], block))
    return draft


def _findings(source: RadarLine | Photo) -> QuerySet:
    verdicts = Review.objects.filter(findings=OuterRef("pk"), undone_by=None, verdict=State.REJECTED)
    last = (
        verdicts.exclude(kind__in=[Review.Kind.BOX, Review.Kind.VELOCITY, Review.Kind.UNDO])
        .order_by("-pk")
        .values("reason")[:1]
    )
    findings = source.findings.exclude(defect=None).exclude(_WITHDRAWN).exclude(_UNJUDGED_POSSIBLE)
    return findings.annotate(reason=Subquery(last)).values(
        "label", "box", "apex", "echo_sample", "state", "reason", "original", "defect", "model__detector", "is_weak"
    )


def _judged(row: dict[str, Any], box: Box, detector: Entry) -> Judged:
    """A duplicate is a real thing, so its rejection says nothing of the ground."""
    is_false = row["state"] == State.REJECTED
    if row["label"] not in detector.labels or row["state"] == State.UNREVIEWED:
        return Judged(row["label"], box, None, Subset.TRAIN)
    if is_false and row["reason"] == Reason.DUPLICATE:
        return Judged(row["label"], box, None, Subset.TRAIN)
    was_wrong = is_false != row["is_weak"] or row["original"] is not None or row["model__detector"] == MANUAL
    return Judged(row["label"], box, not is_false, Subset.TRAIN, was_wrong)


def _as_the_network_draws(row: dict[str, Any], period: float) -> Box:
    """A person draws from the top of the echo, and round a hyperbola's tails."""
    left, top, right, bottom = row["box"]
    if not row["apex"]:
        return left, row["echo_sample"] - BODY_HEADROOM_PERIODS * period, right, bottom
    half_width = (right - left) / 2
    if row["apex"][1] == top:
        half_width *= min(SHOULDER_DROP_PERIODS * period / (bottom - top), 1) ** 0.5
    return point_box(row["apex"][0], row["apex"][1], half_width, period)


def _source(source: RadarLine | Photo) -> LineSource | PhotoSource:
    if isinstance(source, RadarLine):
        return LineSource(f"line-{source.pk}", partial(_opened_line, source))
    return PhotoSource(f"photo-{source.pk}", partial(_opened_photo, source))


@contextmanager
def _opened_line(line: RadarLine) -> Iterator[Any]:
    with open_line(line) as radargram:
        yield radargram, Setup(**line.entered), place_line(line, shape_of(line.survey.asset)).travelled_m()


@contextmanager
def _opened_photo(photo: Photo) -> Iterator[Any]:
    yield photo.path, as_tagged(photo.read, photo.survey), terrain_of(photo.survey)
