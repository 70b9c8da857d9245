"""GeoPackage, zipped Shapefile and DXF. GDAL sees only a checked copy, alone in a folder under a name of ours."""

import io
import re
import sqlite3
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile, ZipInfo

import shapefile
import shapely

from underfoot.errors import InputError
from underfoot.geo.files.crs import naming_no_files

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

LARGEST_UNPACKED_MB = 256
_MOST_LAYERS = 50
_SYSTEMS = "gpkg_spatial_ref_sys"
_SHAPEFILE_MAGIC = (9994).to_bytes(4, "big")
_HARMLESS_SQL = re.compile(
    r"""create\s+(table|index|unique|trigger|virtual\s+table\s+("[^"]*"|'[^']*'|\w+)\s+using\s+rtree)\b""",
    re.IGNORECASE,
)
# GDAL picks a driver by the first few kilobytes, so those are ours, and the upload cannot pass for another format.
_DXF_LEAD = b"999\n-\n" * 10_000
MOST_CIRCLES = 10_000  # each becomes 1,440 points
_CIRCLE = re.compile(rb"^ *0\r?\n(?:CIRCLE|ELLIPSE)\r?$", re.MULTILINE)
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)  # before a GeoPackage's WKB, by its flags

# GDAL cuts an arc into chords of 4 degrees. These stay within 0.05 m of it, up to a radius of 20 km.
_OPTIONS = {"OGR_ARC_STEPSIZE": "0.25"}


def _read(path: Path, **options: Any) -> "GeoDataFrame":
    import geopandas
    import pyogrio

    pyogrio.set_gdal_config_options(_OPTIONS)
    return geopandas.read_file(path, **options)


def read_geopackage(content: bytes) -> list["GeoDataFrame"]:
    if not (content.startswith(b"SQLite format 3\0") and content[68:70] == b"GP"):
        raise InputError("it is not a GeoPackage.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload.gpkg")
        path.write_bytes(content)
        with closing(sqlite3.connect(path)) as database:
            _refuse_indirect_tables(database)
            _disarm_coordinate_systems(database)
            layers = database.execute("SELECT table_name FROM gpkg_geometry_columns LIMIT ?", [_MOST_LAYERS + 1])
            names = _limited([name for (name,) in layers])
        return [_in_layer(_geopackage_layer(path, name), name) for name in names]


def _geopackage_layer(path: Path, name: str) -> "GeoDataFrame":
    """pyogrio drops measures, so lines that have them are read again from their WKB."""
    frame = _read(path, layer=name, fid_as_index=True)
    with closing(sqlite3.connect(path)) as database:
        measured = "SELECT column_name FROM gpkg_geometry_columns WHERE table_name = ? AND m > 0"
        for (column,) in database.execute(measured, [name]).fetchall():
            blobs = dict(database.execute(f"SELECT rowid, {_quoted(column)} FROM {_quoted(name)}"))
            for fid in frame.index[frame.geom_type.isin(["LineString", "MultiLineString"])]:
                with suppress(NotImplementedError):  # a true curve, which GDAL has cut into chords
                    wkb = blobs[fid][8 + _ENVELOPE_BYTES[blobs[fid][3] >> 1 & 7] :]
                    frame.loc[fid, frame.geometry.name] = shapely.from_wkb(wkb)
    return frame


def _shapefile_layer(path: Path) -> "GeoDataFrame":
    """pyogrio drops measures, so lines that have them are read again by pyshp."""
    frame = _read(path, fid_as_index=True)
    with path.open("rb") as shapes, path.with_suffix(".shx").open("rb") as index:
        reader = shapefile.Reader(shp=shapes, shx=index)
        for fid in frame.index if reader.shapeType in (shapefile.POLYLINEM, shapefile.POLYLINEZ) else ():
            shape = reader.shape(fid)
            if any(measures := getattr(shape, "m", ())):
                points = [
                    f"{x} {y} {'nan' if m is None else m}" for (x, y, *_), m in zip(shape.points, measures, strict=True)
                ]
                parts = (f"({','.join(points[a:b])})" for a, b in pairwise([*shape.parts, len(points)]))
                frame.loc[fid, frame.geometry.name] = shapely.from_wkt(f"MULTILINESTRING M ({','.join(parts)})")
    return frame


def _in_layer(frame: "GeoDataFrame", name: str) -> "GeoDataFrame":
    """Layers that came from a drawing keep their names."""
    own = [column for column in frame.columns if column.lower() == "layer"]
    return frame.rename(columns={own[0]: "layer"}) if own else frame.assign(layer=name)


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def read_zipped_shapefiles(content: bytes) -> list["GeoDataFrame"]:
    archive = open_archive(content)
    members = {member.filename.lower(): member for member in members_of(archive)}
    stems = _limited([name.removesuffix(".shp") for name in members if name.endswith(".shp")])
    if not stems:
        raise InputError("the archive holds no Shapefile (.shp).")
    frames = []
    for stem in stems:
        if f"{stem}.shx" not in members:
            raise InputError("the Shapefile has no .shx. Zip the .shp together with its .shx, .dbf and .prj.")
        with TemporaryDirectory() as folder:
            for suffix in (".shp", ".shx", ".dbf", ".prj", ".cpg"):
                if member := members.get(stem + suffix):
                    data = read_member(archive, member)
                    if suffix == ".shp" and not data.startswith(_SHAPEFILE_MAGIC):
                        raise InputError("its .shp is not a Shapefile.")
                    if suffix == ".prj":
                        data = (naming_no_files(data.decode("latin-1")) or "").encode("latin-1")
                    Path(folder, "upload" + suffix).write_bytes(data)
            name = PurePosixPath(members[f"{stem}.shp"].filename).stem
            frames.append(_in_layer(_shapefile_layer(Path(folder, "upload.shp")), name))
    return frames


def read_dxf(content: bytes) -> list["GeoDataFrame"]:
    if content.lstrip()[:1] not in (b"0", b"9"):
        raise InputError("it is not a text DXF. Save it as ASCII DXF.")
    if len(_CIRCLE.findall(content)) > MOST_CIRCLES:
        raise InputError("it holds over {:,} circles. Export only the layer that is needed.", MOST_CIRCLES)
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload.dxf")
        path.write_bytes(_DXF_LEAD + content)
        frame = _read(path)
    return [frame[frame["PaperSpace"] != 1]]  # A sheet's frame and title block are not on the ground.


def open_archive(content: bytes) -> ZipFile:
    archive = ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED_MB * 2**20:
        raise InputError("it unpacks to over {} MB. Export only the part that is needed.", LARGEST_UNPACKED_MB)
    return archive


def members_of(archive: ZipFile) -> list[ZipInfo]:
    """An archive's members, without the hidden files that macOS adds."""
    return [member for member in archive.infolist() if not PurePosixPath(member.filename).name.startswith(".")]


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(member.file_size)  # never more than it declared


def _refuse_indirect_tables(database: sqlite3.Connection) -> None:
    """Virtual tables can read other files, and views can call functions that do."""
    schema = database.execute("SELECT lower(name), sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    views = {name for name, sql in schema if re.match(r"create\s+view\s", sql, re.IGNORECASE)}
    refused = [name for name, sql in schema if name not in views and not _HARMLESS_SQL.match(sql)]
    refused += [name for name in views if name.startswith(("gpkg", "rtree"))]
    if not refused:
        listed = "SELECT lower(table_name) FROM gpkg_contents UNION SELECT lower(table_name) FROM gpkg_geometry_columns"
        refused = [name for (name,) in database.execute(listed) if name in views]
    if refused:
        raise InputError('"{}" is a view or virtual table. Export the layer as a plain one.', refused[0][:40])


def _disarm_coordinate_systems(database: sqlite3.Connection) -> None:
    with database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE lower(type) = 'trigger'").fetchall():
            database.execute(f"DROP TRIGGER {_quoted(trigger)}")  # It could undo what follows.
        columns = {name.lower() for (name,) in database.execute("SELECT name FROM pragma_table_xinfo(?)", [_SYSTEMS])}
        database.create_function("disarmed", 1, lambda text: naming_no_files(text or "") or "undefined")
        for column in columns & {"definition", "definition_12_063"}:
            database.execute(f"UPDATE OR ABORT {_SYSTEMS} SET {column} = disarmed(CAST({column} AS TEXT))")


def _limited(layers: list[str]) -> list[str]:
    if len(layers) > _MOST_LAYERS:
        raise InputError("it has over {} layers. Export only the one that is needed.", _MOST_LAYERS)
    return layers
