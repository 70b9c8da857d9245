"""A deck's lines from their signal to findings and bar picks, for a program with no server."""

from collections.abc import Sequence
from typing import Any

from underfoot.pipeline.decks.bars import Bars, pick_bars
from underfoot.pipeline.decks.figures import DeckLine, lengths_m, measure_cover
from underfoot.pipeline.lines.detection import LineResult
from underfoot.pipeline.lines.searching import SearchedLine, placed_by_fixes
from underfoot.pipeline.lines.shared_calibration import share
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

Row = dict[str, Any]


def pick_line(line: Radargram, entered: Setup) -> tuple[Bars, LineResult]:
    placed = placed_by_fixes(line, entered)
    return pick_bars(line, entered, placed.travelled_m() if placed else None)


def describe_deck(
    lines: Sequence[tuple[SearchedLine, Bars]], findings: Sequence[Row], threshold_db: float
) -> dict[str, Any]:
    """The `bars` and the `deck`'s figures. `findings` are those of `describe_lines`, which a core may calibrate."""
    signals = share([searched.recorded for searched, _ in lines])
    deck_lines = [
        DeckLine(bars, searched.line.setup, searched.recorded.entered, signal)
        for (searched, bars), signal in zip(lines, signals, strict=True)
    ]
    dug = [row["velocity_m_per_ns"] for row in findings if row["velocity_source"] == "calibrated"]
    rows = [
        row
        for (searched, _), values in zip(lines, measure_cover(deck_lines, dug), strict=True)
        for row in _placed(searched, values.rows())
    ]
    assessed_m, past_m = lengths_m([bars for _, bars in lines])
    figures = {"threshold_db": threshold_db, "assessed_m": round(assessed_m, 3), "deteriorated_m": round(past_m, 3)}
    return {"bars": rows, "deck": figures | {"share": round(past_m / assessed_m, 4) if assessed_m else None}}


def _placed(searched: SearchedLine, rows: list[Row]) -> list[Row]:
    line, traces = searched.line, [row["trace"] for row in rows]
    source = {"source": line.name, "channel": line.channel, "simulated": line.simulated}
    places = searched.placed.at(traces) if searched.placed and rows else [None] * len(rows)
    return [
        source | {"position_m": round(position_m, 4), **row, "lon": place and place.lon, "lat": place and place.lat}
        for row, position_m, place in zip(rows, searched.ruler.at(traces), places, strict=True)
    ]
