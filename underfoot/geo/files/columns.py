"""The names that people give to columns."""

import re
import unicodedata

from underfoot.errors import InputError
from underfoot.units import FOOT_M, MILE_M, YARD_M

LENGTH_UNITS_M = {
    "mm": 0.001,
    "cm": 0.01,
    "m": 1.0,
    "hm": 100.0,
    "km": 1000.0,
    "ft": FOOT_M,
    "yd": YARD_M,
    "mi": MILE_M,
}

_UNITS = {unit: unit for unit in [*LENGTH_UNITS_M, "s", "ms", "deg"]} | {
    **dict.fromkeys(["metre", "metres", "meter", "meters"], "m"),
    **dict.fromkeys(["kilometre", "kilometres", "kilometer", "kilometers"], "km"),
    **dict.fromkeys(["mile", "miles"], "mi"),
    **dict.fromkeys(["sec", "seconds"], "s"),
    **dict.fromkeys(["degrees", "dd"], "deg"),
    "feet": "ft",
    "米": "m",
    **dict.fromkeys(["公里", "千米"], "km"),
}
_IMPLIED_UNITS = {"km": "km", "kp": "km", "pk": "km", "hm": "hm", "hectometre": "hm", "milepost": "mi", "mp": "mi"}
_CHAINAGE = "chainage posted station sta stationing mileage km kp pk hm hectometre milepost mp ch 里程 桩号 樁號"
_HEMISPHERE = "ref dir direction hem hemi hemisphere indicator"
_NOISE = {
    "gps",
    "gnss",
    "wgs84",
    "wgs",
    "84",
    "utc",
    "decimal",
    "coord",
    "coordinate",
    "in",
    "no",
    "nr",
    "number",
    "num",
}
# Exports put a source before it, a word for "number" after it, and may cut it to ten letters.
_TRACE = re.compile(r"(gpr|radar)?(trace|trc|scan)(id|idx|inde?x?|no|nr|nbr|nu?mb?e?r?|count|counter)?")


def _joined(firsts: str, lasts: str) -> str:
    return " ".join(first + last for first in firsts.split() for last in lasts.split())


def _either_side(words: str) -> str:
    pairs = [(word, name) for word in words.split() for name in [*_CHAINAGE.split(), ""]]
    return " ".join(f"{word}{name} {name}{word}" for word, name in pairs)


# The best name for each column comes first.
_NAMES = {
    "lon": "longitude lon long lng xlongitude 经度 經度 " + _joined("longitude lon long", "e w east west"),
    "lat": "latitude lat ylatitude 纬度 緯度 " + _joined("latitude lat", "n s north south"),
    "east_west": "ew we eastwest " + _joined("longitude lon long lng", _HEMISPHERE + " ew"),
    "north_south": "ns sn northsouth " + _joined("latitude lat", _HEMISPHERE + " ns"),
    "x": "easting east eastings x pointx utme utmx xeasting e",
    "y": "northing north northings y pointy utmn utmy ynorthing n",
    "wkt": "wkt geometry geom",
    "trace": "trace traces scan scans 道号 道號",
    "mark": "mark marks fiducial",
    "distance": "distance dist along position pos odometer",
    "time": "time timestamp datetime gpst timeofday hhmmss timehhmmss timehhmmssss t seconds 时间 時間",
    "week_seconds": "tow sow itow timeofweek secondsofweek secondofweek weekseconds weeksecond weektime 周内秒",
    "elapsed": "elapsed elapsedtime",
    "week": "week",
    "accuracy": "accuracy horizontalaccuracy hacc sigma",
    "hdop": "hdop",
    "quality": "fix fixquality quality fixtype",
    "line": "file filename line linename profile",
    "part": "part partid partindex vertexpart path pathid lineid track trackid trksegid",
    "order": "order seq sequence vertex vertexindex",
    "chainage": f"{_CHAINAGE} label post marker",
    "start": _either_side("start from begin von") + " 起点 起点里程 起点桩号 起點 起點里程 起點樁號",
    "end": _either_side("end to finish bis") + " 终点 终点里程 终点桩号 終點 終點里程 終點樁號",
    "back": _either_side("back"),
    "ahead": _either_side("ahead"),
    "equations": "equations",
    "occurrence": "occurrence",
    "offset": "offset lateraloffset",
    "side": "side",
    "layer": "layer",
    "photo": "photo image photoname imagename imagelabel picture sourcefile",
    "height": "height relativealtitude relalt agl heightagl heightaboveground flyingheight",
    "altitude": "altitude absolutealtitude absalt alt elevation zaltitude z",
    "yaw": "gimbalyaw gimbalyawdegree camerayaw yaw heading azimuth",
    "pitch": "gimbalpitch gimbalpitchdegree camerapitch pitch",
    "nadir_pitch": "pitchfromnadir offnadir offnadirangle",
    "roll": "gimbalroll gimbalrolldegree cameraroll roll",
    "focal": "focal35mm focallength35mm focal35 focallength35 focallength35mmformat",
    "core": "core coreid corename pit pitid trialpit",
    "taken_on": "takenon datetaken coredate date 日期",
    "asphalt": _joined("asphalt slab ac hma", "thickness depth bottom") + " asphalt slab thickness 面层厚度",
    "base_bottom": "basebottom bottomofbase bottomofthebase",
    "base_thickness": "basethickness 基层厚度",
    "clean_ballast": "cleanballast cleanballastdepth cleanballastthickness clean",
    "ballast_bottom": "ballastbottom bottomofballast bottomoftheballast ballastdepth ballastthickness 道床厚度",
    "fouling_percent": "foulingpercent fouling fines finespercent finescontent 脏污率",
    "moisture_percent": "moisturepercent moisture moisturecontent watercontent 含水率",
    "name": "name structure structurename segment segmentname section id ref reference description 名称 名稱",
    "kind": "kind type structuretype category class 类型 類型",
}
_ROLES = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in reversed(list(enumerate(names.split())))
}


def recognise(heading: str) -> tuple[str, int, str | None] | None:
    """A heading's role, how good a name for it this is (0 is best), and the unit that it states.

    >>> recognise("Start Chainage (km)")[::2]
    ('start', 'km')
    """
    stated = words_of(heading)
    words = [word for word in stated if word not in _NOISE] or (["time"] if stated == ["utc"] else [])
    unit = _UNITS.get(words[-1]) if words else None
    for name in ["".join(words), *(["".join(words[:-1])] if unit else [])]:
        if name in _ROLES:
            implied = next((_IMPLIED_UNITS[word] for word in words if word in _IMPLIED_UNITS), None)
            return *_ROLES[name], unit or implied
    return ("trace", 1, None) if _TRACE.fullmatch("".join(words)) else None


def words_of(heading: str) -> list[str]:
    """A heading's words in lower case, whether spaces, signs or capitals separate them."""
    spaced = re.sub(
        r"(?<=[a-zA-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading[:80])
    )
    return re.findall(r"[^\W_]+", spaced.lower())


def unit_of(text: str) -> str | None:
    """The unit, if that is all the text holds."""
    return _UNITS.get(text.strip("()[] ").lower().replace("°", "deg"))


def unit_m(unit: str) -> float:
    if unit not in LENGTH_UNITS_M:
        raise InputError('"{}" is not a unit of length. Use one of {}.', unit[:20], ", ".join(LENGTH_UNITS_M))
    return LENGTH_UNITS_M[unit]
