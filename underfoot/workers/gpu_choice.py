"""A worker is never slower for having a GPU: one searches only if it beats all the worker's CPU processes together."""

import json
from functools import cache

from underfoot.detectors import devices
from underfoot.errors import InputError
from underfoot.messages import Message, phrase

BATCH = "from underfoot.workers.timed_batch import main; main({processes}, 'cuda')"
_SLOWER = {
    "line": phrase(
        "{} is not used for searching, because it is slower than the CPUs: {:.3g} s for a test line, "
        "against {:.3g} s. To use it anyway, set UNDERFOOT_DEVICE=cuda."
    ),
    "photo": phrase(
        "{} is not used for searching, because it is slower than the CPUs: {:.3g} s for a test photo, "
        "against {:.3g} s. To use it anyway, set UNDERFOOT_DEVICE=cuda."
    ),
}


def passed_over(gpus: list[devices.Gpu], processes: int) -> dict[devices.Gpu, str]:
    """Those that are not shown to be faster than so many CPU processes, and why. One of each make is timed."""

    @cache
    def reason(make: str) -> str | None:
        return _reason(next(gpu for gpu in gpus if gpu.name == make), processes)

    return {gpu: why for gpu in gpus if (why := reason(gpu.name))}


def _reason(gpu: devices.Gpu, processes: int) -> str | None:
    try:
        printed = devices.run_on(gpu, BATCH.format(processes=processes))
    except InputError as error:
        return error.message
    for job, (cpus_s, gpu_s) in json.loads(printed.splitlines()[-1]).items():
        if gpu_s >= cpus_s:
            return Message("gpu_slower", _SLOWER[job], gpu.name, gpu_s, cpus_s)
    return None
