"""Sliding stand-ins for global pooling and global attention, which would tie a result to the window's size."""

import torch
from torch import Tensor
from torch.nn import functional

POOLING_REACH_PX = 32
ATTENTION_REACH_PX = 64


def local_mean(features: Tensor, reach: int, row_step: int = 1) -> Tensor:
    """The mean of the cells up to `reach` rows and columns away, at every `row_step`th row. Edge cells repeat."""
    padded = functional.pad(features, (reach,) * 4, mode="replicate")
    return functional.avg_pool2d(padded, 2 * reach + 1, stride=(row_step, 1))


def column_attention(query: Tensor, key: Tensor, value: Tensor, reach: int, key_step: int = 1) -> Tensor:
    """Scaled dot-product attention from each cell to the cells of its own column that are up to `reach` rows away.

    All three are (batch, channels, rows, columns); `key` and `value` hold every `key_step`th row.
    """
    rows = torch.arange(query.shape[2], device=query.device)
    key_rows = torch.arange(key.shape[2], device=key.device) * key_step
    too_far = (rows[:, None] - key_rows).abs() > reach
    scores = query.permute(0, 3, 2, 1) @ key.permute(0, 3, 1, 2) * query.shape[1] ** -0.5
    weights = scores.masked_fill(too_far, -torch.inf).softmax(-1)
    return (weights @ value.permute(0, 3, 2, 1)).permute(0, 3, 2, 1)


def doubled(features: Tensor) -> Tensor:
    """The same map at half the stride."""
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


def neighbours(features: Tensor) -> Tensor:
    """(batch, channels, 9, rows, columns): the 3 x 3 cells round each cell. Zero lies past the edge."""
    rows, columns = features.shape[2:]
    padded = functional.pad(features, (1,) * 4)
    return torch.stack([padded[:, :, y : y + rows, x : x + columns] for y in range(3) for x in range(3)], 2)
