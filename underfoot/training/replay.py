"""Windows take long to make, so each is trained on several times; and most often those that the model gets wrong."""

import torch
from torch import Tensor

from underfoot.detectors.networks.heads import Guesses
from underfoot.training.stream import NO_MARK

REMEMBERED_BYTES = 400_000_000
LEAST_CHANCE = 0.08  # of a window with no error, against one that is wholly wrong
TIRING = 0.85  # each draw lowers a window's chance, or one with a wrong label would be drawn for ever
NEAR_PX = 12  # a score this close to a box is no false alarm


class Replay:
    def __init__(self, batch: int, steps: int) -> None:
        self._batch, self._steps, self._step = batch, steps, 0
        self._kept: list[Tensor] = []

    def mixed(self, canvas: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        """A batch of these fresh windows and some remembered ones."""
        fresh = len(canvas)
        if not self._kept:
            size = fresh * max(min(REMEMBERED_BYTES // canvas.nbytes, self._steps), 1)
            self._kept = [part.new_empty(size, *part.shape[1:]) for part in (canvas, marks)]
            self._chances, self._draws = torch.zeros(2, size, device=canvas.device)
        places = torch.arange(fresh, device=canvas.device) + self._step * fresh % len(self._chances)
        self._kept[0][places], self._kept[1][places], self._chances[places], self._draws[places] = canvas, marks, 1, 0
        self._step += 1
        self._drawn = torch.cat([places, torch.multinomial(self._chances, self._batch, replacement=True)])[
            : self._batch
        ]
        canvas, marks = (kept[self._drawn] for kept in self._kept)
        return canvas, marks[:, : max(int((marks[..., 0] != NO_MARK).any(0).sum()), 2)]

    @torch.no_grad()
    def judge(self, guesses: Guesses, marks: Tensor) -> None:
        """Weigh each window of the last batch by its worst false alarm or miss."""
        scores, at, boxes = guesses.logits.sigmoid().amax(-1), guesses.centres[:, None], marks[:, None, :, 1:5]
        outside = torch.maximum(boxes[..., :2] - at, at - boxes[..., 2:]).amax(-1)  # (windows, cells, marks)
        is_near = ((outside < NEAR_PX) & (marks[:, None, :, 0] != NO_MARK)).any(-1)
        missed = (1 - (scores[..., None] * (outside < 2)).amax(1)) * (marks[..., 0] >= 0)
        self._draws[self._drawn] += 1
        errors = torch.maximum((scores * ~is_near).amax(1), missed.amax(1))
        self._chances[self._drawn] = (LEAST_CHANCE + errors**2) * TIRING ** self._draws[self._drawn]
