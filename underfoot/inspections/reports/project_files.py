"""A project's summary as a PDF and as a CSV. They are made when they are asked for, and are not stored."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import shapely
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext

from underfoot.geo.plane import Plane
from underfoot.inspections.accounts import audit, language
from underfoot.inspections.browsing import project_tables
from underfoot.inspections.browsing.project_summary import AssetRow, ProjectSummary
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, ModelVersion, RunItem, Status
from underfoot.inspections.models.summaries import ASSET_CATEGORIES, AssetSummary
from underfoot.inspections.presentation import attributes, headline
from underfoot.inspections.presentation.attributes import Attributes
from underfoot.inspections.presentation.features import Feature
from underfoot.inspections.reports import blocks, cover_pages, drawing, spreadsheets
from underfoot.inspections.reports.typesetting import Block, typeset
from underfoot.languages import catalogues
from underfoot.languages.speaking import speaking

_WIDEST_PLAN_DEG = 40  # One plane cannot hold more.
_LEAST_MARK = 0.008  # of the plan's width
_MOST_NAMED = 25


class _ProjectPlan(drawing.Drawing):
    greatest_height = 330.0  # so that it fits on the first page


def build(summary: ProjectSummary, user: Any, extension: str) -> tuple[str, bytes]:
    """The name and the content of the `pdf` or the `csv`."""
    project = summary.project
    with speaking(language.of_user(user) if extension == "pdf" else catalogues.ENGLISH), wording.in_units(project):
        content = _pdf(summary, user) if extension == "pdf" else _csv(summary)
    audit.record("report.requested", project, by=user, format=extension, of="all its assets", since=summary.since)
    stem = slugify(project.name, allow_unicode=True)[:50] or f"project-{project.pk}"
    if any(row.is_simulated for row in summary.rows) and "simulated" not in stem:
        stem += "-simulated"
    return f"{stem}-{timezone.localdate()}-summary.{extension}", content


def _csv(summary: ProjectSummary) -> bytes:
    blank = Asset()
    blank.overdue = blank.failed = blank.last_surveyed_on = None
    header = _values(AssetRow(blank, AssetSummary(), None, is_added=False, is_simulated=False), summary)
    return spreadsheets.table(header, (_values(row, summary) for row in summary.rows))


def _values(row: AssetRow, summary: ProjectSummary) -> Attributes:
    """What does not apply to an asset, or was not recorded, is empty."""
    asset, now, before = row.asset, row.now, row.before

    def by_category(sizes: dict[str, Any] | None, name: str) -> Attributes:
        return {name.format(key): sizes.get(key, 0) if sizes else None for key in ASSET_CATEGORIES}

    return {
        "asset": asset.name,
        "asset_id": asset.pk,
        "kind": asset.kind,
        "rating": now.category,
        "length_m": now.length_m if now.lengths_m else None,
        **by_category(now.lengths_m, "{}_m"),
        **by_category(now.cells, "{}_cells"),
        "coverage": now.coverage,
        "ground_not_assessed_m": now.unassessed_m if now.lengths_m else None,
        "open": now.open_count,
        "overdue": asset.overdue,
        "first_due_on": now.first_due_on,
        "to_review": now.unreviewed_count,
        "possible": now.possible_count,
        "failed_surveys": asset.failed,
        "last_surveyed_on": asset.last_surveyed_on,
        "since": summary.since,
        "change": row.trend,
        "new_defects": row.new,
        "grown_defects": row.grown,
        "repaired_defects": row.repaired,
        "earlier_rating": before and before.category,
        "earlier_coverage": before and before.coverage,
        "earlier_open": before and before.open_count,
        **by_category(before and before.lengths_m, "earlier_{}_m"),
        **by_category(before and before.cells, "earlier_{}_cells"),
        "data": attributes.data(row.is_simulated),
    }


def _pdf(summary: ProjectSummary, user: Any) -> bytes:
    project = summary.project
    head = {
        "title": gettext("{name}: project summary").format(name=project.name),
        "author": user.get_username(),
        "footer": " · ".join(filter(None, [project.name, project.job_number, str(timezone.localdate())])),
        "is_simulated": any(row.is_simulated for row in summary.rows),
        "ratings": cover_pages.rating_keys(),
    }
    with TemporaryDirectory() as name:
        return typeset(head, _blocks(summary, user, Path(name)), Path(name))


def _blocks(summary: ProjectSummary, user: Any, folder: Path) -> Iterator[Block]:
    project = summary.project
    logo, missing = cover_pages.logo_of(project, folder)
    issued = gettext("Issued {time:%Y-%m-%d %H:%M %Z} by {user}").format(time=timezone.localtime(), user=user)
    below = list(filter(None, [headline.job(project), issued]))
    yield from missing
    yield {
        "kind": "title",
        "above": gettext("Project summary"),
        "logo": logo,
        "text": project.name,
        "part": "",
        "below": below,
    }
    if any(row.is_simulated for row in summary.rows):
        yield blocks.notice(
            gettext("Simulated data."),
            gettext("The assets that are named as simulated have surveys that say nothing of real ground."),
        )
    if project.has_signature_block:
        yield blocks.SIGNATURES
    yield blocks.heading(gettext("In figures"))
    yield blocks.facts(project_tables.facts(summary)) | {"titles_mm": 60}
    for index, section in enumerate(project_tables.sections(summary)):
        yield from blocks.section(section.title, section.note, blocks.table(section.columns, section.records))
        if not index:
            yield from _plan(summary, folder)
    ran = RunItem.objects.filter(run__survey__asset__project=project, status=Status.DONE)
    models = ModelVersion.objects.filter(pk__in=ran.values("model")).order_by("detector", "id")
    yield blocks.heading(gettext("How far to trust it"))
    caution = gettext(
        "No finding is no proof that the ground is clear. Check on site before acting, or deciding not to."
    )
    yield blocks.bullets(
        [*dict.fromkeys(map(headline.trust, models)), *headline.trust_in_layers(project.assets.all()), caution]
    )


def _plan(summary: ProjectSummary, folder: Path) -> Iterator[Block]:
    """Each asset in its worst rating. One that is too small to see is a square."""
    placed = AssetSummary.objects.filter(asset__project=summary.project).exclude(outline=None)
    if not (rows := list(placed.values_list("pk", "asset__name", "category", "outline"))):
        return
    drawn = [Feature(f"segment {key}", pk, name, shapely.from_wkb(bytes(one.wkb))) for pk, name, key, one in rows]
    west, south, east, north = drawing.bounds_of(drawn)
    if max(east - west, north - south) > _WIDEST_PLAN_DEG:
        return
    plane = Plane((west + east) / 2, (south + north) / 2)
    drawn = [drawing.in_metres(one, plane) for one in drawn]
    whole = drawing.bounds_of(drawn)
    least_m = _LEAST_MARK * max(whole[2] - whole[0], 2 * (whole[3] - whole[1]), 100)
    shown = [Feature(one.style, one.id, "", _visible(one.geometry, least_m)) for one in drawn]
    captions = [drawing.Caption(one.title[:40], one.geometry.centroid) for one in drawn]
    sheet = _ProjectPlan(drawing.bounds_of(shown), 0)
    figure = sheet.plan(gettext("Each asset in its worst rating"), shown, captions if len(drawn) <= _MOST_NAMED else ())
    yield blocks.figure(figure, folder)


def _visible(shape: shapely.Geometry, least_m: float) -> shapely.Geometry:
    """As a line, which is drawn in the full colour of its rating."""
    west, south, east, north = shape.bounds
    if max(east - west, north - south) >= least_m:
        return shape.boundary if shape.area else shape
    x, y = shape.centroid.coords[0]
    return shapely.LineString([(x - least_m / 2, y), (x + least_m / 2, y)])
