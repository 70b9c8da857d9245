"""Builds the shipped network of `detectors.appearance`: `python -m underfoot.training.appearance_export`."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn.functional import interpolate

from underfoot.detectors.appearance import NETWORK_FILE, PATCH_PX
from underfoot.detectors.networks.embfreq_net import standardised
from underfoot.training.pretrained import published

SOURCE = "timm/vit_small_patch14_dinov2.lvd142m"
POSITION_PATCHES = 12  # the side of the table of positions, which is stretched to each picture


class _AnySize(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = published(SOURCE).eval()
        self.network.set_input_size((POSITION_PATCHES * PATCH_PX,) * 2)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        network = self.network
        patches = network.patch_embed.proj(standardised(pictures.permute(0, 3, 1, 2).float()))
        positions = network.pos_embed[:, 1:].reshape(1, POSITION_PATCHES, POSITION_PATCHES, -1).permute(0, 3, 1, 2)
        patches = (patches + interpolate(positions, patches.shape[2:], mode="bicubic")).permute(0, 2, 3, 1)
        tokens = torch.cat([network.cls_token + network.pos_embed[:, :1], patches.flatten(1, 2)], 1)
        tokens = network.norm(network.blocks(tokens))
        return tokens[:, 0], tokens[:, 1:].reshape(patches.shape)


def export_network(path: Path) -> None:
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        floats = Path(scratch, "floats.onnx")
        torch.onnx.export(
            _AnySize().eval(),
            (torch.zeros(1, 8 * PATCH_PX, 8 * PATCH_PX, 3, dtype=torch.uint8),),
            floats,
            input_names=["picture"],
            output_names=["whole", "patches"],
            dynamic_axes={name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in ("picture", "patches")},
            opset_version=17,
            dynamo=False,
        )
        # With the full range of 8 bits, sums overflow on processors that lack VNNI.
        quantize_dynamic(floats, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)


if __name__ == "__main__":
    export_network(NETWORK_FILE)
