"""The findings whose verdicts would teach a detector most."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import QuerySet

from underfoot.inspections.browsing import worklist
from underfoot.inspections.models import Defect, Finding

SURE_EVERY = 4
CONSIDERED = 4  # from each end of the scores, for each one that is offered


def most_informative(defects: QuerySet, count: int) -> list[Defect]:
    """The least sure first, taking the classes and the lines or photos in turn.

    Every fourth is one of the surest instead, since a model that is sure and wrong has the most to learn.
    Possible findings are not offered: they have the lowest scores, and would crowd out the rest.
    """
    waiting = worklist.queue(defects).filter(is_possible=False)
    queues = [_in_turn(waiting.order_by(order, "pk")[: CONSIDERED * count]) for order in ("score", "-score")]
    offered: dict[int, None] = {}
    while len(offered) < count:
        queue = queues[len(offered) % SURE_EVERY == SURE_EVERY - 1]
        if (pk := next((one for one in queue if one not in offered), None)) is None:
            break
        offered[pk] = None
    found = defects.in_bulk(offered)
    return [found[pk] for pk in offered if pk in found]


def _in_turn(defects: QuerySet) -> Iterator[int]:
    rows = list(defects.values_list("pk", "best_finding"))
    best = Finding.objects.filter(pk__in=[finding for _, finding in rows])
    kind_of = {pk: tuple(kind) for pk, *kind in best.values_list("pk", "label", "line", "photo")}
    seen, turns = Counter[object](), {}
    for pk, finding in rows:
        seen[kind_of.get(finding)] += 1
        turns[pk] = seen[kind_of.get(finding)]
    return iter(sorted(turns, key=turns.__getitem__))
