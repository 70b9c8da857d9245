"""A trunk with a YOLO head: the whole of a detector's first stage."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.torch_utils import initialize_weights

from underfoot.detectors.networks.trunk import INPUT_CHANNELS, STRIDES, Trunk

BINS = 16  # each side of a box is a distribution over this many strides


@dataclass(frozen=True)
class Guesses:
    """One guess from every cell of every feature map."""

    sides: Tensor  # logits, (batch, 4, BINS, cells)
    logits: Tensor  # (batch, cells, classes)
    centres: Tensor  # (cells, 2), in pixels
    strides: Tensor  # (cells, 1)

    @property
    def boxes(self) -> Tensor:
        """(batch, cells, 4): x0, y0, x1, y1 in pixels."""
        bins = torch.arange(BINS, device=self.sides.device)[:, None]
        reach = (self.sides.softmax(2) * bins).sum(2).transpose(1, 2) * self.strides
        return torch.cat([self.centres - reach[..., :2], self.centres + reach[..., 2:]], -1)


class Head(nn.Module):
    """YOLO's decoupled head, thinner: at these widths the stock one would cost more than the trunk."""

    def __init__(self, channels: tuple[int, ...], classes: int) -> None:
        super().__init__()
        hidden = min(max(channels[0], 32), 48)
        self.shared = nn.ModuleList(Conv(count, hidden, 3) for count in channels)
        self.sides = nn.ModuleList(
            nn.Sequential(Conv(hidden, hidden), nn.Conv2d(hidden, 4 * BINS, 1)) for _ in channels
        )
        self.logits = nn.ModuleList(
            nn.Sequential(Conv(hidden, hidden), rare(nn.Conv2d(hidden, classes, 1))) for _ in channels
        )

    def forward(self, maps: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        shared = [layer(features) for layer, features in zip(self.shared, maps, strict=True)]
        return [(sides(x), logits(x)) for x, sides, logits in zip(shared, self.sides, self.logits, strict=True)]


class Yolo(nn.Module):
    def levels(self, canvas: Tensor) -> list[list[tuple[Tensor, Tensor]]]:
        """For the main head, then any auxiliary one: the side and class logits at each stride."""
        raise NotImplementedError

    def guess(self, canvas: Tensor) -> list[Guesses]:
        return [_gather(levels) for levels in self.levels(canvas)]

    def forward(self, canvas: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes, (batch, cells, 4), and scores, (batch, cells, classes)."""
        main = self.guess(canvas)[0]
        return main.boxes, main.logits.sigmoid()


class PaperYolo(Yolo):
    def __init__(self, trunk: Trunk, classes: int) -> None:
        super().__init__()
        self.trunk = trunk
        self.head = trunk.own_head(classes) or Head(trunk.channels, classes)
        self.auxiliary = Head(trunk.auxiliary_channels, classes) if trunk.auxiliary_channels else None
        initialize_weights(self)

    def levels(self, canvas: Tensor) -> list[list[tuple[Tensor, Tensor]]]:
        maps = self.trunk(canvas)
        return [self.head(maps[:3]), *([self.auxiliary(maps[3:])] if self.auxiliary and maps[3:] else [])]


class StockYolo(Yolo):
    """One of ultralytics' own networks, such as `yolo11n`, untrained, to compare with."""

    def __init__(self, name: str, classes: int, channels: int = INPUT_CHANNELS) -> None:
        super().__init__()
        self.stock: Any = DetectionModel(f"{name}.yaml", ch=channels, nc=classes, verbose=False).model

    def levels(self, canvas: Tensor) -> list[list[tuple[Tensor, Tensor]]]:
        outputs = [canvas]
        for layer in self.stock[:-1]:
            inputs = [outputs[i if i < 0 else i + 1] for i in ([layer.f] if isinstance(layer.f, int) else layer.f)]
            outputs.append(layer(inputs[0] if isinstance(layer.f, int) else inputs))
        head = self.stock[-1]
        return [
            [
                (sides(outputs[i + 1]), logits(outputs[i + 1]))
                for i, sides, logits in zip(head.f, head.cv2, head.cv3, strict=True)
            ]
        ]


def rare(layer: nn.Conv2d) -> nn.Conv2d:
    """The class layer, starting from the belief that targets are rare."""
    assert layer.bias is not None
    nn.init.constant_(layer.bias, -5.0)
    return layer


def _gather(levels: list[tuple[Tensor, Tensor]]) -> Guesses:
    centres, strides = [], []
    for (sides, _), stride in zip(levels, STRIDES, strict=True):
        ones = torch.ones_like(sides[0, 0], dtype=torch.float32)
        centres.append((torch.stack([ones.cumsum(1), ones.cumsum(0)], -1).reshape(-1, 2) - 0.5) * stride)
        strides.append(ones.reshape(-1, 1) * stride)
    sides, logits = (torch.cat([level[part].flatten(2) for level in levels], 2).float() for part in (0, 1))
    sides = sides.reshape(sides.shape[0], 4, BINS, -1)
    return Guesses(sides, logits.transpose(1, 2), torch.cat(centres), torch.cat(strides))
