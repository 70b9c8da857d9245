"""Ground that a reviewer has checked from end to end, and the random spot checks that choose some of it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, Func, JSONField, OuterRef, Q, QuerySet

from underfoot.analyses.registry import LINE_SEARCHES, PHOTO_SEARCHES, SEARCHES
from underfoot.errors import InputError
from underfoot.inspections.models import Asset, Finding, Photo, Project, RadarLine, State, Status
from underfoot.inspections.models.findings import IS_POSSIBLE
from underfoot.inspections.models.learning import CheckedStretch
from underfoot.inspections.models.surveys import MANUAL
from underfoot.messages import all_of

LONGEST_TRACES = 5000  # About two screens: more cannot be looked through at one view.
LOTS, LOT_TRACES = 3, 600
DRAWS = 20  # for each lot that is wanted


@dataclass(frozen=True)
class SpotCheck:
    """A stretch with no finding, drawn at random. A photo has no traces."""

    source: RadarLine | Photo
    first_trace: int | None = None
    last_trace: int | None = None

    @property
    def line(self) -> int | None:
        return self.source.pk if isinstance(self.source, RadarLine) else None

    @property
    def photo(self) -> int | None:
        return None if self.line else self.source.pk


def detectors_of(source: RadarLine | Photo) -> list[str]:
    searches = LINE_SEARCHES if isinstance(source, RadarLine) else PHOTO_SEARCHES
    return [key for key in source.survey.detectors if key in searches]


@transaction.atomic
def mark_checked(
    source: RadarLine | Photo,
    user: User,
    first_trace: int | None = None,
    last_trace: int | None = None,
    detectors: Sequence[str] = (),
    *,
    is_random: bool = False,
) -> list[CheckedStretch]:
    """Record that all that these detectors should find here has a box. By default, they are all that ran on it."""
    possible = detectors_of(source)
    if source.survey.status != Status.DONE or not possible:
        raise InputError("{} has not been processed yet.", source)
    if not set(detectors) <= set(possible):
        raise InputError("{} can be checked for {}, which ran on it.", source, all_of(possible))
    # Nothing can be marked on a line whose search failed, so its defects would be taught as healthy ground.
    if (source.searched if isinstance(source, Photo) else source.measured) is None:
        raise InputError("{} was not searched, so a check of it says nothing of the detector.", source)
    if isinstance(source, Photo):
        if (first_trace, last_trace) != (None, None):
            raise InputError("A photo is checked whole, so it takes no traces.")
        place: dict[str, object] = {"photo": source}
    else:
        first, last = first_trace or 0, min(source.traces - 1 if last_trace is None else last_trace, source.traces - 1)
        if not 0 <= first < last:
            raise InputError(
                "A stretch of {} runs from one trace to a later one, within 0 to {}.", source, source.traces - 1
            )
        if last - first > LONGEST_TRACES:
            raise InputError("At most {:,} traces can be checked at one view. Zoom in.", LONGEST_TRACES)
        place = {"line": source, "first_trace": first, "last_trace": last}
    details = {"user": user, "is_random": is_random}
    return [
        CheckedStretch.objects.filter(detector=key, **place).first()
        or CheckedStretch.objects.create(survey=source.survey, detector=key, **place, **details)
        for key in dict.fromkeys(detectors or possible)
    ]


def withdraw(stretch: CheckedStretch) -> None:
    """The ground is unknown again. Models that have already learned from it keep what they learned."""
    stretch.delete()


def spot_checks(asset: Asset, count: int = LOTS) -> list[SpotCheck]:
    """Every unflagged, unchecked stretch is as likely. They stay the same until one is checked or a survey arrives."""
    done = {"survey__asset": asset, "survey__status": Status.DONE}
    lines = list(RadarLine.objects.filter(**done).exclude(measured=None).values_list("pk", "traces"))
    photos = Photo.objects.filter(findings=None, checked_stretches=None, **done).exclude(searched=None)
    ends = list(accumulate(-(-traces // LOT_TRACES) for _, traces in lines))
    drawn, on_lines, on_photos = list[SpotCheck](), ends[-1] if ends else 0, photos.count()
    dice = random.Random(f"{on_lines} {CheckedStretch.objects.filter(survey__asset=asset, is_random=True).count()}")
    for number in dice.sample(range(on_lines + on_photos), min(on_lines + on_photos, DRAWS * count)):
        if len(drawn) == count:
            break
        if number >= on_lines:
            drawn += map(SpotCheck, photos.select_related("survey")[number - on_lines :][:1])
            continue
        index = next(index for index, end in enumerate(ends) if number < end)
        line = RadarLine.objects.select_related("survey").get(pk=lines[index][0])
        first = (number - (ends[index - 1] if index else 0)) * LOT_TRACES
        last = min(first + LOT_TRACES, line.traces - 1)
        if last > first and _is_unflagged(line, first, last):
            drawn.append(SpotCheck(line, first, last))
    return drawn


def _is_unflagged(line: RadarLine, first: int, last: int) -> bool:
    """Whether some detector searched a stretch and found nothing. Pipes must not keep voids from being sought."""
    if line.checked_stretches.filter(first_trace__lt=last, last_trace__gt=first).exists():
        return False
    items = line.items.filter(is_placed=True, run=line.survey.runs.latest())
    skipped = [(key, one) for key, some in items.values_list("model__detector", "skipped") for one in some]
    blind = {key for key, one in skipped if one["first_trace"] <= first and last <= one["last_trace"]}
    there = line.findings.filter(box__0__lte=last, box__2__gte=first).exclude(state=State.REJECTED).exclude(IS_POSSIBLE)
    flagged = set(there.order_by().values_list("label", flat=True).distinct())
    return any(key not in blind and flagged.isdisjoint(SEARCHES[key].label_keys) for key in detectors_of(line))


def in_project(project: Project, detector_key: str) -> QuerySet:
    return CheckedStretch.objects.filter(survey__asset__project=project, detector=detector_key)


def random_checks(project: Project, detector_key: str) -> dict[str, int]:
    """How many random stretches were checked, and in how many a reviewer found what the detector had missed."""
    added = Finding.objects.filter(
        Q(model__detector=MANUAL) | Q(is_unsupported=True), label__in=SEARCHES[detector_key].label_keys
    )
    added = added.filter(state__in=[State.CONFIRMED, State.REPAIRED])
    drawn = in_project(project, detector_key).filter(is_random=True)
    inside = Q(line=OuterRef("line"), box__0__lte=_as_json("last_trace"), box__2__gte=_as_json("first_trace"))
    missed = drawn.filter(Exists(added.filter(inside | Q(photo=OuterRef("photo")))))
    return {"checked": drawn.count(), "with_a_miss": missed.count()}


def _as_json(name: str) -> Func:
    return Func(OuterRef(name), function="to_jsonb", output_field=JSONField())
