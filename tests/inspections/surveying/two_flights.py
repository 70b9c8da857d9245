"""The same simulated ground flown twice. A boil has come up in between, and the first flight's fixes were 3 m out."""

from datetime import datetime
from functools import cache

import numpy as np
import shapely
from PIL import Image

from underfoot.aerial.photo import Pose, turn_between
from underfoot.geo.plane import to_geojson
from underfoot.simulation import flight as scene
from underfoot.simulation.hazards import draw_hazard
from underfoot.simulation.photo_writer import write_photo

BOIL_M = (47.0, -23.0)
LEVEE = to_geojson(shapely.LineString(scene.PLANE.degrees(np.array([[0, 0], [100, 0]]))))


@cache
def _grounds():
    before = scene.painted_ground(np.random.default_rng(0))
    after, at = before.copy(), ((BOIL_M[0] - scene.WEST_M) / scene.PIXEL_M, (scene.NORTH_M - BOIL_M[1]) / scene.PIXEL_M)
    draw_hazard(after, at, 2.4 / scene.PIXEL_M, "piping", np.random.default_rng(1))
    return Image.fromarray(before), Image.fromarray(after)


def pose_at(at_m, yaw_deg):
    lon, lat = scene.PLANE.degrees(np.array([at_m]))[0].tolist()
    return Pose(
        lon, lat, height_m=scene.HEIGHT_M, yaw_deg=turn_between(0, scene.PLANE.bearing_deg + yaw_deg), pitch_deg=-90
    )


def two_flights(folder):
    """The files of each. They were flown opposite ways."""
    flights = []
    for day, ground, yaw_deg, out_m in zip((13, 14), _grounds(), (-90, 90), (3, 0), strict=True):
        flights.append([folder / f"{day}-{x_m}.jpg" for x_m in (38, 54)])
        for path, x_m in zip(flights[-1], (38, 54), strict=True):
            seen = scene.seen_from(ground, np.array([x_m, -20]), yaw_deg, scene.HEIGHT_M, scene.PHOTO_PX)
            write_photo(path, seen, pose_at((x_m + out_m, -20), yaw_deg), scene.FOCAL_35MM, datetime(2026, 3, day, 9))
    return flights
