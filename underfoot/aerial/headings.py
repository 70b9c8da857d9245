"""Checking each photo's tagged heading against the photos round it.

A link shows how far one photo is turned from the other, and which way the second camera lies in the first photo. The
satellite positions say which way that really is, so the two together give a heading that owes nothing to a compass.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from underfoot.aerial.camera import FrameCamera, camera_of
from underfoot.aerial.landmarks import Link, as_complex, fit_link
from underfoot.aerial.photo import AerialImage, turn_between
from underfoot.geo.plane import Plane
from underfoot.messages import Message

NEIGHBOURS = 4
WRONG_DEG = 8.0  # a smaller difference is within what the check itself can get wrong
_SURE_DEG = 15.0  # evidence looser than this neither confirms nor corrects
_REACH_HEIGHTS = 2.0
_SHORTEST_BASE_HEIGHTS = 0.08
_DRIFT_M = 0.7  # receivers err alike within one flight, so a baseline is better known than its ends
_LINK_DEG = 1.5


@dataclass(frozen=True)
class Heading:
    """What the neighbours say of one photo."""

    turn_deg: float  # to add to the tagged yaw; 0 where they confirm it
    uncertainty_deg: float


def neighbours(photos: Sequence[AerialImage]) -> list[tuple[str, str]]:
    """Pairs worth linking: each photo with the nearest few of its kind, passing over those from the same spot."""
    pairs = set()
    for kind in {photo.kind for photo in photos}:
        cameras = [one for photo in photos if photo.kind == kind and isinstance(one := camera_of(photo), FrameCamera)]
        if len(cameras) < 2:
            continue
        lonlat = np.array([(camera.pose.lon, camera.pose.lat) for camera in cameras])
        xy_m = Plane.around(*lonlat.T).metres(lonlat)
        for camera, apart_m, others in zip(
            cameras, *scipy.spatial.KDTree(xy_m).query(xy_m, min(len(xy_m), 64)), strict=True
        ):
            heights = apart_m / camera.ground.height_m
            beside = others[heights < _SHORTEST_BASE_HEIGHTS][:2]
            away = others[(heights >= _SHORTEST_BASE_HEIGHTS) & (heights < _REACH_HEIGHTS)][:NEIGHBOURS]
            names = {cameras[other].photo.name for other in (*beside, *away)} - {camera.photo.name}
            pairs |= {(min(name, camera.photo.name), max(name, camera.photo.name)) for name in names}
    return sorted(pairs)


def check_headings(photos: Sequence[AerialImage], links: Iterable[Link]) -> dict[str, Heading]:
    """The checked headings by name, for the photos that could be checked. Give the photos as they were read."""
    cameras = {photo.name: one for photo in photos if isinstance(one := camera_of(photo), FrameCamera)}
    index = {name: at for at, name in enumerate(cameras)}
    rows = []
    for link in links:
        first, second = cameras.get(link.first), cameras.get(link.second)
        if first and second and (fit := fit_link(link, first, second)):
            rows.append((index[link.first], index[link.second], *_evidence(first, second, *fit)))
    if not rows:
        return {}
    turns, uncertainty = _solve(len(cameras), *map(np.array, zip(*rows, strict=True)))
    headings = {}
    for name, turn_deg, spread_deg in zip(cameras, -np.angle(turns, deg=True), np.degrees(uncertainty), strict=True):
        if spread_deg < _SURE_DEG:
            is_wrong = abs(turn_deg) > max(WRONG_DEG, 2.5 * spread_deg)
            left_deg = spread_deg if is_wrong else math.hypot(spread_deg, turn_deg)
            headings[name] = Heading(round(float(turn_deg), 1) if is_wrong else 0.0, round(float(left_deg), 1))
    return headings


def corrected(photo: AerialImage, headings: Mapping[str, Heading]) -> AerialImage:
    heading, pose = headings.get(photo.name), photo.pose
    if not heading or not pose or pose.yaw_deg is None:
        return photo
    if not heading.turn_deg:
        least_deg = min(pose.yaw_uncertainty_deg, max(heading.uncertainty_deg, 3.0))
        return replace(photo, pose=replace(pose, yaw_uncertainty_deg=least_deg))
    yaw_deg = turn_between(0, pose.yaw_deg + heading.turn_deg)
    return replace(
        photo,
        pose=replace(pose, yaw_deg=yaw_deg, yaw_uncertainty_deg=max(heading.uncertainty_deg, 3.0)),
        warnings=(
            *photo.warnings,
            Message(
                "heading_corrected",
                "has a heading about {:.0f}° from what its neighbours show; corrected",
                abs(round(heading.turn_deg, -1)),
            ),
        ),
    )


def drift_m(first: FrameCamera, second: FrameCamera) -> float:
    """The uncertainty of one camera's position from the other's."""
    return max(_DRIFT_M, 0.35 * first.pose.accuracy_m, 0.35 * second.pose.accuracy_m)


def _evidence(
    first: FrameCamera, second: FrameCamera, turn: complex, shift: complex, misfit_m: float
) -> tuple[complex, complex, float]:
    """Unit turns: of the second photo from the first, and of the first from the truth, with the latter's weight."""
    base = complex(as_complex(first.plane.metres(np.array([[second.pose.lon, second.pose.lat]])))[0])
    tilt_m = first.ground.height_m * math.radians(math.hypot(first.pose.tilt_uncertainty_deg, 1))
    # If the photos lie much nearer or farther apart than the cameras did, the match or a position is wrong.
    fits = bool(base and shift) and 0.5 < abs(base / shift) < 2
    weight = abs(base) ** 2 / (drift_m(first, second) ** 2 + tilt_m**2 + (2 * misfit_m) ** 2) if fits else 0.0
    return turn / abs(turn), base / shift / abs(base / shift) if fits else 1, weight


def _solve(
    count: int, first: np.ndarray, second: np.ndarray, between: np.ndarray, truth: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each photo's turn, by least squares on the unit circle, and its uncertainty in radians.

    Evidence that the rest contradicts, such as a match between two like fields, loses its weight in a few rounds.
    """
    links, ones = np.arange(len(first)), np.ones(len(first))

    def picking(photos: np.ndarray, factors: np.ndarray) -> "scipy.sparse.csr_array":
        return scipy.sparse.csr_array((factors.astype(complex), (links, photos)), (len(links), count))

    terms = scipy.sparse.vstack(
        [picking(second, ones) - picking(first, between), picking(first, ones), picking(second, ones)]
    )
    wanted = np.concatenate([0 * ones, truth, truth * between])
    weights = np.concatenate([ones / math.radians(_LINK_DEG) ** 2, weight / 2, weight / 2])
    trust = np.ones(len(weights))
    for _ in range(6):
        weighted = terms.conj().T @ scipy.sparse.diags_array(weights * trust)
        solver = scipy.sparse.linalg.splu((weighted @ terms + 1e-3 * scipy.sparse.eye_array(count)).tocsc())
        turns = np.exp(1j * np.angle(solver.solve(weighted @ wanted)))
        trust = 1 / (1 + weights * np.abs(terms @ turns - wanted) ** 2 / 9)
    variance = [solver.solve(np.eye(1, count, at, dtype=complex)[0])[at].real for at in range(count)]
    return turns, np.sqrt(variance)
