"""What `deck_condition` is. It has no network of its own: the shipped `hyperbola` network picks its bars."""

import hashlib
from dataclasses import replace

from underfoot.detectors.card import SIMULATION_TESTED
from underfoot.detectors.catalogue import DETECTORS

KEY, LABEL = "deck_condition", "deterioration"
EVIDENCE = SIMULATION_TESTED
DEFAULT_THRESHOLD_DB = 6.0  # half the amplitude
LEAST_THRESHOLD_DB, GREATEST_THRESHOLD_DB = 2.0, 30.0

BAR_PICKER = replace(DETECTORS["hyperbola"], antenna_mhz=(900, 3000))
DECK_CONDITION = replace(BAR_PICKER, key=KEY, labels=(LABEL,), finds_points=False)
VERSION = f"1+{BAR_PICKER.card.sha256[:8]}"
SHA256 = hashlib.sha256(VERSION.encode()).hexdigest()
