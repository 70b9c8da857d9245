"""The layered structures. Each has two interfaces, an upper and a lower."""

from dataclasses import dataclass

from underfoot.messages import shipped

SIMULATION_ONLY = shipped("tested on simulation only")


@dataclass(frozen=True)
class LayerStructure:
    key: str
    depths: tuple[str, str]  # the names of the interfaces' depths
    permittivities: tuple[float, float]  # assumed above each
    deepest_ns: float  # two-way time below the surface, beyond which neither is sought
    station_m: float  # about so much of the line is averaged
    shortest_period_ns: float = 0  # Stones scatter higher frequencies more than an interface reflects them.


# Clean ballast lies between 3 (dry) and 5 (damp and worn). Fouled ballast holds water, and is far less certain.
TRACK_BED = LayerStructure("trackbed", ("clean_ballast_m", "ballast_bottom_m"), (4.0, 7.5), 15.0, 0.42, 1.15)
PAVEMENT = LayerStructure("pavement", ("asphalt_m", "base_bottom_m"), (5.5, 7.5), 15.0, 0.25)
STRUCTURES = {one.key: one for one in (TRACK_BED, PAVEMENT)}
