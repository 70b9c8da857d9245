"""EmbFreq-Net: YOLO11 with frequency blocks, here on the features of a MobileNetV4 that can come pretrained."""

from collections.abc import Collection

import timm
from torch import Tensor, nn
from ultralytics.nn.modules import C2PSA, SPPF, C3k2

from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.networks.lfe import c3k2_lfe
from underfoot.detectors.networks.mffpn import Mffpn
from underfoot.detectors.networks.msis import MsisBlock
from underfoot.detectors.networks.mssdh import SharedHead
from underfoot.detectors.networks.trunk import STRIDES, Trunk
from underfoot.detectors.networks.yolo import PanNeck

EARLY_NETWORK = "mobilenetv4_conv_small"


def standardised(image: Tensor) -> Tensor:
    """RGB from 0 to 255, as networks trained on ImageNet expect it."""
    mean, deviation = image.new_tensor([(123.7, 116.3, 103.5), (58.4, 57.1, 57.4)])[:, :, None, None]
    return (image - mean) / deviation


class EmbFreqNet(Trunk):
    """Turns RGB tiles, (batch, 3, TILE_PX, TILE_PX) from 0 to 255, into one feature map for each stride.

    Unlike the radar trunks, it pools over the whole of its input, which is why that has one size.
    """

    BLOCKS = ("lfe", "msis", "mffpn", "mssdh", "lqe", "slide_loss")

    def __init__(self, width: int, depth: int, without: Collection[str] = ()) -> None:
        super().__init__(width, depth, without)
        self.channels = (4 * width, 6 * width, 8 * width)
        self.early = timm.create_model(EARLY_NETWORK, features_only=True, out_indices=(2, 3, 4))
        given = self.early.feature_info.channels()  # type: ignore[operator, union-attr]
        self.stages = nn.ModuleList(
            c3k2_lfe(inputs, outputs, depth, TILE_PX // stride)
            if "lfe" in self.blocks
            else C3k2(inputs, outputs, depth)
            for inputs, outputs, stride in zip(given, self.channels, STRIDES, strict=True)
        )
        coarse = self.channels[-1]
        attention = C2PSA(coarse, coarse, depth)
        if "msis" in self.blocks:
            attention.m = nn.Sequential(*(MsisBlock(attention.c) for _ in range(depth)))
        self.context = nn.Sequential(SPPF(coarse, coarse), attention)
        neck = Mffpn if "mffpn" in self.blocks else PanNeck
        self.neck = neck(self.channels, lambda inputs, outputs: C3k2(inputs, outputs, depth))

    def own_head(self, classes: int) -> nn.Module | None:
        return SharedHead(self.channels, classes, lqe="lqe" in self.blocks) if "mssdh" in self.blocks else None

    def forward(self, image: Tensor) -> list[Tensor]:
        early = self.early(standardised(image))
        fine, middle, coarse = (stage(features) for stage, features in zip(self.stages, early, strict=True))
        return self.neck([fine, middle, self.context(coarse)])
