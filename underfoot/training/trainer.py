"""The training loop: seeded, resumable, and the same on a CPU and a GPU."""

import json
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.utils.data import DataLoader

from underfoot.detectors.catalogue import PHOTO_DETECTORS, detector_named
from underfoot.errors import InputError
from underfoot.radar.reading import open_lines
from underfoot.simulation.recording import Recording
from underfoot.training.examples import UNSURE, Example
from underfoot.training.export import load_model
from underfoot.training.field import clutter, field_example, healthy
from underfoot.training.folders import Picture, read_folder, read_photos
from underfoot.training.losses import keypoint_loss
from underfoot.training.models import Model
from underfoot.training.photo_stream import PhotoStream
from underfoot.training.pretrained import Teacher, load_early_layers
from underfoot.training.recipe import Recipe
from underfoot.training.replay import Replay
from underfoot.training.stream import Stream
from underfoot.training.variation import mirror_some, relight

WEIGHT_DECAY, WARM_UP = 0.05, 0.04
FIRST_STAGE_SHARES = {False: 0.8, True: 0.35}  # of a two-stage run: from nothing, and from a trained model
SETTLED_WARM_UP_STEPS = 150  # until the new layers make sense, their gradients would harm pretrained ones
CHECKPOINT_S = 60
CHECKPOINT = "checkpoint.safetensors"


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    share: float = 0.0
    loss: float = math.nan


def make_stream(recipe: Recipe) -> Stream:
    detector = detector_named(recipe.detector)
    sources = [read_folder(folder, "train", recipe.validation_share) for folder in recipe.folders]
    labelled = [[field_example(picture, detector) for picture in pictures] for pictures in sources if pictures]
    with open_lines(recipe.healthy) as opened:
        if opened.failures:
            raise InputError(str(opened.failures[0]))
        clear = [field_example(healthy(line), detector) for line in opened.lines]
    # A picture counts as clutter only if all that it shows is marked, so that it can be faded out.
    grounds = clear + [
        example
        for pictures, examples in zip(filter(None, sources), labelled, strict=True)
        for picture, example in zip(pictures, examples, strict=True)
        if math.isinf(picture.unlabelled_below)
        and not picture.kind
        and (detector.finds_points or set(picture.labels) <= set(detector.labels))
    ]
    full_wave = [Recording.load(path) for path in sorted(recipe.full_wave.glob("*.npz"))] if recipe.full_wave else []
    if recipe.full_wave and not full_wave:
        raise InputError("{}: holds no lines from `underfoot simulate --full-wave`", recipe.full_wave)
    balanced = [_balanced(*source) for source in zip(filter(None, sources), labelled, strict=True)]
    return Stream(detector, recipe.seed, balanced, clear, [clutter(example) for example in grounds], full_wave)


def _balanced(pictures: list[Picture], examples: list[Example]) -> list[Example]:
    """A source's examples, repeated so that half hold a target, and so that many copies of one place count for few."""
    groups = [(picture.group, picture.kind) for picture in pictures]
    sizes = Counter(groups)
    weights = np.array([sizes[group] ** -0.5 for group in groups])
    has_target = np.array([any(mark.kind != UNSURE for mark in example.marks) for example in examples])
    for some in (has_target, ~has_target):
        weights[some] /= weights[some].sum()
    counts = np.ceil(weights * 4 * len(examples)).astype(int)
    return [example for example, count in zip(examples, counts, strict=True) for _ in range(count)]


def make_photo_stream(recipe: Recipe) -> PhotoStream:
    share = recipe.validation_share
    labelled = [photo for folder in recipe.folders for photo in read_photos(folder.path, "train", share)]
    clear = [photo for folder in recipe.clear_photos for photo in read_photos(folder, "train", share, clear=True)]
    if not clear:
        raise InputError(
            "Give --clear-photos with some training photos: they are the ground that hazards are laid into"
        )
    return PhotoStream(recipe.seed, labelled, clear)


def train(
    recipe: Recipe, folder: Path, device: str, workers: int, report: Callable[[Progress], None]
) -> tuple[Model, Progress]:
    """Train, taking up the checkpoint in `folder` if there is one."""
    torch.manual_seed(recipe.seed)
    model = _starting_model(recipe).to(device).to(memory_format=torch.channels_last)
    # Layers that have already learned from far more photos than these learn slowly, and keep their statistics.
    settled = model.early if recipe.pretrained or recipe.start_from else None
    if settled:
        settled.requires_grad_(recipe.pretrained_rate > 0)
    optimiser = _optimiser(model, settled)
    teacher = Teacher(recipe.teacher, model.get_submodule("boxes.trunk"), device) if recipe.teacher else None
    progress = _resume(folder / CHECKPOINT, recipe, model, optimiser)
    torch.backends.cudnn.benchmark = True
    first_share = FIRST_STAGE_SHARES[bool(recipe.start_from)] if model.keypoints else 1.0
    half_precision = torch.cuda.is_bf16_supported(False) if device != "cpu" else torch.cpu._is_avx512_bf16_supported()
    stream = make_photo_stream(recipe) if recipe.detector in PHOTO_DETECTORS else make_stream(recipe)
    replay = Replay(recipe.batch, recipe.steps)
    batches = _batches(stream, recipe, progress.steps, device, workers, replay)
    started, saved = time.monotonic() - progress.seconds, progress.seconds

    while progress.share < 1:
        canvas, marks = next(batches)
        second = progress.share >= first_share
        share = (progress.share - first_share) / (1 - first_share) if second else progress.share / first_share
        for group in optimiser.param_groups:
            group["lr"] = recipe.learning_rate * min(share / WARM_UP + 0.02, 1, 1.5 * (1 - share) + 0.01) / (1 + second)
            if group["settled"]:
                group["lr"] *= recipe.pretrained_rate * min(progress.steps / SETTLED_WARM_UP_STEPS, 1)
        model.train()
        model.boxes.train(not second)
        if settled:
            settled.eval()
        with torch.autocast(device.split(":")[0], torch.bfloat16, half_precision):
            with torch.set_grad_enabled(not second):
                guesses = model.boxes.guess(canvas)
            loss = keypoint_loss(model.keypoints, canvas, guesses[0], marks) if model.keypoints and second else None
            imitation = teacher.loss(canvas) if teacher else 0
        loss = model.loss(guesses, marks) + imitation if loss is None else loss
        if isinstance(stream, Stream):
            replay.judge(guesses[0], marks)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimiser.step()

        progress.steps, progress.seconds = progress.steps + 1, time.monotonic() - started
        progress.share = progress.seconds / 60 / recipe.minutes if recipe.minutes else progress.steps / recipe.steps
        if model.keypoints and not second and progress.share >= first_share and not recipe.start_from:
            model.start_second_stage()
        if progress.steps % 10 == 1:
            progress.loss = loss.item() if math.isnan(progress.loss) else 0.7 * progress.loss + 0.3 * loss.item()
        if progress.seconds - saved > CHECKPOINT_S or progress.share >= 1:
            _save(folder / CHECKPOINT, recipe, model, optimiser, progress)
            saved = progress.seconds
        report(progress)
    if teacher:
        teacher.hook.remove()
    return model.eval(), progress


def _starting_model(recipe: Recipe) -> Model:
    model = Model(recipe)
    if (recipe.pretrained or recipe.teacher) and not model.early:
        raise InputError("{} can use neither --pretrained nor --teacher", model.name)
    if recipe.pretrained and model.early:
        load_early_layers(model.early, recipe.pretrained)
    if recipe.start_from:
        try:
            model.load_state_dict(load_model(recipe.start_from).state_dict())
        except RuntimeError as error:
            raise InputError(
                "{}: another network, or another width or depth; see its card", recipe.start_from
            ) from error
    return model


def _optimiser(model: Model, settled: nn.Module | None) -> torch.optim.Optimizer:
    slow = set(settled.parameters()) if settled else set()
    groups = [
        {
            "params": [each for each in model.parameters() if (each in slow, each.ndim > 1) == (is_slow, decays)],
            "weight_decay": WEIGHT_DECAY * decays,
            "settled": is_slow,
        }
        for is_slow in (False, True)
        for decays in (True, False)
    ]
    return torch.optim.AdamW([group for group in groups if group["params"]], betas=(0.9, 0.98), fused=True)


def _batches(
    stream: Stream | PhotoStream, recipe: Recipe, first_step: int, device: str, workers: int, replay: Replay
) -> Iterator[tuple[Tensor, Tensor]]:
    """Each batch is a few fresh windows and some recent ones, every one of them mirrored or not."""
    fresh = -(-recipe.batch // recipe.reuse)
    loader: DataLoader[tuple[Tensor, Tensor]] = DataLoader(
        stream,  # type: ignore[arg-type]
        fresh,
        sampler=range(first_step * fresh, 2**40),
        num_workers=workers,
        worker_init_fn=_one_thread,
        pin_memory=device != "cpu",
    )
    for new in loader:
        canvas, marks = replay.mixed(*(part.to(device, non_blocking=True) for part in new))
        yield mirror_some(relight(canvas.float()) if isinstance(stream, PhotoStream) else canvas.float(), marks)


def _one_thread(_: int) -> None:
    threadpool_limits(1)


def _save(path: Path, recipe: Recipe, model: Model, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    partial = path.with_suffix(".partial")
    facts = {"recipe": repr(recipe), "progress": json.dumps(asdict(progress))}
    save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, partial, facts)
    partial.replace(path)


def _resume(path: Path, recipe: Recipe, model: Model, optimiser: torch.optim.Optimizer) -> Progress:
    if not path.exists():
        return Progress()
    with safe_open(path, "pt") as stored:
        facts = stored.metadata()
    if facts["recipe"] != repr(recipe):
        raise InputError("{} holds a run with other settings; give those, or another folder", path.parent)
    parts: dict[str, dict[str, Tensor]] = {}
    for key, value in load_file(path).items():
        owner, name = key.split("/")
        parts.setdefault(owner, {})[name] = value
    model.load_state_dict(parts.pop("model"))
    # The fused optimiser needs each moment laid out in memory as its weight is.
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    state = {
        int(index): {
            name: value if name == "step" else torch.empty_like(weights[int(index)]).copy_(value)
            for name, value in part.items()
        }
        for index, part in parts.items()
    }
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return Progress(**json.loads(facts["progress"]))
