"""Where the networks run. Nothing here imports torch, so a process may ask before it forks."""

import os
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec

from underfoot.errors import InputError

CHOICES = ("auto", "cpu", "cuda", "torch-cpu")
GPU_PACKAGES = ("torch", "ultralytics", "timm")
GPU_EXTRA = "the gpu extra. In the project's folder, run: .venv/bin/pip install -e '.[gpu]'"


@cache
def gpus() -> tuple[str, ...]:
    """The names of the CUDA GPUs that this process may use."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1") or not shutil.which("nvidia-smi"):
        return ()
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", *([f"--id={visible}"] if visible else [])]
    answer = subprocess.run(query, capture_output=True, text=True)
    return () if answer.returncode else tuple(answer.stdout.splitlines())


def device() -> str:
    """One of "cpu", which is ONNX Runtime; "cuda", which is torch; and "torch-cpu", which tries that without a GPU."""
    wanted = os.environ.get("UNDERFOOT_DEVICE", "").lower() or "auto"
    if wanted not in CHOICES:
        raise InputError(f"UNDERFOOT_DEVICE is {wanted!r}; choose from {', '.join(CHOICES)}")
    if wanted == "cpu":
        return wanted
    if wanted == "auto":
        return "cuda" if gpus() and _has_gpu_extra() else "cpu"
    if not _has_gpu_extra():
        raise InputError(f"The device {wanted} needs {GPU_EXTRA}")
    if wanted == "cuda" and not gpus():
        raise InputError("There is no CUDA GPU here")
    return wanted


def device_name() -> str:
    """The name of the device, as a run records it."""
    return gpus()[0] if device() == "cuda" else {"cpu": "CPU", "torch-cpu": "CPU (torch)"}[device()]


@cache
def _has_gpu_extra() -> bool:
    return all(map(find_spec, GPU_PACKAGES))
