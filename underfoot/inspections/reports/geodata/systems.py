"""The coordinates in which a file is written."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyproj
import shapely

from underfoot import units
from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.datums import WGS84, ShiftNeeded, conversion_at, parse_crs
from underfoot.geo.files.crs import is_on_earth, within_area
from underfoot.geo.site import Site
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import features
from underfoot.inspections.presentation.features import Frame
from underfoot.inspections.reports.geodata.layers import require_globe
from underfoot.inspections.shapes import shape_of, shift_of


@dataclass(frozen=True)
class System:
    frame: Frame  # in which its features are asked for
    crs: pyproj.CRS | None  # None for a site's own grid
    convert: Callable[[FloatArray], FloatArray]
    accuracy_m: float = 0.0  # of its datum shift from WGS 84
    rescaled: units.Unit | None = None  # in place of the unit of its CRS

    @property
    def unit_m(self) -> float:
        if self.crs and not self.rescaled:
            return self.crs.axis_info[0].unit_conversion_factor
        return units.current().size_m

    @property
    def title(self) -> str:
        if not self.crs:
            return f"the site's own grid, in {units.current().symbol}"
        shift = f", by a datum shift that is good to {self.accuracy_m:g} m" if self.accuracy_m else ""
        unit = f", but in {self.rescaled.symbol} of {self.rescaled.size_m} m" if self.rescaled else ""
        return f"{self.crs.name} ({self.crs.to_string()}){unit}{shift}"

    def placed(self, geometry: shapely.Geometry | None) -> shapely.Geometry | None:
        return shapely.transform(geometry, self.convert)


def on_globe(asset: Asset, code: str) -> System:
    """WGS 84 degrees unless a code is given."""
    require_globe(asset)
    crs = parse_crs(code) if code else WGS84
    if not is_on_earth(crs):
        raise InputError("{} is not a horizontal coordinate system.", crs.name)
    if crs == WGS84:
        return System("globe", crs, lambda lonlat: lonlat)
    if not (middle := _middle(asset)):
        raise InputError("{} has nothing to export yet.", asset.name)
    lon, lat = middle.coords[0]
    try:
        if not within_area(crs, np.array([lon]), np.array([lat])).all():
            raise InputError("{} lies outside the area of {}. Choose another system.", asset.name, crs.name)
        conversion = conversion_at(crs, lon, lat, shift_of(asset.project))
    except pyproj.exceptions.ProjError:
        raise InputError("{} cannot be converted to {}. Choose another system.", asset.name, crs.name) from None
    except ShiftNeeded as error:
        raise InputError("{}: {}", asset.name, error) from None
    return System("globe", crs, conversion.from_degrees, conversion.accuracy_m)


def for_gis(asset: Asset, code: str) -> System:
    return _own_grid() if not code and _is_local(asset) else on_globe(asset, code)


def for_cad(asset: Asset, code: str) -> System:
    """Unless a code is given: a site's own grid, or the UTM zone of a centre-line, in the project's unit."""
    if not code and _is_local(asset):
        return _own_grid()
    if not code and isinstance(site := shape_of(asset), Site) and (plane := site.plane):
        return System("globe", None, lambda lonlat: plane.metres(lonlat) / units.current().size_m)
    if not code and (middle := _middle(asset)):
        import geopandas

        utm, unit = (
            on_globe(asset, geopandas.GeoSeries([middle], crs=WGS84).estimate_utm_crs().to_string()),
            units.current(),
        )
        if unit == units.METRE:
            return utm
        return replace(utm, convert=lambda lonlat: utm.convert(lonlat) / unit.size_m, rescaled=unit)
    system = on_globe(asset, code)
    if system.crs and not system.crs.is_projected:
        raise InputError("{} is in degrees, which a drawing cannot use. Choose a projected system.", system.crs.name)
    return system


def _is_local(asset: Asset) -> bool:
    return features.frames(asset)[:1] == ["grid"]


def _own_grid() -> System:
    return System("grid", None, lambda xy_m: xy_m / units.current().size_m)


def _middle(asset: Asset) -> shapely.Point | None:
    first = next(features.ground(asset, "globe"), None)
    if first:
        return first.geometry.centroid
    defect = asset.defects.exclude(geometry=None).first()
    return defect and shapely.Point(defect.geometry.centroid.coords)
