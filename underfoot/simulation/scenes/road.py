"""A pavement over voids and loosened ground, and over what resembles them."""

import numpy as np

from underfoot.radar.travel import wavelength_m
from underfoot.simulation.scene import AIR, METAL, WATER, Material, Rig, Scene, Target
from underfoot.simulation.scenes.builder import HEALTHY_GAPS_M, Builder, Dice

LEAST_COVER_M = 0.06


def road(
    rng: np.random.Generator, length_m: float | None = None, rig: Rig | None = None, *, healthy: bool = False
) -> Scene:
    dice = Dice(rng)
    frequency_mhz = rig.frequency_mhz if rig else dice.pick([400, dice.scaled(220, 700), dice.scaled(220, 1200)])
    wave_m = wavelength_m(frequency_mhz)
    rig = rig or Rig(
        frequency_mhz,
        spacing_m=wave_m / dice.between(3.5, 6),
        window_ns=min(dice.between(36, 60), 30_000 / frequency_mhz),
        separation_m=wave_m * dice.between(0.4, 0.9),
    )
    build = Builder(rng, rig, length_m or wave_m * dice.between(56, 72))
    deepest_m = min(0.045 * (rig.window_ns - 6 * rig.period_ns), 1.7)
    asphalt_m, pavement_m, soil = pave(build)
    for _ in range(round(dice.pick([0, 0, 0, 0.3, 1]) * build.scene.length_m)):
        x_m, top_m = dice.between(0, build.scene.length_m), dice.between(pavement_m, pavement_m + deepest_m)
        build.cylinder(x_m, top_m, dice.scaled(0.015, 0.07), Material(dice.between(4.5, 9)))  # a stone

    look_alikes = [pipe, pipe, _trench, manhole, _mesh, _patch, duct_bank, _slab]
    if healthy and not length_m:  # a short healthy scene is for training, and dwells on what most resembles a void
        look_alikes += [_trench, _mesh, _patch, _patch, _patch, duct_bank, _slab]
    voids = [void, void, void, _thin_void, _thin_void, flooded_void, flooded_void, _ragged_void, _ragged_void]
    kinds = look_alikes if healthy else [*look_alikes, *voids, *[loosening] * 4]
    # The fewer things there are on a line, the more its gain lifts each.
    gaps_m = HEALTHY_GAPS_M if healthy and length_m else (1.2, dice.pick([4.5, 4.5, 12]))
    size = min(1.0, (400 / frequency_mhz) ** 0.5)
    shallowest_m = min(0.6 * pavement_m, 0.5 * deepest_m)
    longest_m = dice.pick([3.4, 3.4, 3.4, 7])
    for start_m, end_m in build.stretches(
        lambda: size * dice.scaled(0.75, longest_m), lambda: size * dice.between(*gaps_m)
    ):
        depth_share, kind = dice.between(0, 1), dice.pick(kinds)
        if kind not in voids:
            top_m = shallowest_m + (deepest_m - shallowest_m) * depth_share
        elif dice.chance(0.25):  # just under the surface, it is most urgent, and hardest to tell from the direct wave
            top_m = dice.between(LEAST_COVER_M, 0.2)
        else:
            top_m = asphalt_m + (deepest_m - asphalt_m) * depth_share**1.5
        kind(build, start_m, end_m, top_m, soil)
    return build.scene


def pave(build: Builder) -> tuple[float, float, Material]:
    """Lay the layers. Gives the depths of the asphalt and of the base under it, and the soil."""
    asphalt_m = build.between(0.06, 0.25)
    pavement_m = asphalt_m + build.between(0.12, 0.35)
    soil = Material(build.scaled(6, 17), build.scaled(0.002, 0.018), build.scaled(0.015, 0.1), build.scaled(0.04, 0.25))
    if build.chance(0.2):  # wet clay
        soil = Material(build.between(14, 24), build.scaled(0.018, 0.05), soil.roughness, soil.grain_m)
    build.layer(0, Material(build.between(4, 7.5), 0.002, build.scaled(0.01, 0.06), 0.03))
    build.layer(
        build.uneven(asphalt_m, build.scaled(0.002, 0.02), 2),
        Material(build.between(5.5, 10), 0.004, build.scaled(0.02, 0.12), 0.05),
    )
    build.layer(build.uneven(pavement_m, build.scaled(0.004, 0.04), build.between(1, 4)), soil)
    if build.chance(0.35):
        deeper = Material(
            soil.permittivity * build.scaled(0.6, 1.8), soil.conductivity_s_per_m, soil.roughness, soil.grain_m
        )
        build.layer(build.uneven(build.between(0.9, 2.2), build.scaled(0.02, 0.2), build.between(1.5, 5)), deeper)
    return asphalt_m, pavement_m, soil


def void(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    _cavity(build, start_m, end_m, top_m, build.scaled(0.08, 0.6), AIR)


def _thin_void(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    """A gap where the ground has settled away from the layer above."""
    height_m = build.between(0.025, 0.08)
    build.lump(start_m, end_m, top_m, height_m, AIR, ragged_m=build.pick([0, 0.004]))
    build.scene.targets.append(Target("void", start_m, end_m, top_m, height_m))


def flooded_void(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    slurry = Material(build.between(45, 81), build.scaled(0.02, 0.2))
    _cavity(build, start_m, end_m, top_m, build.scaled(0.08, 0.45), build.pick([WATER, slurry]))


def _ragged_void(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    """Chambers at several levels, among what has fallen from their roofs."""
    height_m, length_m = build.between(0.2, 0.7), end_m - start_m
    if build.chance(0.5):
        rubble = Material(0.6 * soil.permittivity, soil.conductivity_s_per_m, build.between(0.3, 0.8), 0.08)
        build.lump(start_m, end_m, top_m + 0.05, height_m, rubble, ragged_m=0.03)
    count = max(round(length_m / build.between(0.3, 0.8)), 2)
    drops_m = build.rng.random(count) * height_m * build.between(0.2, 0.7)
    for index, drop_m in enumerate((drops_m - drops_m.min()).tolist()):
        first, last = (start_m + length_m * np.array([index - 0.3, index + 1.3]) / count).clip(start_m, end_m)
        build.lump(first, last, top_m + drop_m, height_m * build.between(0.3, 0.7), AIR, ragged_m=0.03)
    build.scene.targets.append(Target("void", start_m, end_m, top_m, height_m))


def _cavity(build: Builder, start_m: float, end_m: float, top_m: float, height_m: float, fill: Material) -> None:
    build.lump(start_m, end_m, top_m, height_m, fill, ragged_m=build.pick([0, 0.008, 0.02, 0.04, 0.06]))
    build.scene.targets.append(Target("void", start_m, end_m, top_m, height_m))


def loosening(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    height_m = build.between(0.3, 1.0)
    roughness = max(build.between(0.22, 0.7), 4 * soil.roughness)
    loose = Material(
        soil.permittivity * build.between(0.55, 0.95),
        0.7 * soil.conductivity_s_per_m,
        roughness,
        build.scaled(0.03, 0.14),
    )
    build.lump(start_m, end_m, top_m, height_m, loose, ragged_m=build.pick([0, 0.03]))
    build.scene.targets.append(Target("loosening", start_m, end_m, top_m, height_m))


def duct_bank(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    """Rows of empty plastic ducts, bare or cast in concrete."""
    radius_m, rows = build.between(0.04, 0.065), build.pick([1, 2, 2])
    pitch_m = 2 * radius_m + build.between(0.04, 0.16)
    across_m = start_m + 0.12 + pitch_m * np.arange(build.pick([2, 3, 3, 4, 5, 6]))
    if build.chance(0.5):
        bottom_m = top_m + 0.1 + rows * pitch_m
        build.scene.add_box(start_m, float(across_m[-1]) + 0.12, top_m, bottom_m, Material(7, 0.01, 0.02))
    for x_m in across_m.tolist():
        for row in range(rows):
            build.cylinder(x_m, top_m + 0.07 + row * pitch_m, radius_m, AIR)


def _slab(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    """Buried concrete: an old pavement, or the cover of a service."""
    concrete = Material(max(build.between(5.5, 9), 0.45 * soil.permittivity), 0.01, 0.02)
    build.scene.add_box(start_m, end_m, top_m, top_m + build.between(0.1, 0.3), concrete)


def pipe(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    material = build.pipe_material()
    for x_m in build.pick([[start_m], [end_m], [(start_m + end_m) / 2], [start_m, end_m]]):
        build.cylinder(
            x_m, top_m + build.between(0, 0.2), build.scaled(0.025, 0.2 if material is AIR else 0.35), material
        )


def _trench(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    end_m = start_m + min(end_m - start_m, build.between(0.5, 1.4))
    fill = Material(
        soil.permittivity * build.scaled(0.6, 1.4), soil.conductivity_s_per_m, build.scaled(0.02, 0.12), 0.06
    )
    build.scene.add_box(start_m, end_m, build.between(0, min(top_m, 0.45)), top_m + build.between(0.3, 0.6), fill)
    if build.chance(0.8):
        build.cylinder((start_m + end_m) / 2, top_m, build.scaled(0.03, 0.15), build.pipe_material())


def manhole(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    end_m = start_m + build.between(0.4, 1.0)
    if build.chance(0.6):
        depth_m, wall_m = build.between(0.8, 2.5), build.between(0.05, 0.15)
        build.scene.add_box(start_m - wall_m, end_m + wall_m, 0, depth_m, Material(7, 0.01))
        build.scene.add_box(start_m, end_m, 0, depth_m, AIR)
    build.scene.add_box(start_m, end_m, 0, 0.04, METAL)


def _mesh(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    cover_m = build.between(0.06, 0.3)
    if build.chance(0.5):
        build.scene.add_box(start_m, end_m, 0, cover_m + 0.12, Material(build.between(6, 9), 0.01, 0.03))
    for x_m in np.arange(start_m, end_m + build.between(0, 0.8), build.between(0.1, 0.35)):
        build.cylinder(float(x_m), cover_m + build.between(0, 0.01), 0.008, METAL)


def _patch(build: Builder, start_m: float, end_m: float, top_m: float, soil: Material) -> None:
    """A repair at the surface, or a damp or stony spot below it."""
    if build.chance(0.5):
        build.scene.add_box(start_m, end_m, 0, build.between(0.1, 0.45), Material(build.between(4, 10), 0.004, 0.04))
    else:
        damp = Material(
            soil.permittivity * build.between(1.1, 1.7), 1.5 * soil.conductivity_s_per_m, soil.roughness, soil.grain_m
        )
        build.lump(start_m, end_m, top_m, build.between(0.3, 0.8), damp, ragged_m=0.03)
