"""What to look at next: at a desk, and on site."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from django.contrib.auth.models import User
from django.contrib.gis.db.models.functions import Distance
from django.contrib.gis.geos import Point
from django.db.models import FloatField, Q, QuerySet
from django.db.models.functions import Cast

from underfoot.analyses.labels import INVENTORY
from underfoot.errors import InputError
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, Rating, SegmentAssignment, Span, State
from underfoot.inspections.models.assets import SEVERITY
from underfoot.inspections.models.findings import IN_QUEUE, IS_CLOSED, IS_WAITING
from underfoot.inspections.presentation import rows, tables
from underfoot.inspections.presentation.features import STYLES
from underfoot.inspections.rating.segment_work import segment_work
from underfoot.inspections.rating.work_lengths import of_segments

NEAR_M = 5000


@dataclass(frozen=True)
class OwnPlace:
    """Work that is no defect: a span, or segments that are rated for what was measured."""

    asset: Asset
    where: str
    what: str
    rating: str
    due_on: date
    order_number: str
    is_simulated: bool
    selection: str  # on the asset's map


def queue(defects: QuerySet) -> QuerySet:
    """The defects that wait for a review: new or grown suspects on photos, those due soonest, then the surest.

    Inventory follows. Possible findings come after all of those, in the same order.
    """
    return defects.filter(IS_WAITING).order_by(*IN_QUEUE)


def assigned_to(user: User) -> QuerySet:
    """A user's own open defects, the most urgent first."""
    own = Defect.objects.visible_to(user).open().filter(assignee=user)
    return own.select_related("asset__project", "survey").order_by(SEVERITY, "due_on", "asset", "number")


def places_assigned_to(user: User) -> list[OwnPlace]:
    """The rest of a user's own open work, the most urgent first."""
    spans = Span.objects.filter(assignee=user).exclude(rating="")
    with_segments = SegmentAssignment.objects.filter(assignee=user).values("asset")
    assets = Asset.objects.visible_to(user).filter(Q(pk__in=spans.values("survey__asset")) | Q(pk__in=with_segments))
    found: list[OwnPlace] = []
    for asset in assets.select_related("project"):
        with wording.in_units(asset.project):
            found += _places(asset, user, spans.filter(survey__asset=asset))
    return sorted(found, key=lambda one: (Rating.values.index(one.rating), one.due_on))


def _places(asset: Asset, user: User, spans: QuerySet) -> Iterator[OwnPlace]:
    course, is_simulated = tables.course(asset), rows.is_simulated(asset)
    for span in spans:
        what, selection = str(STYLES[f"span {span.kind}"].title), f"span={span.pk}"
        yield OwnPlace(asset, course(span), what, span.rating, span.due_on, span.order_number, is_simulated, selection)
    for work in of_segments(asset, [one for one in segment_work(asset) if one.assignment.assignee_id == user.pk]):
        orders, selection = ", ".join(work.order_numbers), f"segment={work.segments[0].pk}"
        yield OwnPlace(asset, work.name, str(work.rule), work.rating, work.due_on, orders, is_simulated, selection)


def near(defects: QuerySet, lon: float, lat: float, within_m: float = NEAR_M, *, inventory: bool = False) -> QuerySet:
    """The open defects, nearest first, each with its `away_m`. `inventory` adds pipes, bars and conductors."""
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise InputError("A position is a longitude from -180 to 180 and a latitude from -90 to 90.")
    away_m = Cast(Distance("geometry", Point(lon, lat, srid=4326)), FloatField())
    is_there = ~IS_CLOSED | Q(state=State.REPAIRED, label__in=INVENTORY)  # A pipe whose cover was restored still is.
    listed = defects.reported().filter(is_there) if inventory else defects.open()
    return listed.annotate(away_m=away_m).filter(away_m__lte=within_m).order_by("away_m", "pk")
