"""The jobs of a photo search: one for each photo's first share, and at most one more for what proves to be left."""

from collections import defaultdict

from underfoot.analyses.registry import PHOTO_SEARCHES
from underfoot.geo.records import from_json, to_json
from underfoot.inspections.models import ModelVersion, Run, RunItem
from underfoot.inspections.placing.flight_placement import StoredFlight
from underfoot.inspections.placing.photo_inputs import as_tagged, terrain_of
from underfoot.pipeline.photos.scanning import Share
from underfoot.pipeline.photos.shares import first_shares, further_shares


def first_items(run: Run, model: ModelVersion) -> list[RunItem]:
    """They are not saved."""
    survey, shares = run.survey, {}
    photos = list(survey.photos.only("survey", "name", "read"))
    if PHOTO_SEARCHES[model.detector].takes_shares:
        found_before = defaultdict(list)
        for name, box in survey.findings.exclude(photo=None).values_list("photo__name", "box"):
            found_before[name].append(tuple(box))
        shares = first_shares([as_tagged(one.read, survey) for one in photos], terrain_of(survey), found_before)
    return [RunItem(run=run, model=model, photo=photo, share=to_json(shares.get(photo.name))) for photo in photos]


def further_items(run: Run) -> list[RunItem]:
    """They are not saved. Call once all the run's searches have been recorded."""
    shared: dict[int, dict[str, RunItem]] = defaultdict(dict)
    for item in (
        run.items.filter(share__isnull=False).select_related("photo").only("run", "model", "share", "photo__name")
    ):
        shared[item.model_id][item.photo.name] = item  # the later of a photo's two
    items = []
    for model_id, latest in shared.items():
        flight = StoredFlight(run.survey, run.survey.findings.all())
        first = {name: from_json(Share, item.share) for name, item in latest.items() if not item.is_further}
        for name, share in further_shares(flight.placed, flight.links, first).items():
            items.append(RunItem(run=run, model_id=model_id, photo_id=latest[name].photo_id, share=to_json(share)))
    return items
