"""GPR-TSBiNet, for grounding lines."""

from collections.abc import Collection

from torch import Tensor, nn
from ultralytics.nn.modules import ADown, RepNCSPELAN4

from underfoot.detectors.networks.gpr_trans import AuxiliaryBranch, GprTrans, light_elan
from underfoot.detectors.networks.sc_bifpn import ScBiFpn, SpdADown
from underfoot.detectors.networks.trunk import STRIDES, Trunk
from underfoot.detectors.networks.yolo import Layer, LayerStack, PanNeck, halving_conv, pooling_pyramid, stem


class GprTsbiNet(Trunk):
    """YOLOv9 with GPR-Trans at strides 16 and 32, an auxiliary branch while training, and SC-BiFPN as its neck."""

    BLOCKS = ("gpr_trans", "auxiliary", "sc_bifpn", "spd_adown")

    def __init__(self, width: int, depth: int, without: Collection[str] = ()) -> None:
        super().__init__(width, depth, without)
        finest = 2 * width
        self.channels = fine, middle, coarse = 4 * width, 8 * width, 12 * width

        def elan(inputs: int, outputs: int) -> nn.Module:
            return RepNCSPELAN4(inputs, outputs, outputs, outputs // 2, depth)

        def deep_blocks(channels: int, stride: int) -> list[nn.Module]:
            if "gpr_trans" in self.blocks:
                return [GprTrans(channels, stride) for _ in range(depth)]
            return [elan(channels, channels)]

        self.backbone = LayerStack(
            [
                nn.Sequential(*stem(width), light_elan(finest, finest)),
                nn.Sequential(halving_conv(finest, fine), elan(fine, fine)),
                nn.Sequential(ADown(fine, middle), *deep_blocks(middle, STRIDES[1])),
                nn.Sequential(ADown(middle, coarse), *deep_blocks(coarse, STRIDES[2]), pooling_pyramid(coarse)),
            ]
        )
        downsampling: Layer = SpdADown if "spd_adown" in self.blocks else ADown
        self.neck = (
            ScBiFpn((finest, *self.channels), depth, downsampling)
            if "sc_bifpn" in self.blocks
            else PanNeck(self.channels, elan, downsampling)
        )
        if "auxiliary" in self.blocks:
            self.auxiliary = AuxiliaryBranch(width, self.channels)
            self.auxiliary_channels = self.channels

    def forward(self, image: Tensor) -> list[Tensor]:
        backbone_maps = self.backbone(image)
        maps = self.neck(backbone_maps)
        if self.training and self.auxiliary_channels:
            return maps + self.auxiliary(image, backbone_maps[1:])
        return maps
