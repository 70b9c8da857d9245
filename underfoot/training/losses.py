"""The losses of both stages. Marks are (batch, marks, 15), as the stream gives them.

Where `known` is given, (batch, rows, columns), only the pixels that it holds true may be taught as background.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss
from ultralytics.utils.loss import DFLoss
from ultralytics.utils.metrics import bbox_iou
from ultralytics.utils.tal import TaskAlignedAssigner, bbox2dist

from underfoot.detectors.networks.daykd import Keypoints
from underfoot.detectors.networks.heads import BINS, Guesses
from underfoot.training.examples import UNSURE

PairLoss = Callable[[Tensor, Tensor], Tensor]
BOX_GAIN, CLASS_GAIN, SIDES_GAIN = 3.0, 1.5, 0.75
AUXILIARY_GAIN = 0.25
TRUE_CROPS, GUESSED_CROPS = 2, 4  # from each window, for stage 2


def ciou(predicted: Tensor, target: Tensor) -> Tensor:
    return 1 - bbox_iou(predicted, target, xywh=False, CIoU=True).squeeze(-1)


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, targets, reduction="none")


class BoxLoss:
    """YOLO's loss, except that unsure ground is not taught as background, and a score means "there is a target"
    rather than "this box is tight": real labels are too loose for the latter.
    """

    def __init__(self, classes: int, box_loss: PairLoss, class_loss: PairLoss) -> None:
        self.assigner = TaskAlignedAssigner(topk=6, num_classes=classes, alpha=0.5, beta=4.0)
        self.sides_loss, self.box_loss, self.class_loss = DFLoss(BINS), box_loss, class_loss

    def __call__(self, heads: list[Guesses], marks: Tensor, known: Tensor | None = None) -> Tensor:
        main, *auxiliary = (self._one_head(guesses, marks, known) for guesses in heads)
        return main + AUXILIARY_GAIN * sum(auxiliary)

    def _one_head(self, guesses: Guesses, marks: Tensor, known: Tensor | None) -> Tensor:
        boxes, kinds, real = guesses.boxes, marks[..., :1], marks[..., :1] >= 0
        _, targets, quality, chosen, owner = self.assigner(
            guesses.logits.detach().sigmoid(),
            boxes.detach(),
            guesses.centres,
            kinds.clamp(min=0),
            marks[..., 1:5] * real,
            real,
        )
        best = torch.zeros_like(kinds[..., 0]).scatter_reduce(1, owner, quality.amax(-1), "amax")
        wanted = (quality / (best.gather(1, owner)[..., None] + 1e-12)).sqrt()
        total = wanted.sum().clamp(min=1)

        taught = chosen | ~_in_unsure(guesses.centres.expand(len(marks), -1, -1), marks, known)
        class_loss = (self.class_loss(guesses.logits, wanted).sum(-1) * taught).sum()
        window, cell = chosen.nonzero(as_tuple=True)
        weight, targets, strides = wanted[window, cell].sum(-1), targets[window, cell], guesses.strides[cell]
        box_loss = (self.box_loss(boxes[window, cell], targets) * weight).sum()
        reach = bbox2dist(guesses.centres[cell] / strides, targets / strides, BINS - 1)
        sides_loss = (self.sides_loss(guesses.sides[window, :, :, cell].reshape(-1, BINS), reach)[:, 0] * weight).sum()
        return (BOX_GAIN * box_loss + CLASS_GAIN * class_loss + SIDES_GAIN * sides_loss) / total


def keypoint_loss(
    second: Keypoints, canvas: Tensor, first: Guesses, marks: Tensor, known: Tensor | None = None
) -> Tensor:
    """Stage 2 learns on the true boxes, shaken, and on stage 1's likeliest boxes, right or wrong."""
    real, true_boxes = marks[..., 0] >= 0, marks[..., 1:5]
    picked = (torch.rand_like(marks[..., 0]) + real).topk(TRUE_CROPS).indices
    shaken = _take(true_boxes, picked).clamp(-64, 1024)
    size = (shaken[..., 2:] - shaken[..., :2]).repeat(1, 1, 2)
    boxes = torch.cat([shaken + 0.08 * size * torch.randn_like(size), _likeliest(first, marks, known)], 1).detach()

    centres, true_centres = _centres(boxes), _centres(true_boxes)
    half_width = ((true_boxes[..., 2] - true_boxes[..., 0]) / 2).clamp(min=4)
    apart = (centres[:, :, None] - true_centres[:, None]).abs()
    distance = torch.maximum(apart[..., 0] / (0.55 * half_width[:, None]), apart[..., 1] / 8).masked_fill(
        ~real[:, None], 9
    )
    distance, nearest = distance.min(-1)
    hit = distance < 1
    taught = hit | ((distance > 1.6) & ~_in_unsure(centres, marks, known))

    points, logits = second(canvas, boxes)
    wanted = _take(marks[..., 5:], nearest).unflatten(-1, (5, 2))
    exact = wanted[..., 0].isfinite()
    wanted = torch.cat([_take(true_centres, nearest)[:, :, None], wanted[:, :, 1:].nan_to_num()], 2)
    weight = hit[..., None] * (
        exact * torch.tensor([3, 1, 1, 0.5, 0.5], device=hit.device) + torch.eye(5, device=hit.device)[0]
    )
    unit = torch.stack([_take(half_width[..., None], nearest)[..., 0], torch.full_like(distance, 8)], -1)[:, :, None]
    error = smooth_l1_loss(points / unit, wanted / unit, reduction="none", beta=0.05).sum(-1)
    return (cross_entropy(logits, hit.float()) * taught).sum() / taught.sum().clamp(min=1) + 2 * (
        error * weight
    ).sum() / weight.sum().clamp(min=1)


def _likeliest(first: Guesses, marks: Tensor, known: Tensor | None) -> Tensor:
    """Stage 1's best boxes that lie apart from one another; all but the first are drawn from away from the targets."""
    boxes, logits = first.boxes, first.logits.amax(-1)
    logits = logits + 0.5 * torch.randn_like(logits)
    centres, found = _centres(boxes), []
    on_target = (
        ((centres[:, :, None] - _centres(marks[..., 1:5])[:, None]).abs() < 6).all(-1) & (marks[:, None, :, 0] >= 0)
    ).any(-1)
    logits = logits.masked_fill(_in_unsure(centres, marks, known) & ~on_target, -99)
    for count in range(GUESSED_CROPS):
        found.append(_take(boxes, logits.argmax(1, keepdim=True)))
        logits = logits.masked_fill(
            ((centres - _centres(found[-1])).abs() < 10).all(-1) | (on_target & (count > 0)), -99
        )
    return torch.cat(found, 1)


def _in_unsure(points: Tensor, marks: Tensor, known: Tensor | None) -> Tensor:
    at, boxes = points[:, :, None], marks[:, None, :, 1:5]
    inside = ((at >= boxes[..., :2] - 2) & (at <= boxes[..., 2:] + 2)).all(-1)
    unsure = (inside & (marks[:, None, :, 0] == UNSURE)).any(-1)
    if known is None:
        return unsure
    _, rows, columns = known.shape
    pixel = points[..., 1].long().clamp(0, rows - 1) * columns + points[..., 0].long().clamp(0, columns - 1)
    return unsure | ~known.flatten(1).gather(1, pixel)


def _centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _take(values: Tensor, index: Tensor) -> Tensor:
    return values.gather(1, index[..., None].expand(-1, -1, values.shape[-1]))
