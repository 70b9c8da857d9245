"""The trained networks. What each is for is in `analyses`."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from underfoot.detectors.canvas import Scale
from underfoot.detectors.card import Card
from underfoot.errors import InputError

WEIGHTS = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Entry:
    """A trained network, whether it reads radar lines or photos."""

    key: str
    labels: tuple[str, ...]
    network: str
    paper: str
    folder: Path | None = field(default=None, kw_only=True)  # of a model other than the shipped one

    @property
    def model_folder(self) -> Path:
        return self.folder or WEIGHTS / self.key

    @cached_property
    def card(self) -> Card:
        return Card.load(self.model_folder)


@dataclass(frozen=True)
class Detector(Entry):
    """A detector for radar lines."""

    scale: Scale
    antenna_mhz: tuple[float, float]
    widest_step: float  # between traces, in columns of its canvas
    finds_points: bool = False  # hyperbolas with an apex, as against bodies with a length


DETECTORS = {
    detector.key: detector
    for detector in (
        Detector(
            "hyperbola",
            ("hyperbola",),
            "DAYKD",
            "End-to-End Model Enabled GPR Hyperbolic Keypoint Detection for Automatic Localization of "
            "Underground Targets",
            Scale(rows_per_period=8, columns_per_wavelength=10, deepest_periods=64, widest_column=1.2),
            antenna_mhz=(50, 3000),
            widest_step=5,
            finds_points=True,
        ),
        Detector(
            "mud_pumping",
            ("mud_pumping",),
            "YOLO-DGW",
            "Research on the Application of Time-Frequency Characteristics of GPR in Railway Mud Pumping "
            "Intelligent Detection",
            Scale(rows_per_period=5, columns_per_wavelength=5, deepest_periods=48, column_m=0.16),
            antenna_mhz=(350, 2500),
            widest_step=1.6,
        ),
        Detector(
            "road_voids",
            ("void", "loosening"),
            "ACF-YOLO",
            "An Automated Method for Identifying Voids and Severe Loosening in GPR Images",
            Scale(rows_per_period=8, columns_per_wavelength=6, deepest_periods=48),
            antenna_mhz=(200, 1300),
            widest_step=4,
        ),
        Detector(
            "grounding_lines",
            ("grounding_line",),
            "GPR-TSBiNet",
            "GPR-TSBiNet: An Information Gradient Enrichment Model for GPR B-Scan Small Target Detection",
            Scale(rows_per_period=8, columns_per_wavelength=7, deepest_periods=36),
            antenna_mhz=(250, 1100),
            widest_step=3.5,
            finds_points=True,
        ),
    )
}
EMBANKMENT = Entry(
    "embankment",
    ("piping", "leakage"),
    "EmbFreq-Net",
    "Automated Detection of Embankment Piping and Leakage Hazards Using UAV Visible Light Imagery: "
    "A Frequency-Enhanced Deep Learning Approach for Flood Risk Prevention",
)
PHOTO_DETECTORS = {EMBANKMENT.key: EMBANKMENT}
CATALOGUE: dict[str, Entry] = {**DETECTORS, **PHOTO_DETECTORS}


def detector_named(key: str) -> Detector:
    if key in PHOTO_DETECTORS:
        raise InputError("The {} detector reads photos, not radar lines", key)
    if key not in DETECTORS:
        raise InputError("There is no detector {}; choose from {}", repr(key), ", ".join(DETECTORS))
    return DETECTORS[key]
