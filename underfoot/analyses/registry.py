"""Every analysis. Forms, jobs, rules and reports know of them only from here."""

from importlib import import_module

from underfoot.analyses.definition import Analysis, LineSearch, Measurement, PhotoSearch, Search

MODULES = (
    "hyperbola",
    "road_voids",
    "mud_pumping",
    "grounding_lines",
    "deck_condition",
    "embankment",
    "slices",
    "track_bed",
    "pavement",
    "deck_maps",
    "mosaic",
)
_ALL: list[Analysis] = [import_module(f"underfoot.analyses.{name}").ANALYSIS for name in MODULES]

SEARCHES = {one.key: one for one in _ALL if isinstance(one, Search)}
LINE_SEARCHES = {one.key: one for one in _ALL if isinstance(one, LineSearch)}
PHOTO_SEARCHES = {one.key: one for one in _ALL if isinstance(one, PhotoSearch)}
MEASUREMENTS = {one.key: one for one in _ALL if isinstance(one, Measurement)}
ANALYSES = {one.key: one for one in _ALL}
MEASURES = {measure.key: measure for one in _ALL for measure in one.measures}


def default_searches(asset_kind: str) -> list[str]:
    return [key for key, search in SEARCHES.items() if asset_kind in search.asset_kinds]
