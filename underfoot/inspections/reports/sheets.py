"""A sheet for every open defect: its evidence, its uncertainty, its history and what was found on site."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext
from PIL import Image

from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.browsing import evidence, other_views, timelines
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Change, Defect, FieldCheck, Finding, Review, Span, Survey
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.presentation import rows
from underfoot.inspections.presentation.defect_facts import defect_facts
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports import blocks
from underfoot.inspections.reports.typesetting import Block, SheetPicture
from underfoot.messages import Message, phrase

INVENTORY_SHEETS = 3  # Picks are many and alike, so a few stand for them.
_MOST_PIXELS = (800, 600)
_LONGEST_NOTE = 600
_OTHER_VIEW = phrase("{} {} The spot should lie within the blue outline.")

Event = tuple[str, str]  # a day, and what happened


def of_defects(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    found = rows.worst_first(rows.defects(asset, part).filter(rows.OPEN))
    yield from of_these(gettext("Defect sheets"), gettext("One for each open defect, worst first."), found, folder)
    shallow = rows.spans(asset, part).filter(kind=Span.Kind.SHALLOW).values_list("finding_ids", flat=True)
    least = (Finding.objects.filter(pk__in=ids).order_by("depth_m").values_list("defect", flat=True) for ids in shallow)
    picks = rows.defects(asset).filter(rows.INVENTORY, pk__in=[defects.first() for defects in least])
    yield from of_these(
        gettext("Evidence of the shallow spans"), gettext("The shallowest pick of each."), picks, folder
    )


def of_inventory(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    found = rows.defects(asset, part).filter(rows.INVENTORY)
    picks = list(found.values_list("pk", flat=True))
    sample = picks[:: -(-len(picks) // INVENTORY_SHEETS) or 1]
    checked = list(rows.field_checks(asset, part).values_list("finding__defect", flat=True))
    note = gettext("An even sample: {shown} of {total:,}, and any that was checked on site.").format(
        shown=len(sample), total=len(picks)
    )
    yield from of_these(gettext("Evidence of the inventory"), note, found.filter(pk__in=[*sample, *checked]), folder)


def of_these(title: str, note: str, defects: QuerySet, folder: Path) -> Iterator[Block]:
    if first := defects.first():
        surveys = surveys_in_order(first.asset)
        yield from (blocks.heading(title), blocks.aside(note))
        for defect in defects.prefetch_related("observations").iterator(200):
            yield _sheet(defect, surveys, folder)


def _sheet(defect: Defect, surveys: Mapping[int, Survey], folder: Path) -> Block:
    finding = defect.best_finding
    # Every check is a review too, so one that has had no review has had neither.
    reviews = list(defect.history()) if defect.version else []
    checks = list(defect.checks().select_related("user", "finding__survey")) if defect.version else []
    told = [review for review in reviews if review.kind != Review.Kind.CHECK]  # The check itself says more.
    marks = (
        gettext("The amber box is the finding, and the blue curve its fit.")
        if finding.curve
        else gettext("The amber box is the finding.")
    )
    sheet = {
        "kind": "sheet",
        "title": f"{defect.reference}  {wording.label(defect.label)}",
        "rating": wording.category(defect),
        "facts": [*defect_facts(defect), (gettext("Review"), defect.get_state_display())],
        "picture": None,
        "picture_share": 0.42 if finding.photo_id else 0.52,  # of the width, so that both are as tall
        "caption": gettext("{survey}: {source}. {marks}").format(
            survey=finding.survey, source=finding.source, marks=marks
        ),
        "events": sorted([*_sightings(defect, surveys), *map(_reviewed, told), *map(_checked, checks)], key=_day),
        "photos": [*_other_views(finding, folder), *(photo for check in checks if (photo := _photo(check, folder)))],
    }
    try:
        image = Image.open(BytesIO(evidence.crop(finding))) if finding.photo_id else evidence.radargram(finding)
        return sheet | {"picture": _picture(image, folder)}
    except InputError as error:
        said = (
            gettext("The photo could not be drawn.")
            if finding.photo_id
            else gettext("The radargram could not be drawn.")
        )
        return sheet | {"caption": f"{said} {error}"}


def _picture(image: Image.Image, folder: Path) -> SheetPicture:
    with image:
        image.thumbnail(_MOST_PIXELS)
        return SheetPicture.of(image, folder)


def _other_views(finding: Finding, folder: Path) -> Iterator[Block]:
    for view in other_views.other_views(finding):
        caption = Message("other_view", _OTHER_VIEW, view.title, view.remark)
        with suppress(InputError):
            image = Image.open(BytesIO(other_views.view_jpeg(finding, view.photo)))
            yield {"picture": _picture(image, folder), "caption": str(caption)}


def _photo(check: FieldCheck, folder: Path) -> Block | None:
    if check.photo_name is None:
        return None
    caption = gettext("On site, {day}").format(day=timezone.localdate(check.created_at))
    try:
        path = storage.local(check.photo_name)
    except FileNotFoundError:
        return {"picture": None, "caption": gettext("{caption}: the photo's file is missing").format(caption=caption)}
    return {"picture": _picture(Image.open(path), folder), "caption": caption}


def _day(event: Event) -> str:
    return event[0].split()[0]


def _sightings(defect: Defect, surveys: Mapping[int, Survey]) -> Iterator[Event]:
    for step in timelines.timeline(defect, surveys):
        seen, measured = step.observation, []
        if seen:
            depth = "" if seen.depth_m is None else gettext("{depth} deep").format(depth=wording.depth(seen.depth_m))
            measured = [wording.size(seen), depth, gettext("score {score:.2f}").format(score=seen.score)]
        change = ", ".join(filter(None, [str(Change(step.change).label), *measured]))
        yield step.survey.when, gettext("{change} (survey: {survey})").format(change=change, survey=step.survey)


def _reviewed(review: Review) -> Event:
    done = review.get_verdict_display() if review.kind == Review.Kind.VERDICT else review.get_kind_display()
    detail = review.get_reason_display().lower() or (
        review.label and gettext("to {label}").format(label=str(wording.label(review.label)).lower())
    )
    return _stated(
        review, gettext("{done} by {user}").format(done=done, user=review.user) + (detail and f" ({detail})")
    )


def _checked(check: FieldCheck) -> Event:
    said = [
        gettext("Checked on site by {user}, who found {found}").format(
            user=check.user, found=check.get_found_display().lower()
        )
    ]
    if check.depth_m is not None:
        depth = wording.depth(check.depth_m)
        if check.reported_depth_m:
            said.append(
                gettext("true depth {depth} (reported as {reported})").format(
                    depth=depth, reported=wording.depth(check.reported_depth_m)
                )
            )
        else:
            said.append(gettext("true depth {depth}").format(depth=depth))
    if check.carries_soil is not None:
        said.append(wording.water(check.carries_soil).lower())
    return _stated(check, "; ".join(said))


def _stated(statement: Review | FieldCheck, said: str) -> Event:
    note = statement.note and f": {Truncator(' '.join(statement.note.split())).chars(_LONGEST_NOTE)}"
    return str(timezone.localdate(statement.created_at)), said + note
