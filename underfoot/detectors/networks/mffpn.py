"""EmbFreq-Net's neck: a feature pyramid that joins scales by frequency."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

from underfoot.detectors.networks.neighbourhoods import doubled, neighbours
from underfoot.detectors.networks.yolo import Layer, halving_conv

COMPRESSED_CHANNELS = 16


def reassemble(features: Tensor, kernels: Tensor) -> Tensor:
    """Each cell becomes a mean of the 3 x 3 round it, weighted by its own kernel, (batch, 9, rows, columns)."""
    return (neighbours(features) * kernels[:, None].to(features.dtype)).sum(2)


def enlarge(features: Tensor, kernels: Tensor) -> Tensor:
    """The same with four kernels to a cell, which doubles the map. Each three rows meet one banded matrix."""
    channels, rows, columns = map(int, features.shape[1:])
    under = torch.arange(2 * columns, device=features.device).repeat(2) // 2
    bands = torch.eye(columns + 2, device=features.device)[torch.stack([under + step for step in range(3)])]
    bands = bands.transpose(1, 2)
    by_row = kernels.reshape(-1, 3, 3, rows, 1, 4 * columns).permute(0, 3, 1, 2, 4, 5)
    padded = functional.pad(features, (1,) * 4).transpose(1, 2)
    threes = torch.cat([padded[:, step : step + rows] for step in range(3)], 3)
    enlarged = threes @ (by_row * bands).sum(3).flatten(2, 3).to(features.dtype)
    return enlarged.transpose(1, 2).reshape(-1, channels, 2 * rows, 2 * columns)


class KernelEncoder(nn.Module):
    """Equation 11: from both compressed maps, a kernel that sums to one for each fine cell."""

    def __init__(self) -> None:
        super().__init__()
        self.inner = nn.Conv2d(COMPRESSED_CHANNELS, COMPRESSED_CHANNELS, 3, padding=1)
        self.outer = nn.Conv2d(COMPRESSED_CHANNELS, 9, 3, padding=1)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        return self.outer(fine + doubled(self.inner(coarse))).softmax(1)


class FaFusion(nn.Module):
    """Equations 10 to 14: the coarse map is smoothed as it is enlarged, and the fine one is sharpened."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.compress_fine = nn.Conv2d(channels, COMPRESSED_CHANNELS, 1)
        self.compress_coarse = nn.Conv2d(channels, COMPRESSED_CHANNELS, 1)
        self.low_pass, self.high_pass = KernelEncoder(), KernelEncoder()

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        compressed = self.compress_fine(fine), self.compress_coarse(coarse)
        enlarged = enlarge(coarse, self.low_pass(*compressed))
        return 2 * fine - reassemble(fine, self.high_pass(*compressed)) + enlarged


class Mffpn(nn.Module):
    """The stock neck, with FAFusion in place of upsampling and concatenation."""

    def __init__(self, channels: tuple[int, int, int], mixing: Layer) -> None:
        super().__init__()
        fine, middle, coarse = channels
        self.narrow_coarse, self.narrow_middle = Conv(coarse, middle), Conv(middle, fine)
        self.fuse_middle, self.fuse_fine = FaFusion(middle), FaFusion(fine)
        self.top_down, self.fine = mixing(middle, middle), mixing(fine, fine)
        self.from_fine, self.middle = halving_conv(fine, fine), mixing(fine + middle, middle)
        self.from_middle, self.coarse = halving_conv(middle, middle), mixing(middle + coarse, coarse)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        fine, middle, coarse = maps
        middle = self.top_down(self.fuse_middle(middle, self.narrow_coarse(coarse)))
        fine = self.fine(self.fuse_fine(fine, self.narrow_middle(middle)))
        middle = self.middle(torch.cat([self.from_fine(fine), middle], 1))
        return [fine, middle, self.coarse(torch.cat([self.from_middle(middle), coarse], 1))]
