"""A reinforced deck, with lengths of wet and salty concrete."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from underfoot.simulation.scene import AIR, METAL, Material, Rig, Scene, Target
from underfoot.simulation.scenes.builder import Builder

SOUND = Material(7, 0.012, 0.03, 0.015)
SALTY = replace(SOUND, permittivity=10, conductivity_s_per_m=0.22)
THICKNESS_M, BAR_RADIUS_M = 0.28, 0.008


def deck(
    rng: np.random.Generator,
    rig: Rig,
    length_m: float,
    bars_m: Sequence[float],
    cover_m: Callable[[float], float],
    salty_m: Sequence[tuple[float, float]] = (),
    *,
    sound: Material = SOUND,
    salty: Material = SALTY,
) -> Scene:
    """Bars lie at `bars_m` along the line, under the cover that `cover_m` gives there. `salty_m` are from and to."""
    build = Builder(rng, rig, length_m)
    build.layer(0, sound)
    for start_m, end_m in salty_m:
        build.scene.add_box(start_m, end_m, 0, THICKNESS_M / 2, salty)
        build.scene.targets.append(Target("deterioration", start_m, end_m, cover_m(start_m), THICKNESS_M / 2))
    build.layer(THICKNESS_M, AIR)
    for at_m in bars_m:
        build.cylinder(at_m, cover_m(at_m), BAR_RADIUS_M, METAL, "hyperbola")
    return build.scene
