"""The sets that a model is judged on, each with its tally."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from underfoot.detectors.catalogue import Detector, Entry
from underfoot.training import cases
from underfoot.training.evaluation import MatchCounts, evaluate
from underfoot.training.folders import YoloFolder, read_folder, read_photos
from underfoot.training.photo_evaluation import evaluate_photos, real_cases, simulated_cases

Tallies = dict[str, MatchCounts]


@dataclass(frozen=True)
class Trial:
    """Both methods give the tallies of the real sets, then those of the simulated ones."""

    folders: tuple[YoloFolder, ...]
    split: str
    validation_share: float
    simulated: int  # how many lines or photos
    seed: int

    def on_lines(self, detector: Detector, full_wave: Path | None, healthy_km: float) -> tuple[Tallies, Tallies]:
        real = {self._name(each.path): read_folder(each, self.split, self.validation_share) for each in self.folders}
        made = {
            "simulated": cases.simulated_cases(detector, self.simulated, self.seed),
            "simulated full-wave": cases.full_wave_cases(full_wave, detector) if full_wave else iter(()),
            "simulated healthy": cases.healthy_cases(detector, healthy_km, self.seed),
        }
        return (
            {name: evaluate(detector, cases.picture_cases(pictures, detector)) for name, pictures in real.items()},
            {name: evaluate(detector, lines) for name, lines in made.items()},
        )

    def on_photos(self, detector: Entry, clear_folders: Sequence[Path]) -> tuple[Tallies, Tallies]:
        split = self.split, self.validation_share
        labelled = {self._name(folder.path): read_photos(folder.path, *split) for folder in self.folders}
        clear = {self._name(folder): read_photos(folder, *split, clear=True) for folder in clear_folders}
        ground, hazards = ([photo for photos in sets.values() for photo in photos] for sets in (clear, labelled))
        made = {
            "simulated: painted hazards": simulated_cases(ground, self.simulated, self.seed),
            "simulated: real hazards laid in": simulated_cases(ground, self.simulated, self.seed, hazards),
        }
        return (
            {name: evaluate_photos(detector, real_cases(photos)) for name, photos in (labelled | clear).items()},
            {name: evaluate_photos(detector, photos) for name, photos in made.items()},
        )

    def _name(self, folder: Path) -> str:
        return f"{folder.resolve().name} ({self.split})"
