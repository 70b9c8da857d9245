"""A rejection that no longer stands must not go on lowering its look-alikes, on any asset of the project."""

from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from underfoot.detectors.photo_judge import directions
from underfoot.inspections.models import Asset, Finding
from underfoot.inspections.placing.recompute import place_surveys
from underfoot.inspections.shapes import locked
from underfoot.pipeline.photos.doubts import LOWER_ODDS, alike


def restore_look_alikes(asset: Asset, withdrawn: QuerySet) -> None:
    """Once the change is committed, place again the flights that these findings may have lowered."""
    if appearances := list(withdrawn.exclude(appearance="").values_list("appearance", flat=True)):
        transaction.on_commit(partial(_place_lowered, asset.project_id, appearances))


def _place_lowered(project_id: int, appearances: list[str]) -> None:
    """It holds one asset's lock at a time, so that two reviewers never wait for each other."""
    lowered = Finding.objects.filter(survey__asset__project=project_id, doubts__has_any_keys=list(LOWER_ODDS))
    rows = list(lowered.exclude(appearance="").values_list("survey__asset", "survey", "appearance"))
    matches = alike(directions([appearance for *_, appearance in rows]), directions(appearances))
    flights = {(asset_id, pk) for (asset_id, pk, _), match in zip(rows, matches, strict=True) if match.any()}
    for asset_id, pk in sorted(flights):
        with locked(asset_id) as asset:
            place_surveys(list(asset.surveys.filter(pk=pk)), asset)
