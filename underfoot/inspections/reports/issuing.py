"""Builds the file of a report. It is stored once, and never built again."""

import hashlib
from collections.abc import Callable
from typing import Any

from django.db import connection, transaction
from django.utils import timezone
from django.utils.text import slugify

from underfoot.inspections import storage
from underfoot.inspections.formatting import wording
from underfoot.inspections.jobs import leases
from underfoot.inspections.models import Asset, Report
from underfoot.inspections.presentation import rows
from underfoot.inspections.presentation.scopes import ReportScope, part_of
from underfoot.inspections.reports import digs, method, pdf, site_pdf, spreadsheets
from underfoot.inspections.reports.geodata import dxf, gis, kml
from underfoot.languages.speaking import speaking

Format = Report.Format


def _pdf(report: Report, part: ReportScope) -> bytes:
    return (site_pdf if report.asset.kind == Asset.Kind.SITE else pdf).render(report, part)


# For each format: how its file's name ends, and what writes it.
_WRITERS: dict[Any, tuple[str, Callable[[Report, ReportScope], bytes]]] = {
    Format.PDF: ("report.pdf", _pdf),
    Format.CSV: ("segments.csv", lambda report, part: spreadsheets.segments_csv(report.asset, part)),
    Format.DEFECTS_CSV: ("defects.csv", lambda report, part: spreadsheets.defects_csv(report.asset, part)),
    Format.BARS_CSV: ("bars.csv", lambda report, part: spreadsheets.bars_csv(report.asset, part)),
    Format.FIGURES_CSV: ("figures.csv", lambda report, part: spreadsheets.figures_csv(report.asset, part)),
    Format.LAYERS_CSV: ("layers.csv", lambda report, part: spreadsheets.layers_csv(report.asset, part, report.step_m)),
    Format.GEOJSON: ("map.geojson", lambda report, part: gis.geojson(report.asset, part, report.crs)),
    Format.GEOPACKAGE: ("map.gpkg", lambda report, part: gis.geopackage(report.asset, part, report.crs)),
    Format.KML: ("map.kml", lambda report, part: kml.kml(report.asset, part)),
    Format.DXF: ("plan.dxf", lambda report, part: dxf.dxf(report.asset, part, report.crs)),
    Format.DIG_LIST: ("dig-list.pdf", digs.on_paper),
    Format.GPX: ("dig-list.gpx", lambda report, part: digs.gpx(report.asset, part)),
}


def build(report: Report) -> tuple[str, bytes, dict[str, Any]]:
    """The file's name and content, and the hashes of the inputs and models behind it."""
    asset = report.asset
    part = part_of(asset, report.along_from_m, report.along_to_m, report.segment_name)
    ending, write = _WRITERS[report.format]
    with speaking(report.language), wording.in_units(asset.project):
        content = write(report, part)
    stem = slugify(asset.name, allow_unicode=True)[:50] or f"asset-{asset.pk}"
    simulated = "simulated" if rows.is_simulated(asset) and "simulated" not in stem else ""
    words = [
        stem,
        slugify(part.title.replace("+", "-").replace(".", "_"))[:40],
        simulated,
        timezone.localdate(),
        ending,
    ]
    return "-".join(str(word) for word in words if word), content, method.manifest(asset)


def issue(lease: leases.Lease) -> None:
    report: Report = lease.job
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:  # One snapshot, so that a review made meanwhile cannot set its tables at odds.
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        name, content, manifest = build(report)
    report.sha256 = hashlib.sha256(content).hexdigest()
    storage.store(report.stored_name, content)
    lease.finish(name=name, sha256=report.sha256, size_bytes=len(content), manifest=manifest)
