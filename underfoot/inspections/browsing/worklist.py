"""What to look at next: at a desk, and on site."""

from django.contrib.auth.models import User
from django.contrib.gis.db.models.functions import Distance
from django.contrib.gis.geos import Point
from django.db.models import FloatField, Q, QuerySet
from django.db.models.functions import Cast

from underfoot.analyses.labels import INVENTORY
from underfoot.errors import InputError
from underfoot.inspections.models import Defect, State
from underfoot.inspections.models.assets import SEVERITY
from underfoot.inspections.models.findings import IN_QUEUE, IS_CLOSED, IS_WAITING

NEAR_M = 5000


def queue(defects: QuerySet) -> QuerySet:
    """The defects that wait for a review: new or grown suspects on photos, those due soonest, then the surest.

    Inventory follows. Possible findings come after all of those, in the same order.
    """
    return defects.filter(IS_WAITING).order_by(*IN_QUEUE)


def assigned_to(user: User) -> QuerySet:
    """A user's own open defects, the most urgent first."""
    own = Defect.objects.visible_to(user).open().filter(assignee=user)
    return own.select_related("asset__project", "survey").order_by(SEVERITY, "due_on", "asset", "number")


def near(defects: QuerySet, lon: float, lat: float, within_m: float = NEAR_M, *, inventory: bool = False) -> QuerySet:
    """The open defects, nearest first, each with its `away_m`. `inventory` adds pipes, bars and conductors."""
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise InputError("A position is a longitude from -180 to 180 and a latitude from -90 to 90.")
    away_m = Cast(Distance("geometry", Point(lon, lat, srid=4326)), FloatField())
    is_there = ~IS_CLOSED | Q(state=State.REPAIRED, label__in=INVENTORY)  # A pipe whose cover was restored still is.
    listed = defects.reported().filter(is_there) if inventory else defects.open()
    return listed.annotate(away_m=away_m).filter(away_m__lte=within_m).order_by("away_m", "pk")
