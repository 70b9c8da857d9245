"""A model's card: what it is, what it learned from, how well it did, and where it may be used."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from underfoot.errors import InputError
from underfoot.messages import shipped

FIELD_TESTED, SIMULATION_TESTED = shipped("tested on field data"), shipped("tested on simulation only")
GROUND_TESTED = shipped("tested on ground-level photos and simulation only, not on real hazards from the air")
CARD_FILE, WEIGHTS_FILE = "card.json", "weights.safetensors"
BOXES_FILE, KEYPOINTS_FILE, JUDGE_FILE = "boxes.onnx", "keypoints.onnx", "judge.safetensors"


@dataclass(frozen=True)
class Card:
    detector: str
    labels: tuple[str, ...]
    paper: str
    network: dict[str, Any]  # name, width, depth, blocks, parameters
    files: dict[str, str]  # SHA-256 by name
    threshold: float
    antenna_mhz: tuple[float, float] | None  # the range in which a radar model may be used
    widest_spacing: str | None
    command: str  # that rebuilds it
    training: dict[str, Any] = field(default_factory=dict)
    data: tuple[str, ...] = ()  # with credits
    evidence: str = SIMULATION_TESTED
    figures: dict[str, Any] = field(default_factory=dict)
    limits: tuple[str, ...] = ()
    possible_threshold: float | None = None  # the lowest score of a possible finding
    name: str = "shipped"  # what findings and reports call it

    @property
    def lowest_score(self) -> float:
        """The lowest score that is kept. From here up to `threshold`, a candidate is a possible finding."""
        return min(self.possible_threshold or self.threshold / 2, self.threshold)

    @property
    def sha256(self) -> str:
        """What tells one model from another: the hash of its network, or of that and its judge's."""
        if JUDGE_FILE not in self.files:
            return self.files[BOXES_FILE]
        return hashlib.sha256((self.files[BOXES_FILE] + self.files[JUDGE_FILE]).encode()).hexdigest()

    def read(self, path: Path) -> bytes:
        """One of the model's files, checked against its hash."""
        stored = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(stored).hexdigest() != self.files.get(path.name):
            raise InputError("{}: missing, or not the file that its card describes", path)
        return stored

    def as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))

    def save(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Card":
        try:
            stored = json.loads((folder / CARD_FILE).read_bytes())
            known: dict[str, Any] = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
            known |= {name: tuple(value) for name, value in known.items() if isinstance(value, list)}
            return cls(**known)
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise InputError("{}: not a trained model ({})", folder, error) from error
