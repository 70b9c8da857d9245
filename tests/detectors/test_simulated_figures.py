"""What the shipped models must find in simulated ground, at their own thresholds, on seeds that no training sees."""

from dataclasses import replace

import numpy as np

from underfoot.detectors.catalogue import DETECTORS
from underfoot.simulation.instrument import roughen
from underfoot.simulation.rays import simulate
from underfoot.simulation.scene import Rig
from underfoot.simulation.scenes import road
from underfoot.simulation.scenes.builder import Builder
from underfoot.training.cases import EVALUATION_SEED, Case, simulated_cases
from underfoot.training.evaluation import evaluate
from underfoot.training.examples import simulated_marks

MUD, VOIDS = DETECTORS["mud_pumping"], DETECTORS["road_voids"]


def void_under(cover_m, seed):
    build = Builder(np.random.default_rng([EVALUATION_SEED, seed]), Rig(400, 0.05, 45, separation_m=0.16), 12)
    *_, soil = road.pave(build)
    road.void(build, 5, 6.5, cover_m, soil)
    recording = simulate(build.scene, beam=1.5)
    line = replace(recording, values=roughen(recording.values, build)[0]).radargram()
    return Case(line, simulated_marks(recording, VOIDS), exact=True)


def test_eight_in_ten_voids_just_under_the_surface_are_found():
    tally = evaluate(VOIDS, (void_under(0.1, seed) for seed in range(90)))
    assert tally.at(VOIDS.card.threshold)["found"] >= 0.8 * 90


def test_nine_in_ten_of_all_mud_is_found():
    assert evaluate(MUD, simulated_cases(MUD, 200, seed=1)).at(MUD.card.threshold)["recall"] >= 0.9
