"""DAYKD: YOLO11 with CAFM finds hyperbolas; a second copy of its backbone, with FRFN, sets five keypoints on each."""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, grid_sample
from ultralytics.nn.modules import C2PSA, C3k2, Conv

from underfoot.detectors.networks.trunk import Trunk
from underfoot.detectors.networks.yolo import PanNeck, pooling_pyramid, stem

CROP = 64  # rows and columns of stage 2's input
CROP_HALF_WIDTHS = 3.5  # how far a crop reaches to each side, in half-widths of its box
CROP_ROWS_ABOVE = 28


class Cafm(nn.Module):
    """Convolution and attention fusion: a local branch on shuffled channels, added to attention between channels.

    The attention's Q-K similarities are averaged over the 3 x 3 cells round each, not over the whole window.
    """

    HEAD_CHANNELS = 8

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.heads = channels // self.HEAD_CHANNELS
        self.qkv = nn.Sequential(
            Conv(channels, 3 * channels, act=False), Conv(3 * channels, 3 * channels, 3, g=3 * channels, act=False)
        )
        self.scale = nn.Parameter(torch.ones(self.heads, 1, 1, 1))
        self.project = Conv(channels, channels, act=False)
        self.mix = Conv(channels, channels, act=False)
        self.local = Conv(channels, channels, 3, g=self.heads, act=False)

    def attend(self, x: Tensor) -> Tensor:
        batch, channels, rows, columns = x.shape
        # The batch goes last: a crop has four cells here, which are too few for a processor's vectors.
        q, k, v = self.qkv(x).permute(1, 2, 3, 0).reshape(3, self.heads, self.HEAD_CHANNELS, -1).unbind(0)
        products = (q[:, :, None] * k[:, None]).reshape(-1, rows, columns, batch)
        similarity = _threes(_threes(products, 1), 2).reshape(self.heads, self.HEAD_CHANNELS, self.HEAD_CHANNELS, -1)
        attended = ((similarity * (self.scale / 9)).softmax(2) * v[:, None]).sum(2)
        return self.project(attended.reshape(channels, rows, columns, batch).permute(3, 0, 1, 2))

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, rows, columns = x.shape
        shuffled = self.mix(x).reshape(batch, self.heads, self.HEAD_CHANNELS, -1).transpose(1, 2)
        return self.local(shuffled.reshape(batch, channels, rows, columns)) + self.attend(x)


def _threes(values: Tensor, axis: int) -> Tensor:
    """The sum of each cell and its two neighbours along an axis. Edge cells repeat."""

    def cells(start: int | None, stop: int | None) -> Tensor:
        return values[*[slice(None)] * axis, start:stop]

    before, after = torch.cat([cells(0, 1), cells(0, -1)], axis), torch.cat([cells(1, None), cells(-1, None)], axis)
    return before + values + after


class Frfn(nn.Module):
    """Feature refinement: a partial convolution enhances a quarter of the channels, then a gate thins them all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.part = channels // 4
        self.partial = nn.Conv2d(self.part, self.part, 3, padding=1, bias=False)
        self.expand = nn.Conv2d(channels, 2 * channels, 1)
        self.depthwise = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.project = nn.Conv2d(channels, channels, 1)
        nn.init.zeros_(self.project.weight)  # so that stage 2 starts as stage 1 was left

    def forward(self, x: Tensor) -> Tensor:
        enhanced = torch.cat([self.partial(x[:, : self.part]), x[:, self.part :]], 1)
        gate, value = map(gelu, self.expand(enhanced).split(self.depthwise.in_channels, 1))
        return x + self.project(gelu(self.depthwise(gate)) * value)


class C3k2Frfn(C3k2):
    """C3k2 whose bottlenecks are each followed by FRFN."""

    def __init__(self, c1: int, c2: int, n: int, c3k: bool, e: float = 0.5) -> None:
        super().__init__(c1, c2, n, c3k, e)
        self.refine = nn.ModuleList(Frfn(self.c) for _ in range(n))

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.cv1(x).split(self.c, 1))
        for bottleneck, refine in zip(self.m, self.refine, strict=True):
            parts.append(refine(bottleneck(parts[-1])))
        return self.cv2(torch.cat(parts, 1))


class Backbone(nn.Module):
    def __init__(self, width: int, depth: int, *, cafm: bool, frfn: bool) -> None:
        super().__init__()
        c2, c3, c4, c5 = (width * factor for factor in (2, 4, 6, 8))
        block = C3k2Frfn if frfn else C3k2
        self.channels = (c3, c4, c5)
        self.p3 = nn.Sequential(
            *stem(width), block(c2, c2, depth, False), Conv(c2, c3, 3, 2), block(c3, c3, depth, False)
        )
        self.p4 = nn.Sequential(Conv(c3, c4, 3, 2), block(c4, c4, depth, True))
        attention = C2PSA(c5, c5, depth)
        for layer in attention.m:
            layer.attn = Cafm(c5 // 2) if cafm else Conv(c5 // 2, c5 // 2, act=False)
        self.p5 = nn.Sequential(Conv(c4, c5, 3, 2), block(c5, c5, depth, True), pooling_pyramid(c5), attention)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        p3 = self.p3(image)
        p4 = self.p4(p3)
        return p3, p4, self.p5(p4)


class Daykd(Trunk):
    BLOCKS = ("cafm", "frfn")

    def __init__(self, width: int, depth: int, without: Collection[str] = ()) -> None:
        super().__init__(width, depth, without)
        self.backbone = Backbone(width, depth, cafm="cafm" in self.blocks, frfn=False)
        self.channels = self.backbone.channels
        self.neck = PanNeck(self.channels, lambda inputs, outputs: C3k2(inputs, outputs, depth, False))

    def forward(self, image: Tensor) -> list[Tensor]:
        return self.neck(list(self.backbone(image)))


class Keypoints(nn.Module):
    """Stage 2. It also scores each box afresh, on a crop that is the same wherever the window fell."""

    def __init__(self, width: int, depth: int, without: Collection[str] = ()) -> None:
        super().__init__()
        self.backbone = Backbone(width, depth, cafm="cafm" not in without, frfn="frfn" not in without)
        c3, _, c5 = self.backbone.channels
        self.fine, self.coarse = Conv(c3, 8), Conv(c5, 64)
        self.head = nn.Sequential(
            nn.Linear(8 * (CROP // 8) ** 2 + 64 * (CROP // 32) ** 2, 128), nn.SiLU(), nn.Linear(128, 11)
        )
        self.register_buffer("ticks", (torch.arange(CROP) + 0.5) / CROP, persistent=False)

    def forward(self, canvas: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Keypoints, (batch, boxes, 5, 2) on the canvas, and logits for `boxes`, (batch, boxes, 4).

        A box whose sides are swapped is seen in a mirror.
        """
        batch, channels, rows, columns = canvas.shape
        x, y = (boxes[..., 0:1] + boxes[..., 2:3]) / 2, (boxes[..., 1:2] + boxes[..., 3:4]) / 2
        width = boxes[..., 2:3] - boxes[..., 0:1]
        half_width = torch.where(width < 0, -1.0, 1.0) * (width.abs() / 2).clamp(5, 40)
        ticks = self.get_buffer("ticks")
        across = (x + half_width * CROP_HALF_WIDTHS * (2 * ticks - 1)) * 2 / columns - 1
        down = (y + CROP * ticks - CROP_ROWS_ABOVE) * 2 / rows - 1
        grid = torch.stack(torch.broadcast_tensors(across[:, :, None, :], down[:, :, :, None]), -1)
        crops = grid_sample(canvas.float(), grid.flatten(1, 2), align_corners=False)
        p3, _, p5 = self.backbone(crops.reshape(batch, channels, -1, CROP, CROP).transpose(1, 2).flatten(0, 1))
        out = (
            self.head(torch.cat([self.fine(p3).flatten(1), self.coarse(p5).flatten(1)], 1))
            .float()
            .reshape(batch, -1, 11)
        )
        return torch.stack([x + half_width * out[..., :5], y + 8 * out[..., 5:10]], -1), out[..., 10]
