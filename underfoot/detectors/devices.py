"""Where the networks run. Nothing here imports torch, so a process may ask before it forks."""

import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import NamedTuple

from platformdirs import user_cache_path

from underfoot.errors import InputError
from underfoot.messages import Message, phrase

CHOICES = ("auto", "cpu", "cuda", "torch-cpu")
GPU_PACKAGES = ("torch", "ultralytics", "timm")
GPU_EXTRA = "the gpu extra. In the project's folder, run: .venv/bin/pip install -e '.[gpu]'"
TRIAL_S = 120
# A convolution needs cuDNN, and a product cuBLAS. Either may lack code for a GPU that the driver lists.
TRIAL = """
import torch
ones = torch.ones(1, 8, 8, 8, device="cuda", dtype=torch.half)
assert (torch.conv2d(ones, ones) @ ones[:, :1, :1, :1]).item() == 512, "its arithmetic is wrong"
"""


class Gpu(NamedTuple):
    uuid: str
    driver: str
    name: str


@cache
def listed_gpus() -> tuple[Gpu, ...]:
    """The CUDA GPUs that this process can see, whether or not they work."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1") or not shutil.which("nvidia-smi"):
        return ()
    query = ["nvidia-smi", "--query-gpu=uuid,driver_version,name", "--format=csv,noheader"]
    answer = subprocess.run([*query, *([f"--id={visible}"] if visible else [])], capture_output=True, text=True)
    return () if answer.returncode else tuple(Gpu(*row.split(", ", 2)) for row in answer.stdout.splitlines())


def usable_gpus() -> list[Gpu]:
    return [gpu for gpu in listed_gpus() if not _fault(gpu)]


def gpus() -> tuple[str, ...]:
    """The names of the GPUs that torch can drive. Any other is hidden from it, or it would take the first."""
    usable = usable_gpus()
    if 0 < len(usable) < len(listed_gpus()):
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(gpu.uuid for gpu in usable)
    return tuple(gpu.name for gpu in usable)


def unused_gpus() -> list[str]:
    """Why each GPU that is wanted is not used."""
    return [fault for gpu in listed_gpus() if (fault := _fault(gpu))] if _wanted() in ("auto", "cuda") else []


def device() -> str:
    """One of "cpu", which is ONNX Runtime; "cuda", which is torch; and "torch-cpu", which tries that without a GPU."""
    if (wanted := _wanted()) == "cpu":
        return wanted
    if wanted == "auto":
        return "cuda" if gpus() else "cpu"
    if not _has_gpu_extra():
        raise InputError("The device {} needs {}", wanted, GPU_EXTRA)
    if wanted == "cuda" and not gpus():
        raise InputError(next(iter(unused_gpus()), "There is no CUDA GPU here"))
    return wanted


def device_name() -> str:
    """The name of the device, as a run records it."""
    return gpus()[0] if device() == "cuda" else {"cpu": "CPU", "torch-cpu": "CPU (torch)"}[device()]


def is_named() -> bool:
    """Whether the administrator has chosen the device."""
    return _wanted() != "auto"


def run_on(gpu: Gpu, code: str) -> str:
    """What the code prints, in a child process that sees only this GPU. Its failure is raised as the GPU's fault."""
    command, alone = [sys.executable, "-P", "-c", code], os.environ | {"CUDA_VISIBLE_DEVICES": gpu.uuid}
    try:
        trial = subprocess.run(command, env=alone, capture_output=True, text=True, timeout=TRIAL_S)
    except subprocess.TimeoutExpired:
        silent = Message("gpu_silent", "{} is not used, because it did not answer in {} s.", gpu.name, TRIAL_S)
        raise InputError(silent) from None
    if trial.returncode:
        errors = [line.partition("Error: ")[2] for line in trial.stderr.splitlines() if "Error: " in line]
        said, cause = phrase("{} is not used, because torch {} cannot drive it: {}"), errors or [str(trial.returncode)]
        raise InputError(Message("gpu_unusable", said, gpu.name, version("torch"), cause[-1]))
    return trial.stdout


def _wanted() -> str:
    wanted = os.environ.get("UNDERFOOT_DEVICE", "").lower() or "auto"
    if wanted not in CHOICES:
        raise InputError("UNDERFOOT_DEVICE is {}; choose from {}", repr(wanted), ", ".join(CHOICES))
    return wanted


@cache
def _fault(gpu: Gpu) -> str | None:
    """Try a GPU in a child process. A pass is remembered for this driver and this torch, since it takes seconds."""
    if not _has_gpu_extra():
        return Message("gpu_extra_missing", "{} is not used, because the gpu extra is not installed.", gpu.name)
    tried = hashlib.sha256(f"{gpu} {sys.prefix} {version('torch')}".encode()).hexdigest()
    if (passed := user_cache_path("underfoot") / "gpus" / tried).exists():
        return None
    try:
        run_on(gpu, TRIAL)
    except InputError as error:
        return error.message
    with suppress(OSError):  # A container may have no home to write in.
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
    return None


@cache
def _has_gpu_extra() -> bool:
    return all(map(find_spec, GPU_PACKAGES))
