"""What a search of a line found, as records."""

from underfoot.geo.records import to_json
from underfoot.inspections.models import Finding, RunItem
from underfoot.pipeline.lines.detection import LineResult


def findings_of(item: RunItem, result: LineResult) -> list[Finding]:
    """Unsaved, in order along the line."""
    found = [*((one, False) for one in result.detections), *((one, True) for one in result.possible)]
    source = {"survey_id": item.line.survey_id, "line_id": item.line_id, "model_id": item.model_id}
    return [
        Finding(**source, is_weak=is_weak, is_unsupported=is_weak, **to_json(detection))
        for detection, is_weak in sorted(found, key=lambda pair: pair[0].trace)
    ]
