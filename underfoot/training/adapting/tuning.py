"""Fine-tuning: half of each batch is reviewed ground, and half is rehearsal of what the model was first taught."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate, pad

from underfoot.detectors.appearance import judge_of
from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import Detector, Entry
from underfoot.detectors.networks.heads import Guesses
from underfoot.detectors.networks.stages import PAPERS
from underfoot.detectors.photos import BLANK
from underfoot.errors import InputError
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.adapting import rehearsal
from underfoot.training.adapting.training_examples import Crop, TrainingExample
from underfoot.training.examples import UNSURE
from underfoot.training.export import export, load_model
from underfoot.training.judges import save_judge
from underfoot.training.losses import keypoint_loss
from underfoot.training.models import Model
from underfoot.training.recipe import Recipe
from underfoot.training.stream import COLUMNS, NO_MARK, ROWS
from underfoot.training.variation import mirror_some, relight

HALF_BATCH, PHOTO_HALF_BATCH = 6, 3
LEARNING_RATE = 4e-4
WARM_UP = 0.08
PULL = 0.002  # each step, towards the weights that it started from: what no example needs changed goes back
DRIFT_GAIN = 0.2  # At 1 it learns too slowly, and at 0 it loses skill on real pictures.
MOST_CROPS, REHEARSED = 500, 400  # held in memory
FRESH = 2  # rehearsal windows made for each step
MISTAKE_WEIGHT = 3
SECOND_LOOKS = 4  # at each rehearsal window, by a second stage and its teacher

Window = tuple[Tensor, Tensor, Tensor]  # pixels, marks and known ground


def fine_tune(
    start: Entry,
    examples: Sequence[TrainingExample],
    steps: int,
    folder: Path,
    device: str,
    report: Callable[[float], None],
) -> Card:
    """Write the model into `folder`. All that the examples know is trained on."""
    torch.manual_seed(0)
    dice, is_radar = Dice(np.random.default_rng(0)), isinstance(start, Detector)
    crops = _crops(start, examples, dice, report)
    weights = np.array([MISTAKE_WEIGHT if crop.was_wrong else 1 for crop in crops])
    # It stays in evaluation mode: batches this small and this alike would spoil its normalisation.
    model, recipe = _trainable(start)
    model.eval().to(device).to(memory_format=torch.channels_last)
    teacher = deepcopy(model).requires_grad_(False)
    if model.early:
        model.early.requires_grad_(False)
    learning: list[Tensor] = [weight for weight in model.parameters() if weight.requires_grad]
    first = [weight.detach().clone() for weight in learning]
    optimiser = torch.optim.AdamW(learning, betas=(0.9, 0.98), weight_decay=0, foreach=True)
    half = HALF_BATCH if is_radar else PHOTO_HALF_BATCH
    stream, rehearsed = rehearsal.stream(start, seed=2**20), list[Window]()
    half_precision = torch.cuda.is_bf16_supported(False) if device != "cpu" else torch.cpu._is_avx512_bf16_supported()

    for step in range(steps):
        for index in range(step * FRESH, (step + 1) * FRESH):
            pixels, marks = map(torch.from_numpy, stream[index])
            rehearsed.append((pixels, marks, torch.ones(pixels.shape[1:], dtype=torch.bool)))
        del rehearsed[:-REHEARSED]
        drawn = dice.rng.choice(len(crops), half, p=weights / weights.sum())
        windows = [*rehearsed[-FRESH:], *(dice.pick(rehearsed) for _ in range(half - FRESH))]
        windows += [window_of(crops[index], start, dice, tuple(rehearsed[0][1].shape)) for index in drawn]
        pixels, marks, known = (
            torch.stack([one.float() for one in part]).to(device) for part in zip(*windows, strict=True)
        )
        both, marks = mirror_some(torch.cat([pixels if is_radar else relight(pixels), known[:, None]], 1), marks)
        canvas, known = both[:, :-1].contiguous(memory_format=torch.channels_last), both[:, -1] > 0.5

        with torch.autocast(device, torch.bfloat16, half_precision):
            guesses = model.boxes.guess(canvas)
            second = keypoint_loss(model.keypoints, canvas, guesses[0], marks, known) if model.keypoints else 0
            drift = _drift(model, teacher, canvas[:half], guesses[0])
        optimiser.zero_grad()
        (model.loss(guesses, marks, known) + second + DRIFT_GAIN * drift).backward()
        torch.nn.utils.clip_grad_norm_(learning, 5.0)
        pace = min((step + 1) / steps / WARM_UP, 1, 1.5 * (1 - step / steps))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * pace
        optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_(learning, first, PULL * pace)
        report((step + 1) / steps)
    training = {"steps": steps, "batch": 2 * half, "device": device}
    card = export(model, recipe, folder, f"underfoot adapt --detector {start.key} --steps {steps}", training)
    return save_judge(judge, folder) if (judge := judge_of(start.model_folder)) else card


def _drift(model: Model, teacher: Model, rehearsed: Tensor, now: Guesses) -> Tensor:
    """How far its answers on the first windows, which are rehearsal, are from those that it gave before.

    Even its faint scores count: they are all that is left here of the real data that it was taught on.
    """
    before = teacher.boxes.guess(rehearsed)[0]
    weight = before.logits.amax(-1).sigmoid() ** 0.5
    apart = (now.logits[: len(rehearsed)] - before.logits).square().mean(-1)
    drift = (apart * weight).sum() / weight.sum()
    if model.keypoints and teacher.keypoints:
        cells = torch.multinomial(weight + 1e-9, SECOND_LOOKS)
        boxes = before.boxes.gather(1, cells[..., None].expand(-1, -1, 4))
        scores = [stages(rehearsed, boxes)[1].float() for stages in (model.keypoints, teacher.keypoints)]
        drift = drift + (scores[0] - scores[1]).square().mean()
    return drift


def _trainable(start: Entry) -> tuple[Model, Recipe]:
    network, (trunk, stock) = start.card.network, PAPERS[start.key]
    without = tuple(block for block in trunk.BLOCKS if block not in network["blocks"])
    size = {"width": network["width"], "depth": network["depth"]}
    model = Model(recipe := Recipe(start.key, without=without, stock=network["name"] == stock, **size))
    try:
        model.load_state_dict(load_model(start.model_folder).state_dict())
    except RuntimeError as error:
        raise InputError("The weights of {} are not those of the network on its card.", start.card.name) from error
    return model, recipe


def _crops(
    detector: Entry, examples: Sequence[TrainingExample], dice: Dice, report: Callable[[float], None]
) -> list[Crop]:
    """A fair share from each line or photo, beginning with those that hold a mistake."""
    shuffled = [examples[index] for index in dice.rng.permutation(len(examples))]
    shuffled.sort(key=lambda example: not any(mark.was_wrong for mark in example.judged))
    crops: list[Crop] = []
    for done, example in enumerate(shuffled):
        if len(crops) < MOST_CROPS:
            crops += example.source.crops(
                example, detector, max((MOST_CROPS - len(crops)) // (len(examples) - done), 3)
            )
            report(0)
    if not crops:
        raise InputError("This detector can assess none of the lines that were reviewed, so it cannot learn from them.")
    return crops


def window_of(crop: Crop, detector: Entry, dice: Dice, marks_shape: tuple[int, ...]) -> Window:
    """A random window that shows the crop's anchor, a little stretched. What lies beyond the crop is unknown."""
    is_radar = isinstance(detector, Detector)
    size = np.array([COLUMNS, ROWS] if is_radar else [TILE_PX, TILE_PX])
    stretch = [dice.scaled(0.8, 1.25), dice.scaled(0.88, 1.14)] if is_radar else [dice.scaled(0.75, 1.33)] * 2
    whole = np.array(crop.known.shape[::-1])
    span = np.minimum((size / stretch).round().astype(int), whole)
    anchor = np.where(np.isnan(crop.anchor), whole * dice.rng.random(2), crop.anchor)
    corner = (anchor - span * dice.rng.uniform(0.15, 0.85, 2)).clip(0, whole - span).astype(int)
    if is_radar and anchor[1] < 0.85 * span[1]:  # as in use, with the direct wave at the top
        corner[1] = 0
    shown = np.clip((span * stretch).round().astype(int), 1, size)
    piece = np.s_[..., corner[1] : corner[1] + span[1], corner[0] : corner[0] + span[0]]
    layers = torch.from_numpy(np.concatenate([crop.pixels[piece], crop.known[None][piece]], dtype=np.float32))
    layers = interpolate(layers[None], tuple(shown[::-1].tolist()), mode="bilinear")[0]
    if is_radar:
        layers[:-1] = layers[:-1] * dice.scaled(0.85, 1.18) + dice.between(0, 0.08) * torch.randn_like(layers[:-1])
    spare = (0, int(size[0] - shown[0]), 0, int(size[1] - shown[1]))

    boxes = (crop.targets[:, 1:] - np.tile(corner, 2)) * np.tile(shown / span, 2)
    inside = boxes.clip(0, np.tile(shown, 2))
    share = np.prod(inside[:, 2:] - inside[:, :2], axis=1) / np.prod(boxes[:, 2:] - boxes[:, :2] + 1e-6, axis=1)
    is_whole = share > 0.6
    if isinstance(detector, Detector) and detector.finds_points:  # Its box stays centred on its apex.
        inside[is_whole] = boxes[is_whole]
    found = np.column_stack([np.where(is_whole, crop.targets[:, 0], UNSURE), inside])[share > 0]
    known = layers[-1] > 0.99
    for left, top, right, bottom in found[marks_shape[0] :, 1:].clip(0).astype(int):  # more than a window can list
        known[top : bottom + 1, left : right + 1] = False
    marks = torch.full(marks_shape, float(NO_MARK))
    marks[: len(found), :5], marks[: len(found), 5:] = torch.from_numpy(found[: len(marks)]), torch.nan
    return pad(layers[:-1], spare, value=0 if is_radar else BLANK), marks, pad(known, spare)
