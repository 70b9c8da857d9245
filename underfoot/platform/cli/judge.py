"""`underfoot judge`: give a photo model a pretrained second look."""

from pathlib import Path

import click

from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import PHOTO_DETECTORS
from underfoot.platform.cli._training import FOLDER


@click.command()
@click.option("--data", type=FOLDER, required=True, help="Labelled photos of hazards, as a YOLO folder.")
@click.option("--clear-photos", type=FOLDER, required=True, help="Aerial photos with none; each group is a site.")
@click.option("--model", type=FOLDER, required=True, help="The model that is given the judge.")
def command(data: Path, clear_photos: Path, model: Path) -> None:
    """Fit a photo model's judge on the train splits."""
    from threadpoolctl import threadpool_limits

    from underfoot.training.folders import read_photos
    from underfoot.training.photo_judging import fit_photo_judge

    if Card.load(model).detector not in PHOTO_DETECTORS:
        raise click.ClickException(f"{model}: only a photo model takes a judge.")
    with threadpool_limits(1):
        fit_photo_judge(model, read_photos(data, "train", 0), read_photos(clear_photos, "train", 0, clear=True))
    click.echo(f"The judge is in {model}.")
