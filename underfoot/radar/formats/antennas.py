"""Centre frequencies from the names that instruments give their antennas."""

import re

# A GSSI model number is not a frequency. The last two are StructureScan Mini units.
_GSSI_MODELS_MHZ = {
    "3207": 100,
    "5106": 200,
    "50200": 200,
    "5104": 270,
    "50270": 270,
    "50300": 300,
    "D50300": 300,
    "5103": 400,
    "50400": 400,
    "3102": 500,
    "D50800": 800,
    "3101": 900,
    "5100": 1500,
    "51600": 1600,
    "4105": 2000,
    "42000": 2000,
    "62000": 2000,
    "62300": 2300,
    "52600": 2600,
    "SSMINIXT": 2700,
}
_WITH_UNIT = re.compile(r"(\d+(?:[.,]\d+)?)(?:/[\d.]+)?[ _]*([MG])HZ")


def antenna_mhz(name: str) -> float | None:
    """The frequency in `500 MHz shielded`, `1.5/1.6GHz` or `500_shielded`. A bare four-digit number may be a model."""
    name = name.strip().upper()[:200]
    if found := _WITH_UNIT.search(name):
        return float(found[1].replace(",", ".")) * (1000 if found[2] == "G" else 1)
    found = re.match(r"(?:GX ?)?(\d{1,2}[05]|[1-2]\d00)(?![\d.])", name)
    return float(found[1]) if found else None


def gssi_antenna_mhz(name: str) -> float | None:
    model = re.match(r"D?\d+|SSMINIXT", name.upper().replace(" ", ""))
    if model and model[0] in _GSSI_MODELS_MHZ:
        return float(_GSSI_MODELS_MHZ[model[0]])
    return antenna_mhz(name)
