"""A survey with the usual overlap, over mottled ground on which white marks stand for boils."""

from datetime import datetime
from itertools import product

import numpy as np
from PIL import Image, ImageFilter

from underfoot.aerial.photo import Pose
from underfoot.simulation import flight
from underfoot.simulation.photo_writer import write_photo

SIZE_PX, HEIGHT_M = (640, 480), 40  # A photo shows 58 m across its leg, and 43 m along it.
STOPS_M = list(product((-10, -30), (30, 40, 50, 60, 70)))  # y and x, on the simulated levee's plane
MARKS_M = list(product((22, 35, 45, 55, 65, 78), (10, -10, -20, -30, -50)))


def write_survey(folder, *, turned=(), blurred=(), height_m=HEIGHT_M):
    """Its files. Those at the places `turned` are tagged a quarter turn wrong. All say that they are at HEIGHT_M."""
    knots = np.random.default_rng(0).integers(20, 110, (150, 200), np.uint8)
    ground = Image.fromarray(knots).resize((2400, 1840), Image.Resampling.BILINEAR)
    for x_m, y_m in MARKS_M:
        column, row = (round(metres / flight.PIXEL_M) for metres in (x_m - flight.WEST_M, flight.NORTH_M - y_m))
        ground.paste(255, (column - 10, row - 10, column + 10, row + 10))
    files = [folder / f"{index}.jpg" for index in range(len(STOPS_M))]
    for index, (y_m, x_m) in enumerate(STOPS_M):
        image = flight.seen_from(ground, np.array([x_m, y_m]), 90, height_m, SIZE_PX).convert("RGB")
        image = image.filter(ImageFilter.GaussianBlur(12)) if index in blurred else image
        yaw_deg = flight.PLANE.bearing_deg + (0 if index in turned else 90)
        pose = Pose(*lonlat(x_m, y_m), height_m=HEIGHT_M, yaw_deg=yaw_deg, pitch_deg=-90)
        write_photo(files[index], image, pose, flight.FOCAL_35MM, datetime(2026, 3, 14, 9, index))
    return files


def lonlat(x_m, y_m):
    return flight.PLANE.degrees(np.array([[x_m, y_m]]))[0].tolist()
