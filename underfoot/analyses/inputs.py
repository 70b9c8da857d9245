"""What an analysis is given."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from underfoot.aerial.landmarks import Link
from underfoot.aerial.photo import AerialImage
from underfoot.detectors.catalogue import Entry
from underfoot.detectors.detection import Detection
from underfoot.geo.datums import DatumShift
from underfoot.geo.placing import PlacedLine
from underfoot.pipeline.decks.figures import BarValues
from underfoot.pipeline.lines.depths import Depth
from underfoot.pipeline.photos.scanning import Share
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain

Progress = Callable[[float], None]  # Call it with 0 to 1. It raises once the job has been cancelled.


@dataclass(frozen=True, eq=False)
class LineToSearch:
    radargram: Radargram
    entered: Setup  # by the user. It overrides the file's own.
    placed: PlacedLine
    progress: Progress
    detector: Entry | None  # the network, with the weights that the project uses
    part: tuple[int, int]  # an index and a count of equal stretches. Only a network is given a long line in parts.


@dataclass(frozen=True, eq=False)
class PhotoToSearch:
    path: Path
    image: AerialImage
    terrain: "Terrain | None"
    detector: Entry | None
    share: Share | None = None  # for a search that `takes_shares`. None is all of the photo.


@dataclass(frozen=True, eq=False)
class PlacedFlight:
    """The photos of a survey that have been read and placed."""

    photos: Sequence[AerialImage]  # with what was entered, and with their headings checked
    path_of: Callable[[AerialImage], Path]  # It fetches the file, if that is on another machine.
    links: Sequence[Link]
    terrain: "Terrain | None" = None
    shift: DatumShift | None = None  # the project's
    poor: Collection[str] = ()  # the names of those that could not all be assessed, such as blurred ones


@dataclass(frozen=True, eq=False)
class MeasuredLine:
    """A line that has been searched and placed."""

    radargram: Radargram
    entered: Setup
    placed: PlacedLine
    signal: Signal  # with the time zero and the velocity that it shares with its neighbours
    velocities: Sequence[tuple[float, str]]  # of its surest findings: m/ns, and where that came from
    depths: Sequence[tuple[Detection, Depth]] = ()  # the very surest of those findings, in full
    dug_velocities: Sequence[float] = ()  # in m/ns, above each finding whose depth was measured on site
    bars: BarValues = field(default_factory=BarValues.none)  # of a deck
