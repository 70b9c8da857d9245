"""How each PDF begins, and what is at the foot of its every page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.db.models import Max, Min
from django.db.models.functions import Coalesce, TruncDate
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from underfoot.inspections import storage
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Project, Report
from underfoot.inspections.presentation import headline, palette, rows
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports import blocks
from underfoot.inspections.reports.typesetting import Block


def head(report: Report, part: ReportScope, title: str) -> dict[str, Any]:
    asset = report.asset
    return {
        "title": gettext("{subject}: {title}").format(subject=headline.subject(asset, part), title=str(title).lower()),
        "author": report.requested_by.get_username(),
        "footer": " · ".join(
            filter(
                None,
                [
                    asset.name,
                    str(part.title),
                    asset.project.job_number,
                    gettext("Report {number}").format(number=report.pk),
                    f"{timezone.localdate()}",
                ],
            )
        ),
        "is_simulated": rows.is_simulated(asset),
        "ratings": rating_keys(),
    }


def rating_keys() -> dict[str, dict[str, str]]:
    return {key: {"title": wording.category_title(key), "colour": colour} for key, colour in palette.CATEGORIES.items()}


def logo_of(project: Project, folder: Path) -> tuple[str, list[Block]]:
    """Its file in the folder, if it has one; and what to say if that is missing."""
    try:
        return blocks.saved(storage.local(name).read_bytes(), ".png", folder) if (name := project.logo_name) else "", []
    except FileNotFoundError:
        return "", [blocks.aside(gettext("The project's logo is missing from storage."))]


def opening(report: Report, part: ReportScope, name: str, folder: Path) -> Iterator[Block]:
    """With the client, the job number and a block to sign, if the project has them."""
    project = report.asset.project
    yield from title(report, part, name, folder, headline.job(project))
    if project.has_signature_block:
        yield blocks.SIGNATURES


def title(report: Report, part: ReportScope, name: str, folder: Path, job: str = "") -> Iterator[Block]:
    asset = report.asset
    logo, missing = logo_of(asset.project, folder)
    yield from missing
    issued = gettext("Report {number}, issued {time:%Y-%m-%d %H:%M %Z} by {user}").format(
        number=report.pk, time=timezone.localtime(), user=report.requested_by
    )
    yield {
        "kind": "title",
        "above": name,
        "logo": logo,
        "text": asset.name,
        "part": part.title and gettext("{part} only").format(part=part.title),
        "below": [
            " · ".join(filter(None, [asset.project.name, wording.extent(asset), job])),
            " · ".join([*_surveyed(asset), issued]),
        ],
    }
    simulated = list(rows.surveys(asset).filter(is_simulated=True).values_list("name", flat=True))
    if simulated and len(simulated) == rows.surveys(asset).count():
        yield blocks.notice(
            gettext("Simulated data."), gettext("Every survey here was simulated. It says nothing of any real ground.")
        )
    elif simulated:
        said = gettext("These surveys were simulated, and say nothing of real ground: {names}.").format(
            names=", ".join(simulated)
        )
        yield blocks.notice(gettext("Simulated data."), said)


def _surveyed(asset: Asset) -> list[str]:
    surveys, day = rows.surveys(asset), Coalesce("surveyed_on", TruncDate("created_at"))
    if not (count := surveys.count()):
        return []
    days = wording.from_to(*dict.fromkeys(map(str, surveys.aggregate(first=Min(day), last=Max(day)).values())))
    if surveys.filter(surveyed_on=None).exists():
        return [
            ngettext(
                "{count:,} survey, uploaded {days}", "{count:,} surveys, surveyed or uploaded {days}", count
            ).format(count=count, days=days)
        ]
    return [
        ngettext("{count:,} survey, dated {days}", "{count:,} surveys, dated {days}", count).format(
            count=count, days=days
        )
    ]
