"""Puts a survey's photos and their findings on the ground, and merges the sightings of one hazard."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import shapely
from django.db.models import QuerySet

from underfoot.aerial.landmarks import Link
from underfoot.analyses.labels import ON_PHOTOS, family_of
from underfoot.geo.records import from_json, to_json
from underfoot.inspections import bulk
from underfoot.inspections.models import Finding, ModelVersion, Photo, Survey
from underfoot.inspections.placing import observations
from underfoot.inspections.placing.ground import AssetGround
from underfoot.inspections.placing.photo_inputs import as_tagged, pairs_of, terrain_of, update_searched_pixels
from underfoot.inspections.placing.reviewed_sightings import reviewed_before
from underfoot.inspections.shapes import ewkb, stored
from underfoot.messages import Message, about, phrase
from underfoot.pipeline.lines.measurement import Placement
from underfoot.pipeline.photos.doubts import with_doubts
from underfoot.pipeline.photos.projection import PlacedPhoto, Spot, flight_cover, place_photos, positions_of, side_of
from underfoot.pipeline.photos.scanning import Scan, Sighting
from underfoot.pipeline.photos.suspects import merge_sightings

DERIVED = ("searched", "not_assessed", "used", "position", "footprint", "assessed", "placed_by", "warnings")
NO_WATER_SIDE = Message(
    "no_water_side", "The asset does not say on which side the water is, so no suspect is said to be on the land side."
)


class StoredFlight:
    """A survey's photos on the ground, with these of its findings. Nothing is saved."""

    def __init__(self, survey: Survey, findings: QuerySet) -> None:
        self.photos = list(survey.photos.only("survey", "name", "read", "search"))
        update_searched_pixels(survey, self.photos)
        self.on_photo = defaultdict(list)
        for finding in findings.exclude(photo=None).defer("geometry"):
            self.on_photo[finding.photo_id].append(finding)
        models = ModelVersion.objects.in_bulk({one.model_id for some in self.on_photo.values() for one in some})
        scans = {}
        for photo in self.photos:
            sightings = tuple(_sighting(one, models[one.model_id]) for one in self.on_photo[photo.pk])
            hints = tuple(tuple(box) for one in (photo.search or {}).values() for box in one.get("hints", ()))
            scans[photo.name] = Scan(sightings, photo.searched, photo.not_assessed or None, hints)
        linked = pairs_of(survey).filter(link__isnull=False)
        self.links = from_json(list[Link], list(linked.values_list("link", flat=True)))
        tagged = [as_tagged(photo.read, survey) for photo in self.photos]
        self.placed = place_photos(tagged, scans, self.links, terrain_of(survey))


def place_flight(survey: Survey, findings: QuerySet, ground: AssetGround) -> list[str]:
    """Saves all that follows for its photos, and gives their warnings."""
    if not survey.photos.exists():
        return []
    flight = StoredFlight(survey, findings)
    photos, on_photo, placed, links = flight.photos, flight.on_photo, flight.placed, flight.links
    found, spots = {}, {}
    for photo, one in zip(photos, placed, strict=True):
        _describe(photo, one)
        for index, (finding, spot) in enumerate(zip(on_photo[photo.pk], one.spots, strict=True)):
            found[photo.name, index], spots[finding.pk] = finding, spot
    bulk.update(photos, DERIVED)

    placements, measures = _measured(list(spots.values()), ground)
    for finding, where, measure in zip(found.values(), ground.fields_of(placements), measures, strict=True):
        bulk.assign(finding, where | measure)
    known = reviewed_before(survey), ground.shape, ground.asset.water_side or None
    weighed = with_doubts(merge_sightings(placed, links), placed, links, *known)
    suspects = {tuple(found[key] for key in one.sightings): one for one in weighed}
    for members, doubted in suspects.items():
        for finding in members:
            finding.doubts, finding.is_unsupported = list(doubted.doubts), bool(doubted.doubts)
    bulk.update(list(found.values()), ["doubts"])
    groups = observations.as_pinned(_by_family(suspects), lambda finding: finding.pin)
    # What a reviewer parted or joined is no suspect, and lies where its clearest sighting does.
    merged = [suspects.get(tuple(group)) for group in groups]
    middles = [one.spot if one else spots[group[0].pk] for group, one in zip(groups, merged, strict=True)]
    rows = []
    for group, suspect, placement, measure in zip(groups, merged, *_measured(middles, ground), strict=True):
        agreed = ("label", "score", "seen_in", "missed_in")
        measure |= {name: getattr(suspect, name) for name in agreed} if suspect else {"seen_in": len(group)}
        if not any(_first_label(finding) in ON_PHOTOS for finding in group):
            measure["missed_in"] = 0  # No photo was searched for a crack, so none has missed it.
        rows.append(observations.Group(group, placement, measure))
    observations.store(rows, ground)

    # A photo that still waits for its search says nothing yet, not even that its ground could not be assessed.
    tried = [one for one, photo in zip(placed, photos, strict=True) if photo.search]
    survey.covers = _covers(tried, ground)
    lacks_side = ground.asset.is_linear and not ground.asset.water_side
    return ([NO_WATER_SIDE] if lacks_side else []) + _far_off(placed, ground) + _warnings(photos)


def _by_family(groups: Iterable[Sequence[Finding]]) -> list[list[Finding]]:
    """Parts a mark, such as a crack, from the suspect beside it. A suspect that was given a new class stays whole."""
    parted = defaultdict(list)
    for index, group in enumerate(groups):
        for finding in group:
            parted[index, family_of(_first_label(finding))].append(finding)
    return list(parted.values())


def _first_label(finding: Finding) -> str:
    return (finding.original or {}).get("label", finding.label)


def _sighting(finding: Finding, model: ModelVersion) -> Sighting:
    """Only what has an appearance is open to doubt: a person's mark has none, nor has an earlier release's finding."""
    threshold = model.card["threshold"] if finding.appearance else 0
    return Sighting(finding.label, finding.score, tuple(finding.box), finding.appearance, threshold)


def _describe(photo: Photo, placed: PlacedPhoto) -> None:
    at = placed.photo.pose or placed.photo.window
    photo.position = None if at is None else ewkb(shapely.Point(at.lon, at.lat))
    photo.assessed = None if placed.assessed.is_empty else ewkb(shapely.make_valid(placed.assessed))
    photo.footprint = stored(placed.footprint())
    photo.used, photo.warnings = to_json(placed.photo), placed.warnings
    photo.placed_by = placed.camera.source if placed.camera else ""


def _measured(spots: Sequence[Spot], ground: AssetGround) -> tuple[list[Placement], list[dict[str, Any]]]:
    placements, measures = [], []
    for spot, position in zip(spots, positions_of(spots, ground.shape), strict=True):
        placements.append(Placement(position, position, position))
        side = side_of(position, ground.asset.water_side or None)
        size = {"length_m": spot.length_m, "width_m": spot.width_m}
        measures.append(size | {"side": side or "", "placed_by": spot.placed_by or ""})
    return placements, measures


def _covers(placed: Sequence[PlacedPhoto], ground: AssetGround) -> dict[str, Any]:
    if ground.shape is None:
        return {}
    whole = [PlacedPhoto(one.photo, Scan(assessed=_frame(one))) for one in placed]
    for one, other in zip(whole, placed, strict=True):
        one.camera = other.camera  # with its terrain
    return {
        name: to_json(flight_cover(photos, ground.shape, ground.asset.water_side or None))
        for name, photos in (("surveyed_cover", whole), ("assessed_cover", placed))
    }


def _frame(placed: PlacedPhoto) -> dict[str, Any] | None:
    """All the pixels of a photo. An orthomosaic has empty margins, over which nothing flew."""
    if placed.photo.window:
        return placed.scan.assessed
    return shapely.geometry.mapping(shapely.box(0, 0, placed.photo.width, placed.photo.height))


def _far_off(placed: Sequence[PlacedPhoto], ground: AssetGround) -> list[str]:
    spots = [Spot(at.lon, at.lat, 0) for one in placed if (at := one.photo.pose or one.photo.window)]
    if not ground.asset.is_linear or not (
        far := sum(at.distance_m is None for at in positions_of(spots, ground.shape))
    ):
        return []
    said = phrase("{1:,} of {2:,} photos lie far from {0}, so what they show counts in none of its segments.")
    if far == len(spots):
        said = phrase("No photo was taken near {0}, so what they show counts in none of its segments.")
    return [Message("off_the_asset", said, ground.asset.name, far, len(spots))]


def _warnings(photos: Sequence[Photo]) -> list[str]:
    """One warning for each cause, however many photos it concerns."""
    names = defaultdict(list)
    for photo in photos:
        said = phrase("was not all assessed: {}") if photo.searched else phrase("was not assessed: {}")
        skipped = [Message("not_assessed", said, photo.not_assessed)] if photo.search and photo.not_assessed else []
        for warning in [*photo.warnings, *skipped]:
            names[warning].append(photo.name)
    return [
        about(first, warning, "{}: {} (likewise {:,} more)" if others else "{}: {}", len(others))
        for warning, (first, *others) in names.items()
    ]
