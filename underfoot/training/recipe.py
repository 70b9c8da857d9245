"""Everything that decides what a training run makes."""

from dataclasses import dataclass
from pathlib import Path

from underfoot.training.folders import YoloFolder


@dataclass(frozen=True)
class Recipe:
    detector: str
    folders: tuple[YoloFolder, ...] = ()
    healthy: tuple[Path, ...] = ()  # real lines with nothing to find, also used as clutter under simulated targets
    clear_photos: tuple[Path, ...] = ()  # folders of aerial photos with nothing to find
    full_wave: Path | None = None
    start_from: Path | None = None
    pretrained: str | None = None  # a timm model, whose weights start the photo network's early layers
    pretrained_rate: float = 0.1  # how fast those layers learn, against the others
    teacher: str | None = None  # a timm vision transformer, whose features the photo network imitates
    validation_share: float = 0.2
    width: int = 8
    depth: int = 1
    without: tuple[str, ...] = ()
    stock: bool = False  # ultralytics' own network in place of the paper's
    steps: int = 6000
    minutes: float | None = None  # if given, the run is paced by the clock and not by `steps`
    batch: int = 64
    reuse: int = 4  # how often each window is trained on; making one takes longer than a GPU needs for it
    learning_rate: float = 3e-3
    seed: int = 0
