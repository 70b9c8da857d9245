"""A model as one ZIP, which moves between installations. What arrives is checked before any of it is run."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from pydantic import TypeAdapter, ValidationError

from underfoot.detectors.card import BOXES_FILE, CARD_FILE, JUDGE_FILE, KEYPOINTS_FILE, WEIGHTS_FILE, Card
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.errors import InputError
from underfoot.messages import Message, phrase

FILES = (CARD_FILE, BOXES_FILE, KEYPOINTS_FILE, WEIGHTS_FILE, JUDGE_FILE)
LARGEST_FILE, LARGEST_CARD = 100 * 2**20, 2**16
MOST_ENTRIES, MOST_NODES = 100, 20_000
WIDEST, DEEPEST = 64, 8
LONGEST_NAME = 60
TRIAL_S = 120
_PICKLES = (".pt", ".pth", ".pkl", ".ckpt")
_WANTED = Message("", "A model is a ZIP of {}, {} and {}, as Underfoot exports it", CARD_FILE, BOXES_FILE, WEIGHTS_FILE)


def pack(folder: Path, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in (CARD_FILE, *Card.load(folder).files):
            archive.write(folder / name, name)


@contextmanager
def opened(path: Path, name: str = "") -> Iterator[Path]:
    """The checked folder of a model that is given as a folder or as a ZIP. `name` is what an error calls it."""
    with TemporaryDirectory(prefix="underfoot-model-") as temporary:
        folder = path if path.is_dir() else Path(temporary)
        try:
            if folder != path:
                _unpack(path, folder, name or path.name)
            _check(folder)
        except InputError as error:
            raise InputError("{}: {}", name or path, str(error).replace(f"{folder}/", "")) from error
        yield folder


def try_out(folder: Path) -> None:
    """Run it once in a process of its own, so that one that hangs or asks for all memory takes no worker with it."""
    command = [sys.executable, "-m", "underfoot.training.trial_run", str(folder)]
    alone = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=TRIAL_S, env=alone)
    except subprocess.SubprocessError as error:
        raise InputError("Its network does not run, or does not give what its detector needs.") from error


def _unpack(path: Path, folder: Path, name: str) -> None:
    """Unpack only the files of a model, under their own names, whatever folder they were zipped in."""
    if name.lower().endswith(_PICKLES):
        raise InputError("this is a pickle, which can run code, so it is never loaded. {}.", _WANTED)
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            own = [(last, entry) for entry in entries if (last := entry.filename.rpartition("/")[2]) in FILES]
            if len(entries) > MOST_ENTRIES or len(dict(own)) < len(own):
                raise InputError("it holds more than one model's files. {}.", _WANTED)
            for last, entry in own:
                if entry.file_size > LARGEST_FILE:  # Reading stops at the size that is declared.
                    raise InputError("{} is larger than {} MB.", last, LARGEST_FILE >> 20)
                with archive.open(entry) as source, (folder / last).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError("there is no such file or folder.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise InputError("it is not a ZIP, or it is damaged or locked. {}.", _WANTED) from error


def _check(folder: Path) -> None:
    from safetensors import SafetensorError, deserialize

    card = _card(folder / CARD_FILE)
    for name in card.files:
        stored = card.read(folder / name)
        if name not in (WEIGHTS_FILE, JUDGE_FILE):
            _check_graph(name, stored)
            continue
        try:
            deserialize(stored)
        except SafetensorError as error:
            raise InputError("{} is not a safetensors file.", name) from error


def _card(path: Path) -> Card:
    if not path.is_file():
        raise InputError("it holds no {}. {}.", CARD_FILE, _WANTED)
    if path.stat().st_size > LARGEST_CARD:
        raise InputError("{} is larger than {} kB.", CARD_FILE, LARGEST_CARD >> 10)
    try:
        card = TypeAdapter(Card).validate_json(path.read_bytes(), strict=True)
        text = json.dumps(card.as_json(), allow_nan=False)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            "{} is not a model's card ({}).", CARD_FILE, ": ".join([*map(str, first["loc"]), first["msg"]])
        ) from error
    except ValueError as error:
        raise InputError("{} holds a figure that is not a number.", CARD_FILE) from error
    if card != Card.load(path.parent) or "\\u0000" in text:
        raise InputError("{} is not a model's card.", CARD_FILE)
    if card.detector not in CATALOGUE:
        raise InputError("it is for a detector that this release does not have, {}.", repr(card.detector))
    shipped, size = CATALOGUE[card.detector].card, card.network
    thresholds = (card.threshold, card.possible_threshold or card.threshold)
    for is_sound, fault in (
        (card.labels == shipped.labels, Message("", "its labels are not {}", ", ".join(shipped.labels))),
        (
            {BOXES_FILE, WEIGHTS_FILE} <= set(card.files) <= set(shipped.files),
            phrase("it lists other files than a model's"),
        ),
        (all(0.02 <= one <= 1 for one in thresholds), phrase("its threshold is not from 0.02 to 1")),
        (
            0 < len(card.name) <= LONGEST_NAME and card.name.isprintable(),
            phrase("its name is not a short line of text"),
        ),
        (card.evidence.isprintable(), phrase("its evidence is not a line of text")),
        (size.get("width") in range(1, WIDEST + 1), Message("", "its network's width is not from 1 to {}", WIDEST)),
        (size.get("depth") in range(1, DEEPEST + 1), Message("", "its network's depth is not from 1 to {}", DEEPEST)),
        (size.get("tile_px") == shipped.network.get("tile_px"), phrase("its tiles are not of its detector's size")),
        (
            isinstance(size.get("name"), str) and isinstance(size.get("blocks"), list),
            phrase("it does not name its network"),
        ),
    ):
        if not is_sound:
            raise InputError("{}: {}.", CARD_FILE, fault)
    return card


def _check_graph(name: str, stored: bytes) -> None:
    """A plain list of standard operators, with every weight inside it. It then has no loop, and names no file."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_from_string(stored)
    except DecodeError as error:
        raise InputError("{} is not an ONNX file.", name) from error
    if not 0 < len(model.graph.node) <= MOST_NODES:
        raise InputError("{} has no operators, or more than {:,}.", name, MOST_NODES)
    graph = model.graph
    for part in _parts(graph, model.functions, model.training_info):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise InputError("{} keeps weights in another file (ONNX external data), which is not allowed.", name)
        if isinstance(part, onnx.GraphProto | onnx.FunctionProto) and part is not graph:
            raise InputError("{} holds a loop, a branch or a function, which is not allowed.", name)
        if isinstance(part, onnx.NodeProto) and part.domain:
            raise InputError("{} uses operators that are not ONNX's own.", name)


def _parts(*messages: Any) -> Iterator[Any]:
    """Every protobuf message in these messages, or lists of them."""
    for message in messages:
        if hasattr(message, "ListFields"):
            yield message
            yield from _parts(*(value for field, value in message.ListFields() if field.message_type))
        else:
            yield from _parts(*message)
