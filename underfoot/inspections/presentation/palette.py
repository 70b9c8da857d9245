"""The colours of the map and the plan."""

from typing import Any

from underfoot.inspections.models import Rating

# Each is lighter than the one before, so the order survives colour blindness and a grey printer.
RATING_COLOURS: dict[Any, str] = {
    Rating.ACT_NOW: "#8f1414",
    Rating.VERIFY: "#d9540e",
    Rating.PLAN: "#e8a020",
    Rating.MONITOR: "#e2ce72",
    Rating.NO_FINDING: "#c9e6f7",
    Rating.NOT_ASSESSED: "#ffffff",
}
INK = "#1c2530"
OUTLINE = "#566170"
HAIRLINE = "#c9d0d8"
INVENTORY = "#155e8c"
TRACK = "#6aa88c"
STRUCTURE = "#7b5ea7"
REJECTED = "#b4bcc6"
REPAIRED = "#3f8f6b"
POSSIBLE, POSSIBLE_GROUND = "#b0308a", "#efc3e2"
# The colours in which services are usually marked on the ground. Bars and tendons have none, and take two others.
RUN_COLOURS = {
    "gas": "#f2c400",
    "water": "#0a64e6",
    "power": "#e31b23",
    "telecoms": "#ff7f00",
    "sewer": "#009a44",
    "bar": "#00a3b4",
    "tendon": "#8a4b1f",
    "unknown": "#ff5fb4",
}
CATEGORIES = RATING_COLOURS | {
    "possible": POSSIBLE_GROUND,
    "inventory": INVENTORY,
    "rejected": REJECTED,
    "repaired": REPAIRED,
}
