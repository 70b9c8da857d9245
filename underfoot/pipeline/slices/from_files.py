"""Positions and a velocity for the lines of some files, for a program with no server."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from underfoot.geo.placing import place
from underfoot.geo.positioning import GridLayout, OnGrid, Positioning
from underfoot.pipeline.lines.depths import measure_depths
from underfoot.pipeline.lines.detection import detect_line
from underfoot.pipeline.lines.georeferencing import own_positioning, sampling_of
from underfoot.pipeline.lines.shared_calibration import Recorded, share
from underfoot.pipeline.slices.lines import LineGroup, SurveyLine
from underfoot.pipeline.slices.velocity import FindingVelocity, Velocity, velocity_of
from underfoot.radar import grid_order
from underfoot.radar.radargram import Radargram, TracesInMemory
from underfoot.radar.reading import Opened
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal, measure_signal

BLOCKS, BLOCK_LINES, SEARCHED_TRACES = 3, 6, 4096  # The velocity is fitted on blocks of lines, and so much of each.
STRETCHES, STRETCH_TRACES = 3, 128


def survey_lines(opened: Opened, entered: Setup, layout: GridLayout | None) -> dict[SurveyLine, Radargram]:
    """On the grid, in the order of their names; or else by their own fixes."""
    names = sorted({line.name for line in opened.lines}, key=grid_order.natural)
    places = grid_order.places(names, names, grid_order.unread_lines(opened))

    def positioning(line: Radargram) -> Positioning:
        if layout:
            return layout.line(places[line.name], sampling_of(line, entered, with_marks=False))
        is_one_pass = len(names) == 1 and not line.fixes  # Its channels lie side by side, wherever it was.
        return OnGrid(0, 0, "+x") if is_one_pass else own_positioning(line)

    signals = [_measure(line, entered) for line in opened.lines]
    recorded = [
        Recorded((), line.setup, entered, signal, line.samples, line.channel, line.recorded_at)
        for line, signal in zip(opened.lines, signals, strict=True)
    ]
    found = {}
    for line, signal in zip(opened.lines, share(recorded), strict=True):
        placed = place(sampling_of(line, entered, with_marks=False), positioning(line))
        found[SurveyLine.of(line, entered, signal, placed)] = line
    return found


def fitted_velocity(group: LineGroup, radargrams: Mapping[SurveyLine, Radargram]) -> Velocity:
    """The one entered; or else the median over the hyperbolas found on some of the lines."""
    if group.lines[0].entered.velocity_m_per_ns:
        return velocity_of(group, [])
    starts = np.linspace(0, max(len(group.lines) - BLOCK_LINES, 0), BLOCKS).round().astype(int)
    chosen = list(dict.fromkeys(line for start in starts for line in group.lines[start : start + BLOCK_LINES]))
    searched = [_search(line, radargrams[line]) for line in chosen]
    findings = []
    for line, one, signal in zip(chosen, searched, share(searched), strict=True):
        depths = measure_depths(one.detections, line.read, line.entered, signal, distance_m=line.travelled_m)
        findings += [
            FindingVelocity(line, detection, depth)
            for detection, depth in zip(one.detections, depths, strict=True)
            if depth
        ]
    return velocity_of(group, findings)


def _measure(line: Radargram, entered: Setup) -> Signal:
    """On a sample of its traces, since measuring them all would take longer than slicing them."""
    if line.traces > STRETCHES * STRETCH_TRACES:
        starts = np.linspace(0, line.traces - STRETCH_TRACES, STRETCHES).round().astype(int).tolist()
        line = replace(line, data=TracesInMemory(np.vstack([line.signal(at, at + STRETCH_TRACES) for at in starts])))
    return measure_signal(line, line.setup.overridden_by(entered))


def _search(line: SurveyLine, radargram: Radargram) -> Recorded:
    parts, distance_m = max(radargram.traces // SEARCHED_TRACES, 1), line.travelled_m
    found = detect_line(radargram, "hyperbola", line.entered, distance_m, part=(parts // 2, parts))
    detections = sorted((*found.detections, *found.possible), key=lambda one: one.trace)
    when = radargram.recorded_at
    return Recorded(detections, line.read, line.entered, line.signal, line.samples, line.channel, when, distance_m)
