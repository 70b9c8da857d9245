"""The part of `underfoot detect` that is for radar lines."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from underfoot.detectors.catalogue import Detector
from underfoot.pipeline.decks.detector import DECK_CONDITION, DEFAULT_THRESHOLD_DB
from underfoot.pipeline.lines.windows import WINDOW_COLUMNS
from underfoot.pipeline.threads import thread_pool
from underfoot.platform.cli._faults import print_warnings, printable
from underfoot.platform.cli._tables import print_table, shown
from underfoot.radar.radargram import Radargram
from underfoot.radar.reading import Failure, open_lines
from underfoot.radar.setup import Setup
from underfoot.walking import failing_alone

if TYPE_CHECKING:
    from underfoot.pipeline.lines.searching import SearchedLine

T = TypeVar("T")
CSV_COLUMNS = (
    *("source", "channel", "label", "score", "position_m", "start_m", "end_m"),
    *("depth_m", "depth_low_m", "depth_high_m", "velocity_m_per_ns", "velocity_source"),
    *("lon", "lat", "uncertainty_m", "trace", "simulated", "reason"),
)
BAR_COLUMNS = (
    *("source", "channel", "position_m", "trace", "twt_ns", "amplitude_db", "cover_m", "attenuation_db"),
    *("velocity_m_per_ns", "velocity_source", "lon", "lat", "simulated"),
)


def detect_lines(
    paths: Sequence[Path],
    detectors: Sequence[Detector],
    threshold: float | None,
    length_m: float | None,
    time_window_ns: float | None,
    known_depth: Sequence[tuple[float, float]],
    deterioration_db: float | None,
    **entered: float | None,
) -> tuple[dict[str, Any], list[Failure]]:
    from underfoot.pipeline.decks.deterioration import assess_deck
    from underfoot.pipeline.decks.from_files import describe_deck, pick_line
    from underfoot.pipeline.lines.findings import describe_lines
    from underfoot.pipeline.lines.searching import search_line

    def setup_of(line: Radargram) -> Setup:
        sized = Setup(time_window_ns and time_window_ns / line.samples, length_m and length_m / max(line.traces - 1, 1))
        return Setup(**entered).overridden_by(sized)

    def search(line: Radargram) -> "SearchedLine":
        done = {DECK_CONDITION.key: decks[line][1]} if is_deck else {}
        return search_line(line, detectors, setup_of(line), known_depth, threshold, done=done)

    is_deck, threshold_db = DECK_CONDITION in detectors, deterioration_db or DEFAULT_THRESHOLD_DB
    with open_lines(paths) as opened:
        # No line of a deck can be judged until all have shown what its sound concrete gives.
        picked = _each(opened.lines if is_deck else [], lambda line: pick_line(line, setup_of(line)), opened.failures)
        assessed = assess_deck(list(picked.values()), [line.traces for line in picked], threshold_db)
        decks = dict(zip(picked, assessed, strict=True))
        searched = _each(list(decks) if is_deck else opened.lines, search, opened.failures)
    print_warnings(opened)
    result: dict[str, Any] = describe_lines(list(searched.values()))
    if is_deck:
        of_lines = [(one, decks[line][0]) for line, one in searched.items()]
        result |= describe_deck(of_lines, result["findings"], threshold_db)
    return result, opened.failures


def _each(lines: Sequence[Radargram], work: Callable[[Radargram], T], failures: list[Failure]) -> dict[Radargram, T]:
    """A long line keeps every core busy by itself. Short ones are worked on side by side."""
    done, is_hidden = {}, not sys.stderr.isatty() or len(lines) < 2
    with thread_pool() as threads, click.progressbar(lines, file=sys.stderr, hidden=is_hidden) as shown_lines:
        short = {line: threads.submit(work, line) for line in lines if line.traces <= WINDOW_COLUMNS}
        for line in shown_lines:
            with failing_alone(line.name, failures):
                done[line] = short[line].result() if line in short else work(line)
    return done


def print_findings(result: dict[str, Any], *, rows: bool) -> None:
    table = [("File", "Finding", "Score", "Where", "Depth m", "Velocity m/ns")]
    tiers = [("", result["findings"]), ("possible ", result["possible"])] if rows else []
    for tier, found in ((tier, found) for tier, some in tiers for found in some):
        depth = velocity = "-"
        if found["depth_m"] is not None:
            digits = 3 if found["depth_m"] < 0.3 else 2
            depth = "{} ({} to {})".format(*(shown(found[f"depth{part}_m"], digits) for part in ("", "_low", "_high")))
            velocity = f"{found['velocity_m_per_ns']:.3f} {found['velocity_source']}"
        what = tier + found["label"] + (" (lines up)" if found["corroborated"] else "")
        table.append((_source(found), what, f"{found['score']:.2f}", _where(found), depth, velocity))
    print_table(table)
    print_table([("File", "Assessed down to"), *((_source(line), _reach(line["reach"])) for line in result["lines"])])
    for stretch in result["not_assessed"]:
        where = f"{_source(stretch)}, {_where(stretch)}"
        click.echo(f"Could not be assessed by {stretch['detector']}: {where}: {stretch['reason']}")
    if (deck := result.get("deck")) and deck["share"] is not None:
        said = "Attenuation is {threshold_db:g} dB or more on {share:.0%} of the {assessed_m:.1f} m that was assessed."
        click.echo(said.format(**deck))


def _reach(reach: dict[str, Any] | None) -> str:
    from underfoot.pipeline.lines.reach import LIMITS

    if reach is None:
        return "nothing was assessed"
    why = LIMITS[reach["limited_by"]]
    if reach["depth_m"] is None:
        return f"sample {reach['sample']:.0f}, where {why}"
    depth = shown(reach["depth_m"], 3 if reach["depth_m"] < 0.3 else 2)
    return f"{depth} m ({reach['velocity_source']} velocity), where {why}"


def _source(row: dict[str, Any]) -> str:
    return (
        printable(row["source"])
        + (f" channel {row['channel']}" if row["channel"] else "")
        + (" (simulated)" if row["simulated"] else "")
    )


def _where(row: dict[str, Any]) -> str:
    if row.get("apex"):
        return f"trace {row['trace']:.0f}" if row["position_m"] is None else f"{row['position_m']:.2f} m"
    if row["start_m"] is None:
        return "traces {:.0f} to {:.0f}".format(*(row["box"][::2] if "box" in row else row["traces"]))
    return f"{row['start_m']:.2f} to {row['end_m']:.2f} m"
