"""What the analyses of a track bed and of a pavement share."""

from dataclasses import dataclass

from underfoot.analyses.definition import Measurement
from underfoot.analyses.inputs import MeasuredLine, Progress
from underfoot.messages import shipped
from underfoot.pipeline.layers.structures import SIMULATION_ONLY, LayerStructure
from underfoot.pipeline.layers.tracking import Tracked, track_line
from underfoot.radar.radargram import Radargram

LIMITS = (
    shipped("A depth is only as good as its velocity. With one that is assumed, it may be wrong by a tenth or more."),
    shipped("A gap means that the interface did not show, never that the layer is sound."),
)


@dataclass(frozen=True)
class SampleKind:
    """What can be measured in a sample from a trial pit, as a percentage and by any method, to calibrate an index."""

    key: str
    measure: str  # the index
    title: str
    calibrated_title: str
    within_days: int | None = None  # For what changes with the weather: it serves one survey, made so near in time.


@dataclass(frozen=True, kw_only=True)
class LayerTracking(Measurement):
    """Gives times, so that a new position, velocity, core or correction needs no new run."""

    input, output = "line", "profile"

    structure: LayerStructure
    sample_kinds: tuple[SampleKind, ...] = ()
    evidence: str = SIMULATION_ONLY

    def run(self, line: MeasuredLine, plate: Radargram | None, progress: Progress) -> Tracked:
        travelled_m = line.placed.travelled_m()
        return track_line(line.radargram, self.structure, line.entered, line.signal, travelled_m, plate, progress)
