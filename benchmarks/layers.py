"""What layers add to the time of `mud_pumping` on 100 km of track, and their strip chart on 5 km and on 500 km.

To run one part: python -m benchmarks.layers tracking, or charts. The part `depths` scores simulated track beds.
"""

import os
import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import write_line
from benchmarks.timing import UNDERFOOT, apart, table, timed

TRACES, LINE_KM, TRIES = 625_000, 100, 9
WORN_SEEDS = range(3000, 3100)  # The tracker was tuned on others.


def tracking():
    """Both are commands, start-up included."""
    with TemporaryDirectory() as folder:
        line = Path(folder, "simulated.dzt")
        apart(write_line, line, "mud_pumping", TRACES)
        mud = timed(UNDERFOOT, "detect", line, "--detector", "mud_pumping", "--json")
        layers = timed(UNDERFOOT, "layers", line, "--structure", "trackbed")
    ratio = f"{layers.cpu_seconds / mud.cpu_seconds:.2f}"
    row = "100 km", f"{mud.cpu_seconds:.1f} s", f"{layers.cpu_seconds:.1f} s", ratio, f"{layers.megabytes:.0f} MB"
    table(("track", "mud_pumping, CPU time", "layers, CPU time", "ratio", "layers' peak"), [row])


def worn_bed(seed):
    """What its sleepers are made of; and the depths of both interfaces at each station, as tracked and in truth."""
    from underfoot.pipeline.layers import depths
    from underfoot.pipeline.layers.structures import TRACK_BED
    from underfoot.pipeline.layers.tracking import track_line
    from underfoot.radar.setup import Setup
    from underfoot.radar.signal import measure_signal
    from underfoot.simulation import layered
    from underfoot.simulation.rays import simulate
    from underfoot.simulation.surveys import as_recorded

    rng = np.random.default_rng(seed)
    rig = replace(layered.TRACK_HORN, frequency_mhz=rng.choice([1000, 2000]).item())
    sleepers, fouled = (rng.random(2) < 0.75).tolist()
    bed = layered.worn_track_bed(rng, 150, rig, sleepers=sleepers, fouled=fouled)
    recording = layered.bounced(simulate(bed.scene, beam=1.5), rng)
    line = replace(recording, values=as_recorded(recording, seed).astype(np.float32)).radargram()
    tracked = track_line(line, TRACK_BED, Setup(), measure_signal(line, line.setup))
    velocities = depths.velocities_of(tracked.picks, TRACK_BED, tracked.scale)
    found_m = depths.layers_of(tracked.picks.twt_ns, *velocities, tracked.scale.separation_m).depth_m
    kind = "concrete" if bed.scene.cylinders else "timber" if sleepers else "none"
    return kind, found_m, bed.depths_m[:, tracked.picks.traces.astype(int)]


def depths():
    beds, rows = [worn_bed(seed) for seed in WORN_SEEDS], []
    for kind, layer in product(("none", "timber", "concrete"), range(2)):
        errors = np.array([np.abs(found[layer] / true[layer] - 1) for own, found, true in beds if own == kind])
        shares = [errors <= 0.15, np.isnan(errors), errors > 0.15, (errors > 0.15).mean(axis=1).max()]
        rows.append((kind, str(len(errors)), ("clean", "bottom")[layer], *(f"{np.mean(one):.0%}" for one in shares)))
    table(("sleepers", "lines", "depth", "within 15%", "gap", "over 15% out", "on the worst line"), rows)
    rows = []
    for kind in ("none", "timber", "concrete"):
        found_m, true_m = np.hstack([[found[0], true[0]] for own, found, true in beds if own == kind])
        thin_m, said_thin_m = found_m[true_m < 0.2], true_m[found_m < 0.2]
        shares = [thin_m < 0.25, np.isnan(thin_m), thin_m >= 0.25, said_thin_m >= 0.25]
        rows.append((kind, *(f"{np.mean(one):.0%}" for one in shares)))
    table(("clean ballast under 0.2 m", "read under 0.25 m", "gap", "read deeper", "false, of that read"), rows)


def railway(project, user, km, tracked):
    """With the picks of one simulated stretch, over and over, on one channel."""
    from underfoot.inspections.assets import create_asset
    from underfoot.inspections.layers import blocks
    from underfoot.inspections.placing.layers import update_layers
    from underfoot.inspections.shapes import locked
    from underfoot.pipeline.layers.picks import Picks

    line = {"type": "LineString", "coordinates": [[5, 45 + share * km / 111.1] for share in np.linspace(0, 1, km + 1)]}
    asset = create_asset(project, f"{km} km", "railway", line)
    survey = asset.surveys.create(name="Simulated", uploaded_by=user, status="done", stage="placing")
    stations = min(km, LINE_KM) * 4000
    picks = Picks.joined([tracked.picks] * (stations // len(tracked.picks.traces) + 1))[:stations]
    repeated = replace(tracked, picks=replace(picks, traces=np.arange(stations, dtype=float)))
    for start_km in range(0, km, LINE_KM):
        where = {"read": {"trace_spacing_m": 0.25}, "positioning": {"kind": "chainage", "start_m": 1000 * start_km}}
        row = survey.lines.create(name=f"{start_km}.dzt", traces=stations, samples=200, **where)
        started = time.process_time()
        with locked(asset.pk) as current:
            blocks.store(row, "track_bed", repeated)
            update_layers(current)
    return asset, time.process_time() - started


def chart_rows():
    from django.contrib.auth.models import User
    from django.test import Client

    from underfoot.inspections.accounts.access import create_project
    from underfoot.pipeline.layers.structures import TRACK_BED
    from underfoot.pipeline.layers.tracking import track_line
    from underfoot.radar.setup import Setup
    from underfoot.radar.signal import measure_signal
    from underfoot.simulation import layered
    from underfoot.simulation.rays import simulate

    line = simulate(layered.track_bed(np.random.default_rng(0), 200).scene).radargram()
    tracked = track_line(line, TRACK_BED, Setup(), measure_signal(line, line.setup))
    user, client = User.objects.create_user("benchmark"), Client(headers={"host": "127.0.0.1"})
    project = create_project(user, "Layers")
    client.force_login(user)
    made = [railway(project, user, km, tracked) for km in (5, 500)]
    paths = {"lanes of layers": "layers/{}/strip/", "the other lanes": "maps/{}/strip/"}
    seconds = np.zeros((TRIES, len(paths), 2))
    for attempt, path, size in np.ndindex(seconds.shape):
        started = time.perf_counter()
        assert client.get(f"/api/v1/{list(paths.values())[path].format(made[size][0].pk)}").status_code == 200
        seconds[attempt, path, size] = time.perf_counter() - started
    best = seconds.min(axis=0)
    for name, (short, long) in zip([*paths, "the whole chart"], [*best, best.sum(axis=0)], strict=True):
        yield name, f"{1000 * short:.0f} ms", f"{1000 * long:.0f} ms", f"{long / short:.1f}"
    yield "storing and deriving the last line, CPU time", *(f"{spent:.1f} s" for _, spent in made), ""


def charts():
    from underfoot.platform import startup
    from underfoot.platform.cli._serving import use_data_dir
    from underfoot.platform.embedded import servers

    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    with TemporaryDirectory() as folder, servers.started(use_data_dir(Path(folder))):
        startup.load_django()
        startup.prepare_database()
        table(("the whole asset, best of 9", "5 km", "500 km", "ratio"), chart_rows())


def main(parts=("tracking", "charts")):
    for part in parts:
        {"tracking": tracking, "charts": charts, "depths": depths}[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
