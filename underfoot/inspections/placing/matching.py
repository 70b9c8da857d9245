"""Follows each thing from survey to survey. It is worked out afresh after every correction, so a wrong match heals."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple
from uuid import UUID

import numpy as np
import scipy
import shapely

from underfoot.analyses.labels import INVENTORY, family_of
from underfoot.inspections.models import Change
from underfoot.inspections.placing.bodies import have_same_depth
from underfoot.pipeline.lines.corroboration import NEIGHBOUR_M, REACH_M
from underfoot.pipeline.photos.projection import BY_CAMERA

WIDEST_GATE_M = 10.0
POINT_REACH_M, WIDEST_POINT_GATE_M = 0.25, 3.0
GROWTH_SHARE, LEAST_GROWTH_M = 0.25, 0.3  # Less than either is within the scatter of measuring one thing twice.


class ObservationRow(NamedTuple):
    """Columns of an observation."""

    pk: int
    survey_id: int
    best_finding_id: int
    label: str
    plan: list[list[float]] | None
    uncertainty_m: float | None
    length_m: float | None
    estimated_depth_m: float | None
    placed_by: str
    pin: UUID | None
    defect_id: int | None
    segment_id: int | None
    along_from_m: float | None
    along_to_m: float | None
    is_unsupported: bool

    @property
    def is_comparable(self) -> bool:
        return self.plan is not None and self.placed_by != BY_CAMERA

    @property
    def reach_m(self) -> float:
        """How far to its side a pass may run, and still see it."""
        return POINT_REACH_M if self.label in INVENTORY else REACH_M.get(self.label, NEIGHBOUR_M)


@dataclass(eq=False, slots=True)
class Chain:
    """The observations of one defect, in the order of their surveys."""

    seen: list[ObservationRow]
    missed_by: list[int] = field(default_factory=list)

    @property
    def pin(self) -> UUID | None:
        return next((one.pin for one in self.seen if one.pin), None)

    @property
    def measured(self) -> ObservationRow:
        """The observation that gives its size and place: the last clear one, if there has been one."""
        return next((one for one in reversed(self.seen) if not one.is_unsupported), self.seen[-1])

    def changes(self) -> Iterator[str]:
        """Growth is measured from when it was new or last grew, so that slow growth adds up.

        The length of a weak sighting is too unsure to show growth, or to measure it from.
        """
        base_m = None
        for one in self.seen:
            length_m = None if one.is_unsupported else one.length_m
            if one.survey_id == self.seen[0].survey_id:
                base_m = max(base_m or 0, length_m or 0)
                yield str(Change.NEW)
            elif has_grown(base_m, length_m):
                base_m = length_m
                yield str(Change.GROWN)
            else:
                base_m = base_m or length_m
                yield str(Change.PERSISTING)


def has_grown(from_m: float | None, to_m: float | None) -> bool:
    return bool(from_m and to_m and to_m - from_m > max(GROWTH_SHARE * from_m, LEAST_GROWTH_M))


def match_surveys(
    surveys: Mapping[int, Sequence[ObservationRow]], searched: Callable[[int, Sequence[ObservationRow]], Sequence[bool]]
) -> list[Chain]:
    """`surveys` are by id, oldest first. `searched` says whether one of them looked where earlier things lie."""
    chains: list[Chain] = []
    rank = {pk: index for index, pk in enumerate(surveys)}
    for survey_id, seen in surveys.items():
        pinned = {chain.pin: chain for chain in chains if chain.pin}
        held = {pinned[one.pin] for one in seen if one.pin in pinned}
        known = [chain for chain in chains if chain.measured.is_comparable and chain not in held]
        matches, swallowed = _match_in_turn([one for one in seen if one.is_comparable and one.pin not in pinned], known)
        for chain, into in sorted(swallowed.items(), key=lambda pair: pair[0].seen[-1].best_finding_id):
            into.seen = sorted([*into.seen, *chain.seen], key=lambda one: rank[one.survey_id])
        chains = [chain for chain in chains if chain not in swallowed]
        for one in seen:
            if earlier := (one.pin and pinned.get(one.pin)) or matches.get(one.pk):
                earlier.seen.append(one)
            else:
                chains.append(Chain([one]))
        if unseen := [chain for chain in known if chain.seen[-1].survey_id != survey_id and chain not in swallowed]:
            for chain, was in zip(unseen, searched(survey_id, [chain.measured for chain in unseen]), strict=True):
                if was:
                    chain.missed_by.append(survey_id)
    return chains


def may_match(some: Sequence[ObservationRow], others: Sequence[ObservationRow]) -> list[ObservationRow]:
    """The observations among `others` that could match one of `some`, whichever came first."""
    some, others = ([one for one in seen if one.is_comparable] for seen in (some, others))
    if not some or not others:
        return []
    ours, theirs = _shapes(some), _shapes(others)
    widest_m = max(_gate_m(one, WIDEST_GATE_M) for one in (*some, *others))
    near = shapely.STRtree(ours).query(theirs, "dwithin", widest_m)
    found = set()
    for row, column, gap_m in zip(*near.tolist(), shapely.distance(theirs[near[0]], ours[near[1]]), strict=True):
        one, other = others[row], some[column]
        if one.survey_id != other.survey_id and (_fits(one, other, gap_m) or _fits(other, one, gap_m)):
            found.add(row)
    return [others[row] for row in found]


def _fits(one: ObservationRow, earlier: ObservationRow, gap_m: float) -> bool:
    return gap_m <= _gate_m(one, earlier.uncertainty_m or 0) and _are_alike(one, earlier)


def _match_in_turn(
    seen: Sequence[ObservationRow], known: Sequence[Chain]
) -> tuple[dict[int, Chain], dict[Chain, Chain]]:
    """Clear sightings and known defects choose first, so that a weak one never takes the place of either."""
    matches: dict[int, Chain] = {}
    swallowed: dict[Chain, Chain] = {}
    for is_weak, was_weak in product((False, True), repeat=2):
        if some := [one for one in seen if one.is_unsupported == is_weak and one.pk not in matches]:
            taken = {*matches.values(), *swallowed}
            free = [chain for chain in known if chain.measured.is_unsupported == was_weak and chain not in taken]
            paired, joined = _match(some, free)
            matches |= paired
            swallowed |= {} if is_weak else joined
    return matches, swallowed


def _match(seen: Sequence[ObservationRow], known: Sequence[Chain]) -> tuple[dict[int, Chain], dict[Chain, Chain]]:
    """The chain for each observation that has one; and chains that have run together, with the one that goes on."""
    if not seen or not known:
        return {}, {}
    ours, theirs = _shapes(seen), _shapes([chain.measured for chain in known])
    doubt_m = max(chain.measured.uncertainty_m or 0 for chain in known)
    near = shapely.STRtree(theirs).query(ours, "dwithin", [_gate_m(one, doubt_m) for one in seen])
    gaps_m = shapely.distance(ours[near[0]], theirs[near[1]])
    apart_m = shapely.distance(shapely.centroid(ours)[near[0]], shapely.centroid(theirs)[near[1]])
    costs, fitting = {}, defaultdict(list)
    for row, column, gap_m, between_m in zip(*near.tolist(), gaps_m, apart_m, strict=True):
        one, other = seen[row], known[column].measured
        if _fits(one, other, gap_m) and not (one.pin and known[column].pin):
            gate_m = _gate_m(one, other.uncertainty_m or 0)
            # Squared, so that a row of things that are all shifted one way still pairs off in order.
            share = between_m / (gate_m + (ours[row].length + theirs[column].length) / 2)
            costs[row, column] = 1 + share**2 + (0 if one.label == other.label else 0.1)
            fitting[row].append(column)
    costs |= {(row, len(known) + row): 2.2 for row in range(len(seen))}  # of being new
    graph = scipy.sparse.coo_array((list(costs.values()), tuple(np.array(list(costs), np.int32).T))).tocsr()
    pairs = {
        row: column
        for row, column in enumerate(scipy.sparse.csgraph.min_weight_full_bipartite_matching(graph)[1])
        if column < len(known)
    }
    taken, swallowed = set(pairs.values()), {}
    # In an order that does not depend on which part of the asset is being matched.
    for row, column in sorted(pairs.items(), key=lambda pair: seen[pair[0]].best_finding_id):
        for other in fitting[row]:
            if other not in taken and not known[other].pin and _covers(ours[row], theirs[other], seen[row].reach_m):
                swallowed[known[other]] = known[column]
    return {seen[row].pk: known[column] for row, column in pairs.items()}, swallowed


def _shapes(seen: Sequence[ObservationRow]) -> np.ndarray:
    ends = np.array([one.plan for one in seen])
    return np.where((ends[:, 0] == ends[:, 1]).all(axis=1), shapely.points(ends[:, 0]), shapely.linestrings(ends))


def _gate_m(one: ObservationRow, doubt_m: float) -> float:
    widest_m = WIDEST_POINT_GATE_M if one.label in INVENTORY else WIDEST_GATE_M
    radius_m = (one.length_m or 0) / 2 if one.placed_by else 0
    return max(one.reach_m, radius_m, min(2 * float(np.hypot(one.uncertainty_m or 0, doubt_m)), widest_m))


def _are_alike(one: ObservationRow, other: ObservationRow) -> bool:
    return have_same_depth(one, other) and family_of(one.label) == family_of(other.label)


def _covers(body: shapely.Geometry, other: shapely.Geometry, reach_m: float) -> bool:
    return other.intersection(body.buffer(reach_m, cap_style="flat")).length > other.length / 2
