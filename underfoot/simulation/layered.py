"""Track beds and pavements whose layers are known at every trace."""

from dataclasses import dataclass, replace

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.radar.travel import LIGHT_M_PER_NS
from underfoot.simulation.rays import simulate
from underfoot.simulation.recording import Recording
from underfoot.simulation.scene import Material, Region, Rig, Scene
from underfoot.simulation.scenes.builder import Builder
from underfoot.simulation.scenes.railway import lay_sleepers

TRACK_HORN = Rig(1000, spacing_m=0.1, window_ns=20, separation_m=0.12, height_m=0.35)
ROAD_HORN = Rig(2000, spacing_m=0.125, window_ns=17, separation_m=0.08, height_m=0.45)
ROAD_CART = Rig(1200, spacing_m=0.05, window_ns=17, separation_m=0.07)


@dataclass(frozen=True, eq=False)
class LayeredScene:
    scene: Scene
    depths_m: FloatArray  # (2, traces): the upper interface and the lower

    @classmethod
    def of(cls, build: Builder, *depths_m: FloatArray) -> "LayeredScene":
        return cls(build.scene, np.array([np.interp(build.scene.trace_x_m, build.x_m, one) for one in depths_m]))


def track_bed(
    rng: np.random.Generator, length_m: float, rig: Rig = TRACK_HORN, *, sleepers: bool = False, fouled: float = 0.5
) -> LayeredScene:
    """About the share `fouled` of its length has fouling in the lower ballast."""
    build = Builder(rng, rig, length_m)
    bottom_m = build.uneven(build.between(0.45, 0.6), 0.025, 6)
    height_m = np.clip(0.16 * (build.wander(build.x_m, 10) + 4 * (fouled - 0.5)), 0, bottom_m - 0.14)
    ballast = Material(build.between(3.6, 4.4), 0.001, build.between(0.12, 0.3), 0.035)
    build.layer(0, ballast)
    build.layer(bottom_m - height_m, Material(build.between(6.5, 8.5), 0.006, 0.08, 0.035))
    build.layer(bottom_m, Material(build.between(12, 18), 0.015, 0.05, 0.05))
    if sleepers:
        lay_sleepers(build)
    return LayeredScene.of(build, bottom_m - height_m, bottom_m)


def worn_track_bed(
    rng: np.random.Generator, length_m: float, rig: Rig, *, sleepers: bool, fouled: bool
) -> LayeredScene:
    """A harder bed: its interfaces are rough, its fouling may be faint, and three in four lie on a sub-ballast."""
    build = Builder(rng, rig, length_m)

    def rough() -> FloatArray:
        return build.uneven(0, build.between(0.003, 0.012), 0.25)

    bed_m = build.uneven(build.between(0.38, 0.62), build.between(0.012, 0.04), build.between(3, 8))
    height_m = (
        fouled * build.between(0.1, 0.18) * (build.wander(build.x_m, build.between(5, 15)) + build.between(-0.4, 1))
    )
    bottom_m = bed_m + rough()
    clean_m = np.where(height_m > 0, np.minimum(np.maximum(bed_m - height_m, 0.14) + rough(), bottom_m), bottom_m)
    ballast = Material(build.between(3.4, 4.6), 0.001, build.between(0.12, 0.4), 0.035)
    fines = Material(ballast.permittivity * build.between(1.35, 2.1), 0.006, 0.08, 0.035)
    build.layer(np.abs(build.uneven(0, 0.005, 0.3)), ballast)
    build.layer(clean_m, fines)
    subgrade = Material(build.between(15, 24), 0.02, 0.05, 0.08)
    if build.chance(0.75):
        build.layer(bottom_m, Material(fines.permittivity * build.between(1.15, 1.5), 0.006, 0.06, 0.04))
        build.layer(bed_m + build.uneven(build.between(0.12, 0.3), build.scaled(0.005, 0.025), 3) + rough(), subgrade)
    else:
        build.layer(bottom_m, subgrade)
    if sleepers:
        lay_sleepers(build)
    return LayeredScene.of(build, clean_m, bottom_m)


def pavement(rng: np.random.Generator, length_m: float, rig: Rig = ROAD_HORN) -> LayeredScene:
    """Laid in sections, each with its own thickness."""
    build = Builder(rng, rig, length_m)
    section = np.cumsum(rng.random(len(build.x_m)) < rig.spacing_m / 60)
    asphalt_m = rng.uniform(0.11, 0.24, section[-1] + 1)[section] + build.uneven(0, 0.006, 4)
    base_m = asphalt_m + build.uneven(build.between(0.18, 0.3), 0.015, 5)
    asphalt = Material(build.between(4.5, 6.5), 0.002, 0.02, 0.02)
    build.layer(0, asphalt)
    build.layer(asphalt_m, Material(asphalt.permittivity * build.between(1.3, 1.7), 0.004, 0.05, 0.04))
    build.layer(base_m, Material(build.between(14, 20), 0.012, 0.05, 0.08))
    return LayeredScene.of(build, asphalt_m, base_m)


def plate(rig: Rig) -> Recording:
    scene = Scene(rig, 31 * rig.spacing_m)
    scene.regions.append(Region(np.array([-1e3, 1e3]), np.full(2, -1.0), np.full(2, 1e3), Material(6)))
    recording, bare = simulate(scene, beam=1.5), simulate(replace(scene, regions=[]), beam=1.5)
    reflected = (6**0.5 - 1) / (6**0.5 + 1)  # The solver cannot paint metal at the surface, so its echo is scaled.
    return replace(recording, values=bare.values + (recording.values - bare.values) / reflected)


def bounced(recording: Recording, rng: np.random.Generator, by_m: float = 0.025) -> Recording:
    """As if the horn rose and fell by about so much: all but the direct wave comes later and weaker."""
    rig, values = recording.rig, recording.values
    direct = simulate(Scene(rig, rig.spacing_m), beam=1.5).values[0]
    rise_m = by_m * Builder(rng, rig, 0).wander(np.arange(len(values)) * rig.spacing_m, 2.5)
    padded = 2 * values.shape[1]
    turn = np.outer(2 * rise_m / LIGHT_M_PER_NS, 2 * np.pi * np.fft.rfftfreq(padded, recording.sample_interval_ns))
    echoes = np.fft.irfft(np.fft.rfft(values - direct, padded) * np.exp(-1j * turn))[:, : values.shape[1]]
    return replace(recording, values=(direct + echoes / np.sqrt(1 + rise_m / rig.height_m)[:, None]).astype(np.float32))
