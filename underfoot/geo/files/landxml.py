"""LandXML alignments: lines, curves and spirals, with their stations as measures."""

from collections.abc import Callable
from math import ceil, sqrt, tau
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.datums import parse_crs
from underfoot.geo.files.content import parse_xml
from underfoot.geo.files.crs import defined_by

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

MOST_VERTICES = 1_000_000
# In the file's own unit, metres or feet.
_SAGITTA = 0.01
_MISFIT = 0.1
_SPIRAL_STEPS = 1000
# The share of its change of curvature that a spiral has made, at each share of its length.
_RAMPS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "clothoid": lambda t: t,
    "bloss": lambda t: t * t * (3 - 2 * t),
    "cosine": lambda t: (1 - np.cos(np.pi * t)) / 2,
    "sinehalfwave": lambda t: (1 - np.cos(np.pi * t)) / 2,
    "sinusoid": lambda t: t - np.sin(tau * t) / tau,
    "biquadratic": lambda t: np.where(t < 0.5, 2 * t * t, 1 - 2 * (1 - t) ** 2),
}


def read_landxml(content: bytes) -> "GeoDataFrame":
    """A row for each alignment, whose name is its layer. `equations` holds pairs of stations, back then ahead."""
    import geopandas

    root = parse_xml(content)
    if not (alignments := root.findall(".//{*}Alignment[{*}CoordGeom]")):
        raise InputError("it holds no LandXML alignment.")
    named = {point.get("name"): point.text for point in root.iterfind(".//{*}CgPoint")}
    rows, vertices_left = [], MOST_VERTICES
    for number, alignment in enumerate(alignments, start=1):
        name = alignment.get("name") or f"Alignment {number}"
        pieces: list[FloatArray] = []
        for element in alignment.iterfind("{*}CoordGeom/*"):
            if (kind := element.tag.rpartition("}")[2]) == "Feature":
                continue
            try:
                pieces.append(_piece(element, kind, named))
                if len(pieces) > 1 and (gap := abs(pieces[-1][0] - pieces[-2][-1])) > _MISFIT:
                    raise InputError("starts {:,.2f} away from the end of the one before", gap)
            except InputError as error:
                raise InputError(
                    'in "{}", a {} on line {} {}.', name[:40], kind[:20], element.sourceline, error
                ) from None
            if (vertices_left := vertices_left - len(pieces[-1])) < 0:
                raise InputError("its alignments need over {:,} points. Export only this asset's.", MOST_VERTICES)
        if pieces:
            rows.append({"layer": name, **_stationed(np.concatenate(pieces), alignment)})
    system: Any = next((one.attrib for one in root.iterfind("{*}CoordinateSystem")), {})
    code = system.get("epsgCode", "").strip("0 ") and system["epsgCode"]
    crs = parse_crs(code) if code else defined_by(system.get("ogcWktCode", ""))
    return geopandas.GeoDataFrame(rows or {"geometry": []}, geometry="geometry", crs=crs)


def _stationed(points: FloatArray, alignment: Any) -> dict[str, Any]:
    """The line, measured from its start station as if it had no equations."""
    points = points[np.append(True, np.abs(np.diff(points)) > 1e-6)]
    through = float(alignment.get("staStart", 0)) + np.append(0, np.cumsum(np.abs(np.diff(points))))
    equations, jumped = [], 0.0
    for one in alignment.iterfind("{*}StaEquation"):
        at = float(one.attrib["staInternal"]) if "staInternal" in one.attrib else float(one.attrib["staBack"]) - jumped
        ahead = float(one.attrib["staAhead"])
        equations.append(f"{at + jumped} {ahead}")
        jumped = ahead - at
    text = ",".join(f"{p.real} {p.imag} {station}" for p, station in zip(points.tolist(), through, strict=True))
    return {"equations": " ".join(equations), "geometry": shapely.from_wkt(f"LINESTRING M ({text})")}


def _piece(element: Any, kind: str, named: dict[str, str]) -> FloatArray:
    """Its vertices, as east + north * 1j."""

    def point(name: str) -> complex:
        found = element.find("{*}" + name)
        text = found is not None and ((found.text or "").strip() or named.get(found.get("pntRef")))
        if not text:
            raise InputError("has no {}", name)
        north, east, *_ = map(float, text.split())
        return complex(east, north)

    start, end = point("Start"), point("End")
    if kind == "Line":
        return np.array([start, end])
    if kind == "IrregularLine":
        flat, solid = (element.findtext("{*}" + name, "").split() for name in ("PntList2D", "PntList3D"))
        listed = np.array(flat or solid, float).reshape(-1, 2 if flat else 3)
        return np.array([start, *(listed[:, 1] + 1j * listed[:, 0]), end])
    if kind not in ("Curve", "Spiral"):
        raise InputError("is not of a kind that can be read: a Line, IrregularLine, Curve or Spiral")
    if not (turn := {"ccw": 1, "cw": -1}.get(element.get("rot"))):
        raise InputError("does not say which way it turns")
    if kind == "Curve":
        return _arc(start, point("Center"), end, turn)
    return _spiral(element, start, point("PI") if element.find("{*}PI") is not None else None, end, turn)


def _arc(start: complex, centre: complex, end: complex, turn: int) -> FloatArray:
    if abs(abs(start - centre) - abs(end - centre)) > _MISFIT:
        raise InputError("has ends that do not lie on one circle round its centre")
    sweep = turn * np.angle((end - centre) / (start - centre)) % tau
    steps = min(ceil(sweep * sqrt(abs(start - centre) / (8 * _SAGITTA))), MOST_VERTICES)
    return np.append(centre + (start - centre) * np.exp(1j * turn * np.linspace(0, sweep, steps + 1)[:-1]), end)


def _spiral(element: Any, start: complex, towards: complex | None, end: complex, turn: int) -> FloatArray:
    """Traced from its curvature. A type that is not listed is taken if a clothoid reaches the same end."""
    kind, length = element.get("spiType", "clothoid"), float(element.attrib["length"])
    first, last = (1 / (abs(float(element.get(name, 0))) or np.inf) for name in ("radiusStart", "radiusEnd"))
    ramp = _RAMPS.get(kind.lower(), _RAMPS["clothoid"])((np.arange(_SPIRAL_STEPS) + 0.5) / _SPIRAL_STEPS)
    turns = turn * (first + (last - first) * ramp) * length / _SPIRAL_STEPS
    traced = np.append(0, np.cumsum(np.exp(1j * (np.cumsum(turns) - turns / 2)))) * length / _SPIRAL_STEPS
    heading = np.angle((end - start) / traced[-1] if towards is None else towards - start)
    if (misfit := abs(start + traced[-1] * np.exp(1j * heading) - end)) > _MISFIT:
        raise InputError("({}) misses its own end by {:,.2f}. Export the alignment as a polyline", kind[:20], misfit)
    steps = min(ceil(length * sqrt(max(first, last) / (8 * _SAGITTA))) + 1, _SPIRAL_STEPS)
    return start + traced[np.linspace(0, _SPIRAL_STEPS, steps + 1).round().astype(int)] * (end - start) / traced[-1]
