"""One low-lying street, on which adapting is measured. No shipped model is trained on it.

Its water table is high, so most of its voids are flooded. Its cables lie in banks of empty ducts, and its trenches
were refilled with foamed concrete, which echoes as air does and which the shipped void detector has never been shown.
Defects lie far closer together than in a real street, so that a short survey holds enough of them to count.
"""

import numpy as np

from underfoot.simulation.scene import Material, Rig, Scene
from underfoot.simulation.scenes import road
from underfoot.simulation.scenes.builder import Builder

RIG = Rig(frequency_mhz=450, spacing_m=0.04, window_ns=50, separation_m=0.15)
PAVEMENT_M = 0.35


def wet_street(rng: np.random.Generator, length_m: float) -> Scene:
    build = Builder(rng, RIG, length_m)
    soil = Material(build.between(11, 15), 0.01, 0.07, 0.1)  # damp made ground
    build.layer(0, Material(5.5, 0.002, 0.03, 0.03))
    build.layer(build.uneven(0.12, 0.01, 2), Material(7.5, 0.004, 0.06, 0.05))
    build.layer(build.uneven(PAVEMENT_M, 0.02, 3), soil)
    defects = [road.flooded_void, road.flooded_void, road.void, road.loosening]
    others = [road.duct_bank, road.duct_bank, _foamed_trench, _foamed_trench, road.pipe, road.manhole]
    for start_m, end_m in build.stretches(lambda: build.between(0.9, 2.6), lambda: build.between(4, 12)):
        if start_m > 1 and end_m < length_m - 1:
            build.pick([*defects, *others])(build, start_m, end_m, build.between(PAVEMENT_M + 0.05, 1.1), soil)
    return build.scene


def _foamed_trench(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    end_m, bottom_m = min(end_m, start_m + 1.6), top_m + build.between(0.3, 0.6)
    build.scene.add_box(start_m, end_m, PAVEMENT_M, bottom_m, Material(build.between(2.8, 4), 0.003, 0.02))
    build.cylinder((start_m + end_m) / 2, bottom_m + 0.05, build.scaled(0.05, 0.15), build.pipe_material())
