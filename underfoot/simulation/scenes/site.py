"""Pipes in soil, bars in concrete, and ground with neither. Sizes are in wavelengths, to suit any antenna."""

import numpy as np

from underfoot.radar.travel import LIGHT_M_PER_NS, wavelength_m
from underfoot.simulation.scene import AIR, METAL, Material, Region, Rig, Scene
from underfoot.simulation.scenes.builder import Builder, Dice


def site(
    rng: np.random.Generator, length_m: float | None = None, rig: Rig | None = None, *, healthy: bool = False
) -> Scene:
    dice = Dice(rng)
    kind = _geology if healthy else dice.pick([_utilities, _utilities, _utilities, _slab, _slab, _geology])
    frequency_mhz = rig.frequency_mhz if rig else dice.scaled(900, 2600) if kind is _slab else dice.scaled(200, 1000)
    permittivity = dice.between(4.5, 11) if kind is _slab else dice.scaled(4, 22)
    wave_m = wavelength_m(frequency_mhz, LIGHT_M_PER_NS / permittivity**0.5)
    rig = rig or Rig(
        frequency_mhz,
        spacing_m=wavelength_m(frequency_mhz) / dice.scaled(3.6, 10),
        window_ns=dice.between(11, 24) * 1000 / frequency_mhz,
        separation_m=wavelength_m(frequency_mhz) * dice.between(0.4, 1.0),
    )
    build = Builder(rng, rig, length_m or wavelength_m(frequency_mhz) * dice.between(20, 34))
    deepest_m = (rig.window_ns / rig.period_ns - 4) * wave_m / 2
    # Conductivity is set by the loss that it causes over the whole record, in nepers: up to 60 dB in soil.
    conductivity = dice.between(0.2, 2.6 if kind is _slab else 7) * permittivity**0.5 / (377 * deepest_m)
    roughness = dice.scaled(0.008, 0.07 if kind is _slab else 0.16)
    host = Material(permittivity, conductivity, roughness, wave_m * dice.scaled(0.12, 0.8))
    build.layer(0, host)
    kind(build, host, wave_m, deepest_m)
    return build.scene


def _unlike(build: Builder, host: Material, most: float) -> Material:
    permittivity = max(host.permittivity * build.scaled(1 / most, most), 2.5)
    return Material(
        permittivity, host.conductivity_s_per_m, build.scaled(0.008, 0.08), host.grain_m * build.scaled(0.6, 1.6)
    )


def _utilities(build: Builder, host: Material, wave_m: float, deepest_m: float) -> None:
    for share in sorted(build.between(0.06, 1.1) for _ in range(build.pick([0, 1, 1, 2, 3]))):
        tops_m = build.uneven(share * deepest_m, wave_m * build.scaled(0.02, 0.3), wave_m * build.between(4, 14))
        build.layer(tops_m, _unlike(build, host, 1.5))
    _look_alikes(build, host, wave_m, deepest_m)
    apart = build.scaled(2.5, 14)
    for x_m, _ in build.stretches(lambda: 0, lambda: wave_m * apart * build.between(0.4, 1.6)):
        top_m, radius_m = build.between(0.6 * wave_m, deepest_m), wave_m * build.scaled(0.06, 0.7)
        if build.chance(0.15):
            half_m = radius_m + wave_m * build.between(0.4, 1.5)
            build.scene.add_box(
                x_m - half_m,
                x_m + half_m,
                build.between(0, 0.4) * top_m,
                top_m + 3 * radius_m,
                _unlike(build, host, 1.25),
            )
        material = build.pipe_material()
        radius_m = radius_m if material is METAL else max(radius_m, 0.12 * wave_m)
        # Services share trenches, so close that their echoes cross just under their apexes.
        for _ in range(build.pick([1, 1, 1, 2, 2, 3]) if apart > 5 else 1):
            build.cylinder(x_m, top_m, radius_m, material, "hyperbola")
            x_m += max(build.between(0.9, 1.6) * (top_m * wave_m) ** 0.5, wave_m) + 2 * radius_m
            top_m = max(top_m + wave_m * build.between(-0.4, 0.4), 0.6 * wave_m)


def _slab(build: Builder, host: Material, wave_m: float, deepest_m: float) -> None:
    cover_m = wave_m * build.scaled(0.35, 3)
    if build.chance(0.3):
        build.scene.add_box(
            -50, build.scene.length_m + 50, 0, cover_m * build.between(0.2, 0.8), _unlike(build, host, 1.4)
        )
    if build.chance(0.6):
        underside_m = build.uneven(
            cover_m + wave_m * build.between(1.5, 5), wave_m * build.scaled(0.01, 0.2), 10 * wave_m
        )
        build.layer(underside_m, build.pick([AIR, _unlike(build, host, 2.5)]))
    radius_m = wave_m * build.scaled(0.06, 0.22)
    pitch_m, irregular = wave_m * build.scaled(1.3, 6), build.pick([0.03, 0.08, 0.3, 0.55])
    pitch_m = max(pitch_m, 1.3 * (cover_m * wave_m) ** 0.5)  # any closer, and no radar could tell the bars apart
    sag_m = cover_m * build.scaled(0.02, 0.25) * build.wander(build.x_m, wave_m * build.between(4, 15))
    scatter = build.pick([0.01, 0.03, 0.1, 0.5]) if pitch_m > 2.2 * wave_m else 0.02
    second_m = wave_m * build.between(1.3, 3) if build.chance(0.15) and pitch_m > 2.5 * wave_m else 0
    stagger = build.between(0.25, 0.5)
    for x_m, _ in build.stretches(
        lambda: 0, lambda: max(pitch_m * (1 + irregular * build.between(-1, 1)), 1.1 * wave_m)
    ):
        top_m = cover_m * (1 + scatter * build.between(-1, 1.5)) + float(np.interp(x_m, build.x_m, sag_m))
        top_m = min(max(top_m, 0.3 * wave_m), deepest_m)
        if build.chance(0.08):
            build.cylinder(x_m, top_m * build.between(0.4, 1), wave_m * build.between(0.1, 0.25), AIR, "hyperbola")
        elif build.chance(0.97):
            build.cylinder(x_m, top_m, radius_m, METAL, "hyperbola")
        if second_m:
            build.cylinder(x_m + stagger * pitch_m, top_m + second_m, radius_m, METAL, "hyperbola")


def _geology(build: Builder, host: Material, wave_m: float, deepest_m: float) -> None:
    """Beds that dip, roll and cut one another off."""
    dip = build.pick([0, 0, build.between(-0.35, 0.35)])
    rolling_m = wave_m * build.scaled(0.05, 0.7) * build.wander(build.x_m, wave_m * build.between(5, 12))
    for share in sorted(build.between(-0.2, 1.4) for _ in range(build.pick([2, 4, 7, 10]))):
        dip = build.between(-0.25, 0.25) if build.chance(0.15) else dip
        top_m = build.uneven(share * deepest_m, wave_m * build.scaled(0.02, 0.25), wave_m * build.between(2.5, 9))
        build.layer(top_m + rolling_m + dip * (build.x_m - build.x_m.mean()), _unlike(build, host, 1.4))
    _look_alikes(build, host, wave_m, deepest_m)


def _look_alikes(build: Builder, host: Material, wave_m: float, deepest_m: float) -> None:
    length_m = build.scene.length_m
    if build.chance(0.2):  # a cover at the surface
        x_m = build.between(0, length_m)
        build.scene.add_box(x_m, x_m + wave_m * build.between(1, 4), 0, 0.15 * wave_m, METAL)
    if build.chance(0.35):  # the bumpy foot of the topsoil, whose crests are not targets
        foot_m = build.uneven(
            wave_m * build.between(0.3, 1.2), wave_m * build.scaled(0.03, 0.15), wave_m * build.between(0.5, 1.5)
        )
        build.scene.regions.append(Region(build.x_m, np.zeros(len(foot_m)), np.abs(foot_m), _unlike(build, host, 1.7)))
    if build.chance(0.3):  # a layer that ends or steps
        x_m = build.between(0, length_m) + np.array([0, wave_m * build.between(6, 30)]) * build.pick([-1, 1])
        top_m = build.between(0, 0.6) * deepest_m + np.array([0, build.between(0, wave_m)])
        build.scene.regions.append(
            Region(np.sort(x_m), top_m, top_m + wave_m * build.between(0.3, 2), _unlike(build, host, 1.6))
        )
    for _ in range(round(build.pick([0, 0, 0.1, 0.4]) * length_m / wave_m)):
        contrast, radius_m = build.scaled(0.6, 1.25), wave_m * build.scaled(0.04, 0.22)
        stone = Material(host.permittivity * contrast)
        x_m, top_m = build.between(0, length_m), build.between(0.3 * wave_m, deepest_m)
        build.cylinder(x_m, top_m, radius_m, stone, "hyperbola", doubtful=True)
