"""Small simulated decks with known answers."""

from dataclasses import replace

import numpy as np

from underfoot.simulation.decks import SALTY, deck
from underfoot.simulation.scene import Rig
from underfoot.simulation.surveys import write_line

RIG = Rig(1600, spacing_m=0.01, window_ns=7, separation_m=0.05)
LENGTH_M, PITCH_M = 4, 0.15
BARS_M = np.arange(0.1, LENGTH_M, PITCH_M)
OPAQUE = replace(SALTY, conductivity_s_per_m=2)
LAYOUT = {"kind": "grid_layout", "along": "x", "spacing_m": 0.5, "y_m": 0.25}


def deck_scene(salty_m=(), cover_m=lambda at_m: 0.06, bars_m=BARS_M, seed=0, **concretes):
    return deck(np.random.default_rng(seed), RIG, LENGTH_M, bars_m, cover_m, salty_m, **concretes)


def from_40_to_110_mm(at_m):
    return 0.075 + 0.035 * np.sin(2 * at_m)


def write_deck(folder, *lines):
    """A file for each line, which is given as the options of `deck_scene`."""
    for number, options in enumerate(lines):
        write_line(folder / f"deck-{number}.dzt", deck_scene(seed=number, **options))
    return sorted(folder.glob("deck-*.dzt"))
