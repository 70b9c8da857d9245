"""The hyperbolas that a void makes are not pipes. They are held back, with no defect, in case it is no void.

Every function here expects the asset to be locked.
"""

from itertools import compress

from django.db.models import QuerySet

from underfoot.analyses.labels import BODIES
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Defect, Finding, State
from underfoot.inspections.models.findings import DETECTED, detection_of
from underfoot.inspections.placing.recompute import place_findings
from underfoot.pipeline.lines.echoes import is_echo_of_body

_BODIES = Finding.objects.filter(label__in=BODIES).order_by()


def among(unplaced: QuerySet) -> list[int]:
    """The ids of those that lie in the box of a body that has not been rejected. A weak body holds only weak ones."""
    points, echoes = unplaced.exclude(label__in=BODIES).exclude(line=None).order_by(), []
    # No query here has a join: the findings are new, so the planner takes them for few, and would pair each with each.
    lines = bulk.ids(points.values_list("line", flat=True).distinct())
    for line in _BODIES.filter(line__in=lines).values_list("line", flat=True).distinct():
        if not (rows := _standing_bodies(line)):
            continue
        rows += points.filter(line=line).values_list("pk", "is_weak", *DETECTED)
        are_echoes = is_echo_of_body([detection_of(*row[2:]) for row in rows], [row[1] for row in rows])
        echoes += [row[0] for row in compress(rows, are_echoes)]
    return echoes


def _standing_bodies(line: int) -> list[tuple]:
    bodies = list(_BODIES.filter(line=line).values_list("defect", "pk", "is_weak", *DETECTED))
    defects = Defect.objects.filter(pk__in=bulk.ids(row[0] for row in bodies if row[0]))
    rejected = {pk for pk, state in defects.order_by().values_list("pk", "state") if state == State.REJECTED}
    return [row[1:] for row in bodies if row[0] not in rejected]


def release(asset: Asset, bodies: QuerySet) -> None:
    """Admit what is held back on the lines of these, and is no longer the echo of anything.

    Give none of a survey that is being run: all its new findings are held back.
    """
    held = Finding.objects.filter(defect=None, line__in=set(bodies.order_by().values_list("line", flat=True)))
    if held.exists() and (free := list(held.exclude(pk__in=bulk.ids(among(held))))):
        place_findings(free, asset)
