"""What is known of one defect, as its page and its sheet in a PDF list it."""

from django.utils.translation import gettext

from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Defect, Finding
from underfoot.messages import reworded


def defect_facts(defect: Defect) -> list[tuple[str, str]]:
    """A defect's facts, with their titles. What is not known is said so, or left out where it cannot apply."""
    finding, position = defect.best_finding, wording.place(defect)
    known = [
        (gettext("Only possible because"), wording.doubts(defect)),
        (gettext("Chainage") if defect.chainage else gettext("Position"), position),
        (gettext("Offset"), ", ".join(filter(None, [wording.offset(defect.offset_m), wording.side(defect)]))),
        (gettext("Coordinates"), "" if position == wording.coordinates(defect) else wording.coordinates(defect)),
        (
            gettext("Uncertainty"),
            wording.uncertainty(defect)
            and gettext("{uncertainty} in position").format(uncertainty=wording.uncertainty(defect)),
        ),
        (
            gettext("Structure"),
            gettext("On {structure}").format(structure=defect.structure) if defect.structure else "",
        ),
        *(_photo_facts(defect) if finding.photo_id else _radar_facts(defect)),
        (gettext("Score"), _score(defect.score, finding)),
        (gettext("Model"), f"{wording.model(finding.model)}, {reworded(finding.model.evidence)}"),
        (
            gettext("Seen at"),
            wording.along_line(defect) if defect.chainage or defect.x_m is not None or defect.geometry else "",
        ),
        (gettext("Last repaired"), str(defect.repaired_on or "")),
        (gettext("Rule"), str(defect.rule)),
        (gettext("Action"), wording.action(defect)),
        (gettext("Assignee"), str(defect.assignee or "")),
        (gettext("Order number"), defect.order_number),
    ]
    return [(title, text) for title, text in known if text]


def _score(score: float, finding: Finding) -> str:
    if finding.photo_id or not finding.is_weak:
        return f"{score:.2f}"
    if finding.is_unsupported:
        return gettext("{score:.2f}, under the model's threshold").format(score=score)
    return gettext("{score:.2f}, under the model's threshold, but it lines up on another line").format(score=score)


def _radar_facts(defect: Defect) -> list[tuple[str, str]]:
    within = gettext("measured on site") if defect.true_depth_m else wording.depth_range(defect)
    return [
        (
            gettext("Length"),
            gettext("{length} along the line").format(length=wording.metres(defect.length_m))
            if defect.length_m
            else "",
        ),
        (
            gettext("Width"),
            gettext("{width}, from neighbouring passes").format(width=wording.metres(defect.width_m))
            if defect.width_m
            else "",
        ),
        (gettext("Depth to top"), wording.depth(defect.depth_m) + (f" ({within})" if within else "")),
        (gettext("Velocity"), wording.velocity(defect)),
    ]


def _photo_facts(defect: Defect) -> list[tuple[str, str]]:
    return [
        (gettext("Placed by"), wording.sentence(wording.term(defect.placed_by))),
        (gettext("Size"), wording.size(defect) or str(wording.UNKNOWN)),
        (gettext("Seen in"), gettext("{views} of this place").format(views=wording.views(defect))),
        (gettext("On site"), wording.water(defect.carries_soil)),
    ]
