"""`underfoot evaluate`: measure a model."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from underfoot.detectors.card import FIELD_TESTED, GROUND_TESTED, SIMULATION_TESTED, Card
from underfoot.detectors.catalogue import CATALOGUE, Detector
from underfoot.platform.cli._training import FOLDER, data_options, refuse_foreign_options

_SHOWN = (
    "lines",
    "photos",
    "found",
    "missed",
    "false",
    "found_or_possible",
    "false_or_possible",
    "precision",
    "recall",
    "f1",
    "ap",
    "ap50",
    "ap50_95",
    "depth_error",
    "false_alarms_per_km",
    "false_alarms_per_photo",
)


@click.command(context_settings={"show_default": True})
@click.option("--detector", "key", type=click.Choice(list(CATALOGUE)), help="Evaluate the shipped model.")
@click.option("--model", type=FOLDER, help="Evaluate a model from `underfoot train`.")
@data_options
@click.option("--split", type=click.Choice(["validation", "test", "train"]), default="validation")
@click.option(
    "--simulated", type=click.IntRange(min=0), default=200, help="How many simulated lines or photos with targets."
)
@click.option(
    "--healthy-km", type=click.FloatRange(0, 1000), default=0, help="Of simulated ground with look-alikes only."
)
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--threshold", type=click.FloatRange(0.1, 1), help="In place of the card's, or of the best one.")
@click.option(
    "--write-card",
    is_flag=True,
    help="Record the figures in the card; on the validation split, also set the threshold.",
)
@click.option(
    "--curve", type=click.Path(dir_okay=False, path_type=Path), help="Draw the figures against the threshold, as a PNG."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the curve's points.")
def command(
    key: str | None,
    model: Path | None,
    data: tuple[Path, ...],
    top_row_data: tuple[Path, ...],
    clear_photos: tuple[Path, ...],
    full_wave: Path | None,
    validation_share: float,
    split: str,
    simulated: int,
    healthy_km: float,
    seed: int,
    threshold: float | None,
    write_card: bool,
    curve: Path | None,
    as_json: bool,
) -> None:
    """Measure precision, recall, F1, average precision, depth error and false alarms per km or per photo."""
    from underfoot.training.curve import draw_curves
    from underfoot.training.evaluation import THRESHOLDS, best_threshold, possible_threshold
    from underfoot.training.folders import labelled_folders
    from underfoot.training.trials import Trial

    if bool(key) == bool(model):
        raise click.UsageError("Give either --detector or --model.")
    key = Card.load(model).detector if model else key
    if key not in CATALOGUE:
        raise click.ClickException(f"{model}: its card names no detector that is known here.")
    refuse_foreign_options(key)
    detector = replace(CATALOGUE[key], folder=model)
    # The lines that set a threshold are never those that test it.
    trial = Trial(
        labelled_folders(data, top_row_data), split, validation_share, simulated, 2 * seed + (split == "test")
    )
    if isinstance(detector, Detector):
        (real, made), real_evidence = trial.on_lines(detector, full_wave, healthy_km), FIELD_TESTED
    else:
        (real, made), real_evidence = trial.on_photos(detector, clear_photos), GROUND_TESTED
    tallies = {name: tally for name, tally in (real | made).items() if tally.lines or tally.photos}
    if not tallies:
        raise click.ClickException("There is nothing to evaluate on.")

    card = detector.card
    if threshold:
        card = replace(card, threshold=threshold)
    elif write_card and split == "validation":
        sets = list(real.values()), list(made.values())
        card = replace(card, threshold=best_threshold(*sets, detector) or card.threshold)
        if isinstance(detector, Detector):
            card = replace(card, possible_threshold=possible_threshold(*sets, card.threshold))
    figures = {name: tally.figures(card.threshold) for name, tally in tallies.items()}
    for name, tally in tallies.items() if isinstance(detector, Detector) else ():
        with_possible = tally.at(card.lowest_score)
        figures[name] |= {f"{count}_or_possible": with_possible[count] for count in ("found", "false")}
    curves = {name: [tally.at(each) for each in THRESHOLDS] for name, tally in tallies.items()}
    if write_card:
        on_field = split != "train" and any(tally.targets for tally in real.values())
        replace(card, figures=figures, evidence=real_evidence if on_field else SIMULATION_TESTED).save(
            detector.model_folder
        )
    if curve:
        draw_curves(curves, card.threshold, curve)
    if as_json:
        click.echo(
            json.dumps({"detector": detector.key, "threshold": card.threshold, "figures": figures, "curves": curves})
        )
    else:
        _print(figures, card)


def _print(figures: dict[str, dict[str, Any]], card: Card) -> None:
    click.echo(f"{card.network['name']} for {card.detector}, at a threshold of {card.threshold}")
    columns = [name for name in _SHOWN if any(name in row for row in figures.values())]
    table = [
        ["", *columns],
        *([name, *(str(row.get(column, "-")) for column in columns)] for name, row in figures.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for name, *cells in table:
        click.echo("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
