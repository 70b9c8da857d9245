"""The stock YOLO backbone and neck that the radar papers start from."""

from collections.abc import Callable, Iterable

import torch
from PIL import Image
from torch import Tensor, nn
from ultralytics.nn.modules import SPPF, C2f, Conv
from ultralytics.utils import patches

from underfoot.detectors.networks.neighbourhoods import doubled
from underfoot.detectors.networks.trunk import INPUT_CHANNELS

# ultralytics replaces this with one that answers a damaged picture by importing a plug-in that is not installed.
Image.open = patches._image_open

Layer = Callable[[int, int], nn.Module]  # from its input and output channel counts


def halving_conv(inputs: int, outputs: int) -> nn.Module:
    return Conv(inputs, outputs, 3, 2)


def stem(width: int) -> nn.Sequential:
    """From the image to `2 * width` channels at stride 4."""
    return nn.Sequential(halving_conv(INPUT_CHANNELS, width), halving_conv(width, 2 * width))


def pooling_pyramid(channels: int) -> nn.Module:
    """SPPF, pooling down each column only. The stock pools reach 192 pixels each way: all of a training window."""
    pyramid = SPPF(channels, channels)
    pyramid.m = nn.MaxPool2d((3, 1), stride=1, padding=(1, 0))
    return pyramid


class LayerStack(nn.ModuleList):
    """Runs its layers one after another, and returns what each gave."""

    def forward(self, features: Tensor) -> list[Tensor]:
        maps = []
        for stage in self:
            features = stage(features)
            maps.append(features)
        return maps


class V8Backbone(nn.Module):
    """YOLOv8's backbone, giving maps at strides 8, 16 and 32.

    `downsampling` makes the layer that enters each of those strides. The stage at stride 16 has half the stock
    number of repeats, which shortens the reach along the line.
    """

    def __init__(self, width: int, depth: int, downsampling: Iterable[Layer] = (halving_conv,) * 3) -> None:
        super().__init__()
        self.channels = fine, middle, coarse = 4 * width, 8 * width, 16 * width
        to_fine, to_middle, to_coarse = downsampling
        self.stem = nn.Sequential(*stem(width), C2f(2 * width, 2 * width, depth, shortcut=True))
        self.stages = LayerStack(
            [
                nn.Sequential(to_fine(2 * width, fine), C2f(fine, fine, 2 * depth, shortcut=True)),
                nn.Sequential(to_middle(fine, middle), C2f(middle, middle, depth, shortcut=True)),
                nn.Sequential(
                    to_coarse(middle, coarse), C2f(coarse, coarse, depth, shortcut=True), pooling_pyramid(coarse)
                ),
            ]
        )

    def append_to_stage(self, index: int, block: nn.Module) -> None:
        """End a stage with `block`, which keeps the shape of its input."""
        self.stages[index].add_module(type(block).__name__.lower(), block)

    def forward(self, image: Tensor) -> list[Tensor]:
        return self.stages(self.stem(image))


class PanNeck(nn.Module):
    """The stock neck: a pass from coarse to fine and one back, joining maps by concatenation and then `mixing`."""

    def __init__(self, channels: tuple[int, int, int], mixing: Layer, downsampling: Layer = halving_conv) -> None:
        super().__init__()
        fine, middle, coarse = channels
        self.top_down = mixing(coarse + middle, middle)
        self.fine = mixing(middle + fine, fine)
        self.from_fine = downsampling(fine, fine)
        self.middle = mixing(fine + middle, middle)
        self.from_middle = downsampling(middle, middle)
        self.coarse = mixing(middle + coarse, coarse)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        fine, middle, coarse = maps[-3:]
        middle = self.top_down(torch.cat([doubled(coarse), middle], 1))
        fine = self.fine(torch.cat([doubled(middle), fine], 1))
        middle = self.middle(torch.cat([self.from_fine(fine), middle], 1))
        return [fine, middle, self.coarse(torch.cat([self.from_middle(middle), coarse], 1))]
