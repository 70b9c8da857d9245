"""A detector's whole network, put together from its paper's trunk or from its stock base."""

from collections.abc import Collection
from typing import Self

from safetensors.torch import load
from torch import nn
from ultralytics.utils.torch_utils import initialize_weights

from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import CATALOGUE, PHOTO_DETECTORS
from underfoot.detectors.networks.acf_yolo import AcfYolo
from underfoot.detectors.networks.daykd import Daykd, Keypoints
from underfoot.detectors.networks.embfreq_net import EmbFreqNet
from underfoot.detectors.networks.gpr_tsbinet import GprTsbiNet
from underfoot.detectors.networks.heads import PaperYolo, StockYolo, Yolo
from underfoot.detectors.networks.trunk import INPUT_CHANNELS, Trunk
from underfoot.detectors.networks.yolo_dgw import YoloDgw
from underfoot.errors import InputError

# Each paper's trunk, and the network of ultralytics that it starts from.
PAPERS: dict[str, tuple[type[Trunk], str]] = {
    "hyperbola": (Daykd, "yolo11n"),
    "mud_pumping": (YoloDgw, "yolov8n"),
    "road_voids": (AcfYolo, "yolov8n"),
    "grounding_lines": (GprTsbiNet, "yolov9t"),
    "embankment": (EmbFreqNet, "yolo11n"),
}


class Stages(nn.Module):
    """The stage that finds boxes and, for hyperbolas, the one that sets keypoints. Untrained."""

    def __init__(self, detector: str, width: int, depth: int, without: Collection[str], stock: bool) -> None:
        super().__init__()
        (trunk, base), classes = PAPERS[detector], len(CATALOGUE[detector].labels)
        if unknown := set(without) - set(trunk.BLOCKS):
            raise InputError(
                "There is no block {}; choose from {}", ", ".join(sorted(unknown)), ", ".join(trunk.BLOCKS)
            )
        self.name = base if stock else CATALOGUE[detector].network
        self.blocks = [] if stock else [block for block in trunk.BLOCKS if block not in without]
        channels = 3 if detector in PHOTO_DETECTORS else INPUT_CHANNELS
        self.boxes: Yolo = (
            StockYolo(base, classes, channels) if stock else PaperYolo(trunk(width, depth, without), classes)
        )
        self.keypoints = Keypoints(width, depth, without) if trunk is Daykd and not stock else None
        initialize_weights(self)

    @classmethod
    def trained(cls, card: Card, weights: bytes) -> Self:
        """The network that a card describes, with the contents of its safetensors file."""
        (trunk, base), network = PAPERS[card.detector], card.network
        without = [block for block in trunk.BLOCKS if block not in network["blocks"]]
        stages = cls(card.detector, network["width"], network["depth"], without, network["name"] == base)
        stages.load_state_dict(load(weights))
        return stages.eval()
