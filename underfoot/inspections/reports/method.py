"""How a report's figures were reached: the settings, the rules, the models and the inputs behind it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib import metadata
from typing import Any

from django.db.models import Count, Max, Min
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext, ngettext, pgettext

from underfoot import units
from underfoot.analyses.registry import SEARCHES
from underfoot.geo.notation import NOTATIONS
from underfoot.geo.site import Site
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, ModelVersion, RadarLine, Review, SegmentFigure, Survey
from underfoot.inspections.presentation import decks, rows
from underfoot.inspections.presentation.tables import Column
from underfoot.inspections.rating import rules
from underfoot.inspections.reports import blocks
from underfoot.inspections.reports.typesetting import Block
from underfoot.inspections.shapes import alignment_of, shape_of
from underfoot.messages import Message, phrase, reworded
from underfoot.pipeline.photos.projection import STRIP_M

MOST_WARNINGS = 20  # of each survey
_RADAR = phrase(
    "Each radar line was filtered and searched by the models below. A depth is to the top of the "
    "target, and comes from the echo's travel time and the velocity stated with it; an assumed velocity"
    " gives a wide range. One line gives a length, never a width or a volume, and radar tends to "
    "overstate the size of a cavity. Radar does not rule out a defect beside the lines that were run, "
    "or below its reach. Along a centre-line, coverage is of its length and not of its width. At a "
    "substation, lines that all run one way assess half of a cell."
)
_PHOTOS = phrase(
    "The ground was searched by the model below, in the photos that show it best, and a doubtful suspect "
    "in others too. What a photo showed was projected to the ground from "
    "the camera's recorded position and angles, with no photogrammetry. Sightings of one place in "
    "overlapping photos are one defect, and agreement between them counts in its score. A size is that "
    "of its box. A photo shows only the surface: not what lies under vegetation or water, and not "
    "whether a boil carries soil. A place on a centre-line counts as covered once most of the {strip} "
    "on its land side was searched; both sides, if the water's side is not set."
)
_DOUBTS = phrase(
    "A suspect is only “possible” if it scores too low, or is doubted: other photos seldom show it, it stands above "
    "the ground, it looks like things that repeat or were rejected, or it lies on the water side or far away."
)
_RATINGS = phrase(
    "Ratings are Underfoot's own scale, and follow no standard. A defect that nobody has reviewed is "
    "rated “verify”; a confirmed one is rated by the first rule that fits it; one that was rejected or "
    "repaired does not count. “No finding” means that the {piece} was assessed, and that these models "
    "found no defect of a kind that they look for. A candidate under its model's threshold is only "
    "“possible”, and sets no rating, until it lines up on another line or a reviewer confirms it."
)
_WATER = {
    "left": phrase("On the left, facing increasing chainage"),
    "right": phrase("On the right, facing increasing chainage"),
}
_RULES = (
    Column(phrase("Rule"), "prose", lambda rule: rules.outcome_of(rule).rule),
    Column(phrase("Rating"), "rating", lambda rule: rule.rating),
    Column(phrase("Action"), "prose", lambda rule: reworded(rule.action)),
    Column(
        phrase("Due"),
        "whole",
        lambda rule: (
            ngettext("in {count:,} day", "in {count:,} days", rule.due_days).format(count=rule.due_days)
            if rule.due_days
            else gettext("at once")
        ),
    ),
)
_INPUTS = (
    Column(phrase("Input file"), "prose", lambda file: file.name),
    Column(phrase("Survey"), "prose", lambda file: file.survey.name),
    Column(phrase("Bytes"), "number", lambda file: f"{file.size_bytes:,}"),
    Column("SHA-256", "whole", lambda file: file.sha256),
)


def sections(asset: Asset) -> Iterator[Block]:
    yield blocks.heading(gettext("Method"))
    if rows.lines(asset).exists():
        yield blocks.prose(_RADAR)
    if rows.photos(asset).exists():
        yield blocks.prose(str(_PHOTOS).format(strip=wording.setting(STRIP_M)))
        yield blocks.prose(_DOUBTS)
    yield blocks.prose(str(_RATINGS).format(piece=gettext("segment") if asset.is_linear else gettext("cell")))
    yield blocks.facts([*asset_settings(asset), (gettext("Software"), f"Underfoot {metadata.version('underfoot')}")])
    yield from _rules(asset)
    for model in rows.models(asset):
        yield from (
            blocks.heading(gettext("Model: {detector}").format(detector=model.detector), 2),
            blocks.facts(_model_facts(model)),
        )
    for survey in rows.surveys(asset).order_by("id"):
        is_flagged = survey.is_simulated and "simulated" not in survey.name.lower()
        name = gettext("{name} (simulated)").format(name=survey.name) if is_flagged else survey.name
        yield blocks.heading(gettext("Survey: {name}").format(name=name), 2)
        more = len(survey.warnings) - MOST_WARNINGS
        warnings = [
            *survey.warnings[:MOST_WARNINGS],
            gettext("And {count:,} more, on the survey's page.").format(count=more) if more > 0 else "",
        ]
        yield blocks.facts([*_survey_facts(survey), *((gettext("Warning"), warning) for warning in warnings)])
    if rows.source_files(asset).exists():
        yield from (blocks.heading(gettext("Inputs"), 2), blocks.table(_INPUTS, rows.source_files(asset).iterator(), 7))


def _rules(asset: Asset) -> Iterator[Block]:
    """The rules that name something that was looked for, or found."""
    in_force = rules.rule_set(asset.project, asset.kind)
    yield blocks.heading(
        gettext("Rules, version {version}").format(version=in_force.version)
        if in_force.version
        else gettext("Rules, version 0 (the defaults)"),
        2,
    )
    if in_force.version:
        said = gettext("Set by {user} on {day}.").format(
            user=in_force.user, day=timezone.localdate(in_force.created_at)
        )
        yield blocks.prose(f"{said} {Truncator(in_force.note).chars(600)}")
    labels = {label for model in rows.models(asset) for label in SEARCHES[model.detector].label_keys}
    labels |= set(asset.defects.order_by().values_list("label", flat=True).distinct())
    measured = set(
        SegmentFigure.objects.filter(survey__asset=asset).order_by().values_list("measure", flat=True).distinct()
    )
    listed = [rule for rule in rules.rules_for(asset) if labels & set(rule.labels) or rule.measure in measured]
    if rows.spans(asset).filter(rows.OPEN).exists():
        listed += [*rules.SPAN_RULES.values(), *rules.CONFIRMED_SPAN_RULES.values()]
    yield (
        blocks.table(_RULES, listed)
        if listed
        else blocks.prose(gettext("None names anything that was looked for here."))
    )


def asset_settings(asset: Asset) -> list[tuple[str, str]]:
    facts = [(gettext("Kind"), asset.get_kind_display())]
    if asset.is_linear:
        markers, equations = alignment_of(asset).markers_used, len(asset.chainage.get("equations", ()))
        calibration = (
            ngettext("calibrated on {count:,} marker", "calibrated on {count:,} markers", markers).format(count=markers)
            if markers
            else gettext("measured along the line")
        )
        said = gettext("In {notation}, {calibration}").format(
            notation=NOTATIONS[asset.notation], calibration=calibration
        )
        facts.append(
            (
                gettext("Chainage"),
                ngettext("{said}, with {count:,} equation", "{said}, with {count:,} equations", equations).format(
                    said=said, count=equations
                )
                if equations
                else said,
            )
        )
    elif isinstance(site := shape_of(asset), Site):
        tie = site.plane and gettext("from {lat:.7f}, {lon:.7f}; y bears {bearing:g}°").format(
            lat=site.plane.lat, lon=site.plane.lon, bearing=site.plane.bearing_deg
        )
        tie = tie or gettext("not tied to the map")
        facts.append(
            (gettext("Grid"), gettext("x and y in {unit}, {tie}").format(unit=units.current().symbol, tie=tie))
        )
    if asset.kind == Asset.Kind.EMBANKMENT:
        side = _WATER.get(asset.water_side)
        facts.append(
            (
                pgettext("of an embankment", "Water"),
                side or gettext("The water side is not set, so findings have no land or water side"),
            )
        )
    if asset.minimum_cover_m:
        facts.append((gettext("Minimum cover"), wording.setting(asset.minimum_cover_m, units.fine())))
    elif asset.defects.filter(is_possible=False, is_inventory=True).exists():
        facts.append((gettext("Minimum cover"), gettext("None set")))
    if decks.surveys_of(asset):
        facts.append(
            (gettext("Deterioration"), str(Message("deck", "From {:g} dB of attenuation", asset.deterioration_db)))
        )
    if asset.design:
        facts.append((gettext("Design"), wording.design(asset.design)))
    reviewers = Review.objects.filter(defect__asset=asset).order_by("user__username").values_list("user__username")
    named = [
        ngettext("{name} ({count:,} review)", "{name} ({count:,} reviews)", count).format(name=name, count=count)
        for name, count in reviewers.annotate(Count("id"))
    ]
    return [
        *facts,
        (gettext("Reviewers"), ", ".join(named) or gettext("Nobody has reviewed a finding")),
        *((gettext("Note"), text) for text in asset.warnings),
    ]


def _survey_facts(survey: Survey) -> Iterator[tuple[str, str]]:
    """Each value with where it came from; a range where the survey's lines differ."""
    yield (
        pgettext("date", "Surveyed"),
        survey.when if survey.surveyed_on else gettext("Date unknown; uploaded {day}").format(day=survey.day),
    )
    yield gettext("Detectors"), ", ".join(survey.detectors)
    if lines := list(survey.lines.only("survey", "used", "sources", "positioning", "is_placed", "length_m")):
        length_m = sum(line.length_m or 0 for line in lines)
        size = ngettext("{count:,} line", "{count:,} lines", len(lines)).format(count=len(lines))
        yield (
            pgettext("of a survey", "Size"),
            gettext("{size}, {length} in all").format(size=size, length=wording.metres(length_m)) if length_m else size,
        )
        yield gettext("Position"), "; ".join(sorted({wording.positioned_by(line) for line in lines}))
        yield from _setup_facts(survey, lines)
    if photos := list(survey.photos.values_list("kind", "placed_by", "used__camera")):
        kinds, ways, cameras = (Counter(column).most_common() for column in zip(*photos, strict=True))
        yield gettext("Photos"), ", ".join(f"{count:,} {wording.term(kind)}" for kind, count in kinds)
        yield gettext("Camera"), ", ".join(camera for camera, _ in cameras if camera)
        yield (
            gettext("Position"),
            "; ".join(
                gettext("{count:,} by {way}").format(count=count, way=wording.term(way))
                if way
                else gettext("{count:,} with none").format(count=count)
                for way, count in ways
            ),
        )
        yield gettext("Terrain model"), survey.terrain_name
        entered = (
            f"{wording.term(name.replace('_', ' '))} {value:g}"
            for name, value in survey.flight.items()
            if value is not None
        )
        yield gettext("Entered"), ", ".join(entered)


def _setup_facts(survey: Survey, lines: list[RadarLine]) -> Iterator[tuple[str, str]]:
    for name, (title, _) in wording.SETUP_FIELDS.items():
        if name == "velocity_m_per_ns":  # Each finding has its own, which need not be its line's.
            sourced = survey.findings.order_by().values_list("velocity_source").annotate(Min(name), Max(name))
            values = [(source, value) for source, *ends in sourced for value in ends]
        else:
            values = [(line.sources.get(name), line.used.get(name)) for line in lines]
        yield title, _spread(values, name)


def _spread(values: list[tuple[str, float | None]], name: str) -> str:
    by_source, shown = defaultdict(list), wording.unit_of(name)
    for source, value in values:
        if value is not None:
            by_source[source].append(units.of(value) if units.is_length(name) else value)
    ranges = {source: dict.fromkeys(map(wording.figure, [min(v), max(v)])) for source, v in sorted(by_source.items())}
    return "; ".join(f"{wording.from_to(*ends)} {shown}, {wording.term(source)}" for source, ends in ranges.items())


def _model_facts(model: ModelVersion) -> list[tuple[str, str]]:
    return [
        (gettext("Finds"), SEARCHES[model.detector].title),
        (gettext("Model"), wording.sentence(wording.model_name(model))),
        (gettext("Level of evidence"), wording.sentence(reworded(model.evidence))),
        (gettext("After the paper"), model.card.get("paper", "")),
        (gettext("Score threshold"), wording.figure(model.card["threshold"]) if "threshold" in model.card else ""),
        *(
            (pgettext("of a model", "Limit"), units.converted(reworded(limit)))
            for limit in model.card.get("limits", [])
        ),
        ("SHA-256", model.sha256),
    ]


def manifest(asset: Asset) -> dict[str, Any]:
    return {
        "inputs": list(rows.source_files(asset).values("survey", "name", "size_bytes", "sha256")),
        "models": [
            {key: getattr(one, key) for key in ("detector", "name", "evidence", "sha256")} for one in rows.models(asset)
        ],
        "rules_version": rules.rule_set(asset.project, asset.kind).version,
    }
