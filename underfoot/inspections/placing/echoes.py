"""The hyperbolas that a void makes are not pipes. They are held back, with no defect, in case it is no void.

Every function here expects the asset to be locked.
"""

from itertools import compress

from django.db.models import QuerySet

from underfoot.analyses.labels import BODIES
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Finding, State
from underfoot.inspections.models.findings import DETECTED, detection_of
from underfoot.inspections.placing.recompute import place_findings
from underfoot.pipeline.lines.echoes import is_echo_of_body

_BODIES = Finding.objects.filter(label__in=BODIES).order_by()


def among(unplaced: QuerySet) -> list[int]:
    """The ids of those that lie in the box of a body that has not been rejected. A weak body holds only weak ones."""
    bodies, echoes = _BODIES.exclude(defect__state=State.REJECTED), []
    points = unplaced.exclude(label__in=BODIES).order_by()
    for line in bodies.filter(line__in=points.values("line")).values_list("line", flat=True).distinct():
        on_line = (some.filter(line=line).values_list("pk", "is_weak", *DETECTED) for some in (bodies, points))
        rows = [row for some in on_line for row in some]
        are_echoes = is_echo_of_body([detection_of(*row[2:]) for row in rows], [row[1] for row in rows])
        echoes += [row[0] for row in compress(rows, are_echoes)]
    return echoes


def release(asset: Asset, bodies: QuerySet) -> None:
    """Admit what is held back on the lines of these, and is no longer the echo of anything.

    Give none of a survey that is being run: all its new findings are held back.
    """
    held = Finding.objects.filter(defect=None, line__in=bodies.values("line"))
    if held.exists() and (free := list(held.exclude(pk__in=bulk.ids(among(held))))):
        place_findings(free, asset)
