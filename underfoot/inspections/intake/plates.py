"""Metal-plate recordings among a survey's files. They calibrate its lines, and are no ground to be searched."""

from dataclasses import replace
from typing import Any

from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.models import Survey
from underfoot.inspections.surveying.originals import Tree
from underfoot.messages import Message, about
from underfoot.pipeline.layers.plates import could_be_plate, plate_for
from underfoot.pipeline.layers.structures import PAVEMENT
from underfoot.radar.reading import Opened

USED = Message("plate", "It is taken for a metal-plate recording: it calibrates the other lines, and is not searched.")


def set_apart(survey: Survey, tree: Tree, opened: Opened) -> tuple[Opened, dict[tuple[str, int], Any], list[Message]]:
    """The lines that are no plates; by name and channel, the plate of each that has one; and what to say of it."""
    analysis = analysis_for(survey.asset)
    plates = list(filter(could_be_plate, opened.lines)) if analysis and analysis.structure is PAVEMENT else []
    chosen = {line: plate for line in opened.lines if line not in plates and (plate := plate_for(line, plates))}
    used = {plate.name for plate in chosen.values()}
    records = {
        (line.name, line.channel): {"name": plate.name, "files": tree.files_of(plate)} for line, plate in chosen.items()
    }
    lines = [line for line in opened.lines if line.name not in used]
    return replace(opened, lines=lines), records, [about(name, USED) for name in sorted(used)]
