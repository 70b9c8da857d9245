"""A track bed with mud pumping, and with what resembles it."""

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.radar.travel import LIGHT_M_PER_NS, wavelength_m
from underfoot.simulation.scene import AIR, METAL, Material, Region, Rig, Scene, Target
from underfoot.simulation.scenes.builder import HEALTHY_GAPS_M, Builder, Dice


def railway(
    rng: np.random.Generator, length_m: float | None = None, rig: Rig | None = None, *, healthy: bool = False
) -> Scene:
    dice = Dice(rng)
    rig = rig or _rig(dice)
    build = Builder(rng, rig, length_m or dice.between(30, 38))
    ballast = Material(
        dice.between(3, 4.8), dice.scaled(0.0005, 0.004), dice.scaled(0.12, 0.6), dice.between(0.02, 0.055)
    )
    foot_m = build.uneven(dice.between(0.36, 0.68), dice.scaled(0.008, 0.05), dice.between(1.5, 7))
    build.layer(np.abs(build.uneven(0, dice.pick([0, 0.004, 0.012]), 0.3)), ballast)
    build.layer(foot_m, Material(dice.between(5.5, 11), dice.scaled(0.003, 0.02), dice.scaled(0.02, 0.15), 0.04))
    if dice.chance(0.8):
        subgrade = Material(dice.between(10, 24), dice.scaled(0.01, 0.05), dice.scaled(0.02, 0.1), 0.1)
        build.layer(foot_m + build.uneven(dice.between(0.08, 0.3), dice.scaled(0.004, 0.03), 3), subgrade)

    look_alikes = [_bridge, _culvert, _switch, _duct, _fouling]
    kinds = look_alikes if healthy else [*look_alikes, *[_mud] * 6]
    gaps_m = HEALTHY_GAPS_M if healthy and length_m else (2, 10)
    longest_m = dice.pick([5.5, 5.5, 8, 16])
    for start_m, end_m in build.stretches(lambda: dice.scaled(1.4, longest_m), lambda: dice.between(*gaps_m)):
        dice.pick(kinds)(build, start_m, end_m, foot_m, ballast)
    if dice.chance(0.5):
        lay_sleepers(build)
    return build.scene


def _rig(dice: Dice) -> Rig:
    frequency_mhz = dice.pick([400, 1000, 1000, 2000, 2000, dice.scaled(400, 2000)])
    height_m = dice.between(0.2, 0.5) if dice.chance(0.85 if frequency_mhz > 800 else 0.5) else 0
    window_ns = 2 * height_m / LIGHT_M_PER_NS + 3000 / frequency_mhz + dice.between(13, 17)
    separation_m = max(wavelength_m(frequency_mhz) * dice.between(0.5, 1), dice.between(0.05, 0.2) * (height_m > 0))
    return Rig(frequency_mhz, dice.pick([0.05, 0.08, 0.1, 0.16, 0.16, 0.2]), window_ns, separation_m, height_m)


def _mud(build: Builder, start_m: float, end_m: float, foot_m: FloatArray, ballast: Material) -> None:
    """Wet fines that have risen into the ballast."""
    x_m, across = np.linspace(start_m, end_m, 61), np.linspace(-1, 1, 61)
    foot = np.interp(x_m, build.x_m, foot_m)
    top_m = build.between(0.08, max(foot.min() - 0.14, 0.1))
    shape = np.cos(across * np.pi / 2).clip(0) ** build.scaled(0.25, 1.3)
    shape *= np.exp(build.pick([0, 0.08, 0.2]) * build.wander(x_m, build.between(0.3, 1.5)))
    top = np.maximum(foot - (foot - top_m) * shape / shape.max(), top_m)
    mud = Material(build.scaled(10, 30), build.scaled(0.015, 0.15), build.scaled(0.04, 0.5), ballast.grain_m)
    if build.chance(0.5):  # mud between the stones, not in place of them
        mud = Material(build.between(7.5, 13), mud.conductivity_s_per_m, build.between(0.4, 0.8), ballast.grain_m)
    build.scene.regions.append(Region(x_m, top, foot + build.pick([0.01, 0.01, build.between(0, 0.25)]) * shape, mud))
    build.scene.targets.append(Target("mud_pumping", start_m, end_m, float(top.min()), float(foot.mean() - top.min())))


def _bridge(build: Builder, start_m: float, end_m: float, foot_m: FloatArray, ballast: Material) -> None:
    end_m, deck_m = max(end_m, start_m + 3), build.between(0.3, 0.6)
    underside_m = deck_m + build.between(0.2, 0.6)
    build.scene.add_box(start_m, end_m, 0.02, deck_m, ballast)
    build.scene.add_box(start_m, end_m, deck_m, 5, build.pick([AIR, AIR, Material(8, 0.01)]))
    build.scene.add_box(
        start_m,
        end_m,
        deck_m,
        underside_m,
        METAL if build.chance(0.25) else Material(build.between(6, 10), 0.012, 0.02),
    )
    if build.chance(0.4):
        for x_m in np.arange(start_m + 0.1, end_m, build.between(0.15, 0.3)):
            build.cylinder(float(x_m), deck_m + 0.05, 0.01, METAL)


def _culvert(build: Builder, start_m: float, end_m: float, foot_m: FloatArray, ballast: Material) -> None:
    top_m, span_m = build.between(0.45, 0.9), build.between(0.6, 1.8)
    if build.chance(0.5):
        build.cylinder(start_m + span_m / 2, top_m, span_m / 2, build.pick([AIR, METAL]))
    else:
        build.scene.add_box(start_m, start_m + span_m, top_m, top_m + 1.2, Material(8, 0.012))
        build.scene.add_box(start_m + 0.15, start_m + span_m - 0.15, top_m + 0.15, top_m + 1, AIR)


def _switch(build: Builder, start_m: float, end_m: float, foot_m: FloatArray, ballast: Material) -> None:
    """Steel across the track, or the slabs of a level crossing."""
    if build.chance(0.25):
        build.scene.add_box(start_m, end_m, 0, 0.16, Material(build.between(5, 9), 0.01, 0.02))
        return
    for x_m in np.linspace(start_m, end_m, build.pick([1, 1, 2, 3])):
        build.scene.add_box(float(x_m), x_m + build.between(0.1, 0.7), 0, 0.05, METAL)


def _duct(build: Builder, start_m: float, end_m: float, foot_m: FloatArray, ballast: Material) -> None:
    top_m, material = build.between(0.2, 0.7), build.pipe_material()
    if build.chance(0.5):
        build.cylinder(start_m, top_m, build.between(0.04, 0.14), material)
    else:
        build.scene.add_box(start_m, start_m + build.between(0.15, 0.4), top_m, top_m + 0.15, material)


def _fouling(build: Builder, start_m: float, end_m: float, foot_m: FloatArray, ballast: Material) -> None:
    """Dry fines in the lower ballast, or a pocket where the ballast has sunk."""
    x_m = np.linspace(start_m, end_m, 41)
    foot = np.interp(x_m, build.x_m, foot_m)
    swell = build.between(0.06, 0.2) * np.sin(np.linspace(0, np.pi, 41)).clip(0) ** build.between(0.7, 2)
    fouled = Material(ballast.permittivity * build.between(1.08, 1.35), 0.006, 0.7 * ballast.roughness, ballast.grain_m)
    region = (
        Region(x_m, foot - swell, foot, fouled)
        if build.chance(0.6)
        else Region(x_m, foot - 0.02, foot + swell, ballast)
    )
    build.scene.regions.append(region)


def lay_sleepers(build: Builder) -> None:
    concrete, pitch_m = build.chance(0.65), build.between(0.55, 0.68)
    material = Material(build.between(6, 9), 0.012) if concrete else Material(build.between(2.5, 5), 0.004)
    width_m, height_m = build.between(0.2, 0.28), build.between(0.14, 0.21)
    for x_m in np.arange(-build.between(0.5, 1.2), build.scene.length_m + 1, pitch_m):
        x_m += build.between(-0.015, 0.015)
        build.scene.add_box(x_m - width_m / 2, x_m + width_m / 2, 0, height_m, material)
        if concrete:
            build.cylinder(float(x_m), height_m / 2, 0.005, METAL)
