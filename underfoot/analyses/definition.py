"""The kinds of analysis, by what each reads and what it gives. docs/extending.md has an example of each."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, cast

from underfoot.aerial.landmarks import Landmarks
from underfoot.analyses.inputs import LineToSearch, MeasuredLine, PhotoToSearch, PlacedFlight, Progress
from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector, Entry
from underfoot.detectors.detection import NotAssessed
from underfoot.messages import shipped
from underfoot.pipeline.lines.detection import LineResult, detect_line
from underfoot.pipeline.photos.scanning import Scan

EVERY_KIND = ("railway", "road", "embankment", "substation", "site")  # of asset


@dataclass(frozen=True)
class Label:
    """A class of finding. Its key is stored, so it never changes once it is released."""

    key: str
    title: str
    is_point: bool = False  # A point target has an apex, and is inventory unless a rule makes it a defect.
    stands_alone: bool = False  # It is never matched with another class, nor changed to one.


@dataclass(frozen=True)
class Measure:
    """Something that has a value all along a line. Its key is stored, and ends in its unit, if it has one."""

    key: str
    title: str
    worse: Literal["low", "high"]
    has_design: bool = False  # An asset can be given a design thickness for it.


@dataclass(frozen=True)
class RuleDefinition:
    """Conditions on a defect, and the rating that follows. A condition that is None always holds.

    A rule with a `measure` names no class. It fits a segment in which `from_share` of the values are beyond a limit.
    """

    labels: tuple[str, ...]
    rating: Literal["act_now", "verify", "plan", "monitor"]
    action: str
    due_days: int
    shallower_than_m: float | None = None  # An unknown depth fits, because it may be.
    from_length_m: float | None = None
    from_share: float | None = None  # of a segment, taken up by confirmed defects of its label
    side: Literal["land", "water"] | None = None  # Unless it is known to be on the water side, it may be on land.
    carries_soil: bool | None = None  # by a field check
    has_grown: bool | None = None
    text: str = ""  # a manager's note, which is shown as it was typed. A rule that names no class has only this.
    measure: str | None = None
    limit: float | None = None  # in the measure's unit
    design_share: float | None = None  # in place of a limit: this share of the asset's design thickness, if it has one


@dataclass(frozen=True, kw_only=True)
class Analysis:
    input: ClassVar[Literal["line", "photo", "survey", "flight"]]
    output: ClassVar[Literal["findings", "profile", "raster"]]

    key: str  # stored, like a label's
    title: str
    asset_kinds: tuple[str, ...]  # on which it runs unasked
    # A trained network has the next three on its card.
    version: str = "1"  # Raise it when the results change.
    evidence: str = shipped("not tested")
    limits: tuple[str, ...] = ()  # the gravest first
    measures: tuple[Measure, ...] = ()  # for which it gives segments their figures
    rules: tuple[RuleDefinition, ...] = ()  # the defaults, in the order in which they are tried


@dataclass(frozen=True, kw_only=True)
class Search(Analysis):
    """An analysis whose findings are placed, reviewed and rated. The user can choose it at upload."""

    output = "findings"

    labels: tuple[Label, ...]
    detector: Entry | None = None  # its trained network, if it has one. A project can then adapt it.
    held_out_m: float = 25.0  # the size of the blocks of ground that are held out when it is adapted

    @property
    def label_keys(self) -> tuple[str, ...]:
        return tuple(label.key for label in self.labels)

    @property
    def card(self) -> dict[str, Any]:
        """What is recorded with its findings, and printed in reports."""
        if self.detector:
            return self.detector.card.as_json()
        described = {"name": f"version {self.version}", "evidence": self.evidence}
        return described | {"labels": list(self.label_keys), "limits": list(self.limits)}

    @property
    def sha256(self) -> str:
        return self.detector.card.sha256 if self.detector else hashlib.sha256(self.version.encode()).hexdigest()


def run_network(line: LineToSearch) -> LineResult:
    detector, travelled_m = cast(Detector, line.detector), line.placed.travelled_m()
    return detect_line(line.radargram, detector, line.entered, travelled_m, line.progress, part=line.part)


@dataclass(frozen=True, kw_only=True)
class LineSearch(Search):
    input = "line"

    run: Callable[[LineToSearch], LineResult]
    leaves_holes: bool = False  # The lines on either side cannot make up for a stretch that it did not assess.


@dataclass(frozen=True, kw_only=True)
class PhotoSearch(Search):
    """Landmarks, if it gives any, are used to check the photos' headings."""

    input = "photo"

    run: Callable[[PhotoToSearch], tuple[Scan, Landmarks | None]]
    takes_shares: bool = False  # It can keep to the parts of a photo that no other shows better.


@dataclass(frozen=True)
class Profile:
    traces: FloatArray  # at which the values were measured, in rising order
    values: Mapping[str, FloatArray]  # by a name with its unit, such as "thickness_m". NaN is unknown.
    not_assessed: Sequence[NotAssessed] = ()


@dataclass(frozen=True)
class Raster:
    path: Path  # of a GeoTIFF, in the folder that the analysis was given
    title: str
    metadata: Mapping[str, Any] = field(default_factory=dict)  # as JSON


@dataclass(frozen=True)
class RasterSet:
    rasters: Sequence[Raster]
    left_out: Mapping[MeasuredLine, str] = field(default_factory=dict)  # lines that are in none, each with the reason


@dataclass(frozen=True, kw_only=True)
class Measurement(Analysis):
    """An analysis that runs after the searches, and again when a line's position, settings or velocity change."""

    least_placed_lines: int = 0  # A survey with fewer does not get it.
    follows: str = ""  # the key of a search, if only surveys that ran it get it


@dataclass(frozen=True, kw_only=True)
class LineProfile(Measurement):
    input, output = "line", "profile"

    run: Callable[[MeasuredLine, Progress], Profile]


@dataclass(frozen=True, kw_only=True)
class SurveyRaster(Measurement):
    input, output = "survey", "raster"

    run: Callable[[Sequence[MeasuredLine], Path, Progress], RasterSet]


@dataclass(frozen=True, kw_only=True)
class FlightRaster(Measurement):
    """As a SurveyRaster, but of a survey's photos. It runs again when they move."""

    input, output = "flight", "raster"

    run: Callable[[PlacedFlight, Path, Progress], RasterSet]
