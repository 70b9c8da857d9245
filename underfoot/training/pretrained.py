"""What the photo detector takes from networks that others have trained. A few dozen photos cannot teach it to see."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, layer_norm

from underfoot.detectors.networks.embfreq_net import EARLY_NETWORK, standardised
from underfoot.detectors.networks.neighbourhoods import doubled
from underfoot.errors import InputError

IMITATION_GAIN = 4.0
RIDGE = 1e-2


def load_early_layers(early: nn.Module, source: str) -> None:
    weights = published(source).state_dict()
    try:
        early.load_state_dict({name: weights[name] for name in early.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise InputError("{}: not a {}", source, EARLY_NETWORK) from error


class Teacher:
    """Holds a trunk's maps to those of a vision transformer, such as DINOv2, which is too slow to run on flights."""

    def __init__(self, source: str, trunk: nn.Module, device: str) -> None:
        self.network = published(source).eval().requires_grad_(False).to(device)
        if not hasattr(self.network, "patch_embed"):
            raise InputError("{}: not a vision transformer", source)
        self.maps: list[Tensor] = []
        self.hook = trunk.register_forward_hook(lambda _module, _inputs, maps: setattr(self, "maps", maps))

    def loss(self, tiles: Tensor) -> Tensor:
        """For the tiles that the trunk has just seen."""
        fine, middle, coarse = self.maps
        side = middle.shape[-1] * self.network.patch_embed.patch_size[0]
        if self.network.patch_embed.img_size != (side, side):
            self.network.set_input_size((side, side))
        wanted = self.network.forward_features(standardised(interpolate(tiles, (side, side), mode="bilinear")))
        given = torch.cat([avg_pool2d(fine, 2), middle, doubled(coarse)], 1).permute(0, 2, 3, 1).flatten(0, 2)
        with torch.autocast(tiles.device.type, enabled=False):
            patches = wanted[:, self.network.num_prefix_tokens :].flatten(0, 1)
            return IMITATION_GAIN * unexplained(given.float(), patches.float())


def unexplained(given: Tensor, wanted: Tensor) -> Tensor:
    """The share of the variance of `wanted` that no linear map of `given` explains. Both are (cells, channels).

    The map is solved afresh for each batch, so teaching adds no weights to the model.
    """
    given, wanted = layer_norm(given - given.mean(0), given.shape[1:]), wanted - wanted.mean(0)
    with torch.no_grad():
        ridge = RIDGE * len(given) * torch.eye(given.shape[1], device=given.device)
        mapping = torch.linalg.solve(given.T @ given + ridge, given.T @ wanted)
    return (given @ mapping - wanted).square().mean() / wanted.square().mean()


def published(source: str) -> Any:
    """A timm model, by folder or Hugging Face name. Only safetensors are read: pickles run code."""
    from huggingface_hub import snapshot_download

    try:
        files = ["config.json", "model.safetensors"]
        folder = Path(source if Path(source).is_dir() else snapshot_download(source, allow_patterns=files))
        if all((folder / name).is_file() for name in files):
            return timm.create_model(f"local-dir:{folder}", pretrained=True)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError("{}: cannot be loaded as a timm model ({})", source, str(error).splitlines()[0]) from error
    raise InputError("{}: a timm model holds config.json and model.safetensors", source)
