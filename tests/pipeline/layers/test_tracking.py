import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner

from tests import layered
from underfoot.pipeline.layers import depths, tracking
from underfoot.pipeline.layers.cores import Tie
from underfoot.pipeline.layers.paths import best_rows
from underfoot.pipeline.layers.plates import could_be_plate
from underfoot.pipeline.layers.samples import fit_index
from underfoot.pipeline.layers.structures import PAVEMENT, STRUCTURES, TRACK_BED
from underfoot.platform.cli import main
from underfoot.radar.reading import open_lines
from underfoot.radar.setup import Setup
from underfoot.radar.signal import measure_signal
from underfoot.simulation.layered import TRACK_HORN, bounced, plate, worn_track_bed
from underfoot.simulation.rays import simulate
from underfoot.simulation.scene import Material
from underfoot.simulation.scenes.builder import Builder
from underfoot.simulation.surveys import as_recorded


def depths_of(line, structure, with_plate=None):
    found = tracking.track_line(line, structure, Setup(), measure_signal(line, line.setup), plate=with_plate)
    velocities = depths.velocities_of(found.picks, structure, found.scale)
    return found.picks.traces.astype(int), depths.layers_of(
        found.picks.twt_ns, *velocities, found.scale.separation_m
    ).depth_m


def with_ringing(recording):
    """Noise, and ringing that is as strong as the interfaces."""
    values, samples = as_recorded(recording, 0), np.arange(recording.values.shape[1])
    ringing = np.abs(values[:, 90:]).max(axis=1).mean() * np.sin(0.55 * samples) * (samples > 35)
    return replace(recording, values=(values + 0.7 * ringing).astype(np.float32)).radargram()


@pytest.mark.parametrize("rings", [False, True])
@pytest.mark.parametrize(("kind", "seed"), [("bed", 10), ("sleepers", 11), ("pavement", 10), ("cart", 10)])
def test_depths_hold_under_bounce_sleepers_noise_and_ringing(kind, seed, rings):
    recording, truth = layered.line(kind, seed)
    line = with_ringing(recording) if rings else recording.radargram()
    traces, found = depths_of(line, PAVEMENT if kind in layered.RIGS else TRACK_BED)
    errors = np.abs(found / truth[:, traces] - 1)
    assert ((errors < 0.15).mean(axis=1) > 0.8).all()
    assert ((errors >= 0.15).mean(axis=1) < 0.1).all()


def test_fouling_is_found_over_a_bottom_and_a_sub_ballast_that_echo_more():
    build = Builder(np.random.default_rng(0), TRACK_HORN, 100)
    bottom_m = build.uneven(0.5, 0.025, 5)
    build.layer(0, Material(4, 0.001, 0.2, 0.04))
    build.layer(build.uneven(0.17, 0.02, 4), Material(5.5, 0.003, 0.05))
    build.layer(bottom_m, Material(10, 0.004, 0.05))
    build.layer(bottom_m + build.uneven(0.15, 0.01, 3), Material(22, 0.01, 0.05))
    _, (clean_m, found_m) = depths_of(simulate(build.scene, beam=1.5).radargram(), TRACK_BED)
    assert (np.abs(clean_m - 0.17) < 0.06).mean() > 0.9
    assert np.nanmedian(found_m) == pytest.approx(0.5, rel=0.15)


@pytest.mark.parametrize(
    ("seed", "frequency_mhz", "sleepers", "fouled"),
    [(8, 1000, False, True), (26, 1000, False, False), (15, 2000, True, False), (35, 1000, True, True)],
    ids=["fouling on a sub-ballast", "clean on a sub-ballast", "the sleepers' echo", "the ghost of their bars"],
)
def test_a_worn_bed_gives_gaps_and_few_wrong_depths(seed, frequency_mhz, sleepers, fouled):
    rng, rig = np.random.default_rng(seed), replace(TRACK_HORN, frequency_mhz=frequency_mhz)
    bed = worn_track_bed(rng, 150, rig, sleepers=sleepers, fouled=fouled)
    traces, found = depths_of(bounced(simulate(bed.scene, beam=1.5), rng).radargram(), TRACK_BED)
    errors = np.abs(found / bed.depths_m[:, traces] - 1)
    assert ((errors > 0.15).mean(axis=1) < 0.1).all()
    assert (errors <= 0.15).mean(axis=1).max() > 0.6


def test_fouling_that_changes_slowly_keeps_its_bottom():
    build = Builder(np.random.default_rng(0), TRACK_HORN, 300)
    bottom_m = build.uneven(0.52, 0.025, 12)
    build.layer(0, Material(3.6, 0.001, 0.2, 0.035))
    build.layer(bottom_m - np.interp(build.x_m, [70, 110], [0, 0.16]), Material(7, 0.006, 0.08, 0.035))
    build.layer(bottom_m, Material(14, 0.015, 0.05))
    traces, (_, found_m) = depths_of(simulate(build.scene, beam=1.5).radargram(), TRACK_BED)
    assert (np.abs(found_m / bottom_m[40:][traces] - 1) < 0.12).mean() > 0.9


@pytest.mark.parametrize(("height_m", "is_told"), [(0.2, False), (0.3, False), (0.34, True), (0.36, True)])
def test_the_surface_under_a_horn_of_unknown_height_is_never_taken_for_fouling(height_m, is_told):
    build = Builder(np.random.default_rng(0), replace(TRACK_HORN, height_m=height_m), 40)
    build.layer(0, Material(3.6, 0.001, 0.2, 0.035))
    build.layer(build.uneven(0.5, 0.025, 6), Material(14, 0.01, 0.05))
    known = bounced(simulate(build.scene, beam=1.5), build.rng, 0.015).radargram()
    line = replace(known, setup=replace(known.setup, antenna_height_m=None))
    found = tracking.track_line(line, TRACK_BED, Setup(), measure_signal(line, line.setup))
    assert [note.code for note in found.notes] == ["layers_height_measured" if is_told else "layers_need_height"]
    assert np.nanmedian(depths_of(line if is_told else known, TRACK_BED)[1][0]) == pytest.approx(0.5, rel=0.15)


def test_a_plate_gives_the_asphalt_within_two_percent_whatever_its_gain():
    recording, truth = layered.line("pavement")
    metal = plate(recording.rig)
    traces, found = depths_of(recording.radargram(), PAVEMENT, replace(metal, values=metal.values / 3).radargram())
    assert np.median(np.abs(found[0] / truth[0, traces] - 1)) < 0.02


def test_a_road_that_is_named_plate_is_no_plate():
    recording, _ = layered.line("pavement")
    assert could_be_plate(plate(recording.rig).radargram("Metal_Plate 2.dzt"))
    assert not could_be_plate(recording.radargram("Plate Road.dzt"))
    assert not could_be_plate(plate(recording.rig).radargram("plateau.dzt"))


@pytest.mark.parametrize("structure", STRUCTURES.values(), ids=STRUCTURES)
def test_stones_and_ringing_with_no_interface_are_a_gap(structure):
    build = Builder(np.random.default_rng(0), TRACK_HORN, 100)
    build.layer(0, Material(4, 0.001, 0.3, 0.04))
    assert np.isnan(depths_of(with_ringing(simulate(build.scene)), structure)[1]).all()


def test_a_stone_at_the_end_of_a_line_draws_no_path_to_it():
    score = np.zeros((50, 40), np.float32)
    score[:, 30], score[[0, -1], 10] = 2, 4
    assert set(best_rows(score)) == {30}


def test_a_line_in_stretches_is_tracked_as_it_is_whole(monkeypatch):
    line = layered.line("pavement")[0].radargram()
    whole = depths_of(line, PAVEMENT)[1]
    monkeypatch.setattr(tracking, "STRETCH", 150)
    assert (np.abs(depths_of(line, PAVEMENT)[1] - whole) < 0.005).mean() > 0.97


@pytest.mark.parametrize("name", ["gssi-dune", "ir-beach-grid", "ss-frenke", "mala-profile8", "gssi-fhwa-lab-rebar"])
def test_real_ground_with_no_such_layers_is_a_gap(real_data, name):
    with open_lines([real_data / "raw" / name]) as opened:
        line = replace(opened.lines[0], setup=replace(opened.lines[0].setup, antenna_height_m=0))
        assert all(np.isnan(depths_of(*one)[1]).all() for one in product([opened.lines[0], line], STRUCTURES.values()))


def test_a_core_gives_each_layer_its_velocity_unless_it_is_implausible():
    tie = Tie(0, [0.11, 0.31], [2.0, 6.0], [0.128, 0.11], [0, 0], 0)
    assert tie.implied_m_per_ns == pytest.approx([0.11, 0.1])
    assert tie.radar_m([tie]) == pytest.approx([0.11, 0.31])
    assert replace(tie, along_m=501).radar_m([tie]) == pytest.approx([0.128, 0.348])
    assert replace(tie, depths_m=[0.3, None]).is_used == [False, False]


def test_a_sample_is_held_out_of_the_line_that_is_compared_with_it():
    fit = fit_index([0, 0.2, 0.4, 0.6], [5, 15, 25, 41])
    assert fit.is_sound and fit.held_out[-1] == pytest.approx(35 - 41)
    assert fit.is_extrapolated(0.8) and not fit.is_extrapolated(0.3)
    assert fit_index([0.3, 0.3, 0.31], [5, 15, 25]) is None
    assert not fit_index([0, 0.2, 0.4, 0.6], [20, 5, 30, 22]).is_sound


def test_the_command(tmp_path):
    lane, metal = map(str, layered.write_pavement(tmp_path))
    run = CliRunner().invoke(main, ["layers", lane, "--structure", "pavement", "--plate", metal, "--json"])
    (line,) = json.loads(run.stdout)["lines"]
    assert line["distance_m"][:2] == [0.0625, 0.3125]
    assert np.median(line["asphalt_m"]) == pytest.approx(np.median(layered.line("pavement")[1][0]), rel=0.02)
    assert set(line["asphalt_velocity_source"]) == {"plate"}
    assert "simulation only" in CliRunner().invoke(main, ["layers", str(tmp_path), "--structure", "pavement"]).stdout
    refused = CliRunner().invoke(main, ["layers", lane, "--structure", "trackbed", "--plate", metal])
    assert refused.exit_code == 1 and "pavement only" in refused.stderr
