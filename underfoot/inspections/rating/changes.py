"""Notices what a new rating makes worse, and writes the events."""

from collections.abc import Sequence

from underfoot.inspections import bulk, events
from underfoot.inspections.models import Asset, Defect, Rating, Segment, State
from underfoot.inspections.models.alerts import Event

_RANKS = {rating: rank for rank, rating in enumerate(Rating.values)}


class Watch:
    """Made before these records are rated in place."""

    def __init__(self, defects: Sequence[Defect], segments: Sequence[Segment]) -> None:
        self.defects = [(one, one.rating, one.would_be_act_now) for one in defects]
        self.segments = [(one, one.rating) for one in segments]

    def record_events(self, asset: Asset) -> None:
        """Call once the new ratings are stored."""
        turned = (one for one, _, before in self.defects if one.would_be_act_now and not before)
        if suspects := [one.pk for one in turned if one.state == State.UNREVIEWED]:
            found = events.of_defects(Defect.objects.filter(pk__in=bulk.ids(suspects)))
            events.record(Event.Kind.URGENT_SUSPECT, asset.pk, **found)
        # A new defect has no rating to compare with, and shows in its segment's. "Act now" is always told.
        defects = {
            one.pk: before
            for one, before, _ in self.defects
            if _is_worse(one.rating, before) or (one.rating == Rating.ACT_NOW and not before)
        }
        segments = [(one, before) for one, before in self.segments if _is_worse(one.rating, before)]
        if defects or segments:
            found = events.of_defects(Defect.objects.filter(pk__in=bulk.ids(defects)))
            for listed in found["defects"]:
                listed["rating_before"] = defects[listed["id"]]
            worst = sorted(segments, key=lambda pair: _RANKS[pair[0].rating])[: events.MOST_LISTED]
            found["segments"] = [{"name": one.name, "rating": one.rating, "rating_before": was} for one, was in worst]
            events.record(Event.Kind.RATING_WORSE, asset.pk, segment_count=len(segments), **found)


def _is_worse(rating: str, before: str) -> bool:
    """What has just been made, such as a segment that was cut anew, has no rating before."""
    return bool(before) and _RANKS[rating] < min(_RANKS[before], _RANKS[str(Rating.NO_FINDING)])
