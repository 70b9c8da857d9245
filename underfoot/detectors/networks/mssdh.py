"""EmbFreq-Net's Multi-Scale Shared Detection Head."""

import torch
from torch import Tensor, nn

from underfoot.detectors.networks.heads import BINS, rare

GROUPS = 8


class Lqe(nn.Module):
    """Localisation quality, equation 19: the sharper a box's four distributions, the surer its class may be."""

    LIKELIEST, HIDDEN = 4, 32

    def __init__(self) -> None:
        super().__init__()
        self.judge = nn.Sequential(
            nn.Conv2d(4 * (self.LIKELIEST + 1), self.HIDDEN, 1), nn.ReLU(), nn.Conv2d(self.HIDDEN, 1, 1, bias=False)
        )

    def forward(self, logits: Tensor, sides: Tensor) -> Tensor:
        peaks = sides.unflatten(1, (4, BINS)).softmax(2).permute(0, 1, 3, 4, 2).topk(self.LIKELIEST).values
        statistics = torch.cat([peaks, peaks.mean(-1, keepdim=True)], -1)
        return logits + self.judge(statistics.permute(0, 1, 4, 2, 3).flatten(1, 2))


class SharedHead(nn.Module):
    """Equations 15 to 18: one set of weights serves every stride, between an adaptor and a scale of its own."""

    def __init__(self, channels: tuple[int, ...], classes: int, *, lqe: bool) -> None:
        super().__init__()
        hidden = channels[0]
        self.adaptors = nn.ModuleList(_normalised(count, hidden, 1) for count in channels)
        self.shared = nn.Sequential(_normalised(hidden, hidden, 3, hidden), _normalised(hidden, hidden, 1))
        self.sides, self.logits = nn.Conv2d(hidden, 4 * BINS, 1), rare(nn.Conv2d(hidden, classes, 1))
        self.scales = nn.Parameter(torch.ones(len(channels)))
        self.quality = Lqe() if lqe else None

    def forward(self, maps: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        levels = []
        for features, adaptor, scale in zip(maps, self.adaptors, self.scales, strict=True):
            shared = self.shared(adaptor(features))
            sides, logits = scale * self.sides(shared), self.logits(shared)
            levels.append((sides, self.quality(logits, sides) if self.quality else logits))
        return levels


def _normalised(inputs: int, outputs: int, size: int, groups: int = 1) -> nn.Module:
    # Batch statistics could not be shared between strides.
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.GroupNorm(GROUPS, outputs), nn.SiLU())
