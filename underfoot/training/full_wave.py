"""The slow solver: Maxwell's equations in two dimensions by finite differences, on a GPU where there is one.

Each trace is solved in its own window of ground, which moves with the antennas; many windows run as one batch.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from shutil import which

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from underfoot.arrays import FloatArray
from underfoot.radar.travel import LIGHT_M_PER_NS, wavelength_m
from underfoot.simulation.recording import SAMPLES_PER_PERIOD, Recording, answers, sample_count
from underfoot.simulation.scene import METAL, Scene

ABSORBER_CELLS = 10
OHMS = 376.73
COMPILED_CELL_STEPS = 2e9  # on a CPU, compiling takes as long as this much work, and makes it three times as fast
BATCH_CELLS = {True: 250_000, False: 30_000_000}  # on a CPU, what its cache holds; on a GPU, what keeps it busy


@dataclass(frozen=True, eq=False)
class CellGrid:
    """A scene as cells, (x, z)."""

    scene: Scene
    cell_m: float
    permittivity: FloatArray
    conductivity: FloatArray
    half_window: int  # cells on each side of the antennas' midpoint
    antenna_row: int
    cells_per_trace: int


def lay_out(scene: Scene, cells_per_wavelength: float = 13) -> CellGrid:
    rig = scene.rig
    # Ballast is fast ground, so it can do with the coarser cells that keep a 2 GHz scene affordable.
    wanted_m = wavelength_m(rig.frequency_mhz, 0.12 if rig.height_m else 0.1) / cells_per_wavelength
    wanted_m = max(wanted_m, 0.006) if rig.height_m else wanted_m
    cells_per_trace = max(round(rig.spacing_m / wanted_m), 1)
    cell_m = rig.spacing_m / cells_per_trace
    depth_m = scene.depth_seen_m()
    antenna_row = ABSORBER_CELLS + 6
    surface_row = antenna_row + round(rig.height_m / cell_m)
    half_window = (
        round((0.5 if rig.height_m else 0.8) * depth_m / cell_m + rig.separation_m / 2 / cell_m) + ABSORBER_CELLS
    )
    x_m = np.arange(-half_window, (len(scene.trace_x_m) - 1) * cells_per_trace + half_window + 1) * cell_m
    z_m = np.arange(-surface_row, round(depth_m / cell_m) + ABSORBER_CELLS) * cell_m
    permittivity, conductivity = scene.paint(x_m, z_m)
    for cylinder in scene.cylinders:
        reach_m = cylinder.radius_m + cell_m
        near = slice(*np.searchsorted(x_m, [cylinder.x_m - reach_m, cylinder.x_m + reach_m]))
        distance_m = np.hypot(x_m[near, None] - cylinder.x_m, z_m - cylinder.top_m - cylinder.radius_m)
        share: FloatArray = np.clip((cylinder.radius_m - distance_m) / cell_m + 0.5, 0, 1)
        if cylinder.material is METAL:  # even the thinnest wire takes one cell
            share = 1.0 * (distance_m <= max(cylinder.radius_m + cell_m / 4, min(distance_m.min(initial=1), cell_m)))
        permittivity[near] += share * (cylinder.material.permittivity - permittivity[near])
        conductivity[near] += share * (cylinder.material.conductivity_s_per_m - conductivity[near])
    in_metal = conductivity[:, antenna_row] > 10  # antennas ride on a metal cover, not in it
    permittivity[in_metal, antenna_row], conductivity[in_metal, antenna_row] = 1, 0
    return CellGrid(scene, cell_m, permittivity, conductivity, half_window, antenna_row, cells_per_trace)


def solve(grid: CellGrid, device: str = "cpu") -> Recording:
    rig, width = grid.scene.rig, 2 * grid.half_window + 1
    steps_per_sample = int(np.ceil(rig.period_ns / SAMPLES_PER_PERIOD * LIGHT_M_PER_NS / (0.59 * grid.cell_m)))
    step_ns = rig.period_ns / SAMPLES_PER_PERIOD / steps_per_sample
    courant = LIGHT_M_PER_NS * step_ns / grid.cell_m

    loss = grid.conductivity * OHMS * LIGHT_M_PER_NS * step_ns / (2 * grid.permittivity)
    keep, drive = (
        torch.tensor(values, dtype=torch.float32, device=device).unfold(0, width, grid.cells_per_trace).transpose(1, 2)
        for values in (np.maximum((1 - loss) / (1 + loss), 0), courant / grid.permittivity / (1 + loss))
    )
    damping = [
        torch.tensor(_absorber(size, shift, courant), dtype=torch.float32, device=device).reshape(shape)
        for size, shape in ((width, (-1, 1)), (keep.shape[2], (-1,)))
        for shift in (0, 0.5)
    ]
    # A Ricker current radiates a higher spectrum than its own; this one peaks at the rig's frequency once radiated.
    phase = (
        np.pi
        * 0.9
        * ((np.arange(sample_count(rig) * steps_per_sample) + 0.5) * step_ns - rig.time_zero_ns)
        / rig.period_ns
    ) ** 2
    pulse = ((1 - 2 * phase) * np.exp(-phase)).tolist()
    apart = round(rig.separation_m / grid.cell_m)
    sender, receiver = grid.half_window - apart // 2, grid.half_window - apart // 2 + apart
    is_worth_compiling = device != "cpu" or (keep.numel() * len(pulse) > COMPILED_CELL_STEPS and which("g++"))
    step = _compiled_step() if is_worth_compiling else _advance
    rate, row = torch.tensor(courant, device=device), grid.antenna_row

    lines = []
    batches = -(-keep.numel() // BATCH_CELLS[device == "cpu"])
    for keeps, drives in zip(keep.tensor_split(batches), drive.tensor_split(batches), strict=True):
        keeps, drives = keeps.contiguous(), drives.contiguous()
        fields = [torch.zeros_like(keeps) for _ in range(4)]
        heard = []
        for tick, current in enumerate(pulse):
            if tick % steps_per_sample == 0:
                heard.append(fields[0][:, receiver, row] + fields[1][:, receiver, row])
            fields = step(*fields, keeps, drives, rate, *damping)
            if abs(current) > 1e-6:
                fields[0][:, sender, row].add_(drives[:, sender, row], alpha=current)
        lines.append(torch.stack(heard, dim=1))
    return Recording(
        torch.cat(lines).cpu().numpy(), replace(rig, separation_m=apart * grid.cell_m), answers(grid.scene)
    )


def _absorber(size: int, shift: float, courant: float) -> FloatArray:
    """How much of a field survives one step in each cell: less and less towards the edges."""
    at = np.arange(size) + shift
    inward = np.maximum(np.maximum(ABSORBER_CELLS - at, at - (size - 1 - ABSORBER_CELLS)), 0) / ABSORBER_CELLS
    return np.exp(-0.9 * courant * inward**3)


def _advance(
    ex: Tensor, ez: Tensor, hx: Tensor, hz: Tensor, keep: Tensor, drive: Tensor, courant: Tensor, *damping: Tensor
) -> list[Tensor]:
    """One step. The electric field is split by direction of travel, so each part is absorbed at its own edge."""
    damp_ex, damp_hx, damp_ez, damp_hz = damping
    e = ex + ez
    hx = damp_hx * hx + (1 + damp_hx) / 2 * courant * _slope(e, 1, ahead=1)
    hz = damp_hz * hz + (1 + damp_hz) / 2 * courant * _slope(e, 2, ahead=1)
    ex = damp_ex * keep * ex + (1 + damp_ex) / 2 * drive * _slope(hx, 1, ahead=0)
    ez = damp_ez * keep * ez + (1 + damp_ez) / 2 * drive * _slope(hz, 2, ahead=0)
    return [ex, ez, hx, hz]


def _slope(field: Tensor, axis: int, ahead: int) -> Tensor:
    """The fourth-order difference, half a cell ahead of each cell or half a cell behind."""
    padded = pad(field, (0, 0) * (2 - axis) + (2 - ahead, 1 + ahead))
    a, b, c, d = (padded.narrow(axis, start, field.shape[axis]) for start in range(4))
    return 9 / 8 * (c - b) - (d - a) / 24


@cache
def _compiled_step() -> Callable[..., list[Tensor]]:
    torch.set_flush_denormal(True)  # the field ahead of the wave is tiny, and a CPU is slow with tiny numbers
    return torch.compile(_advance, dynamic=True)
