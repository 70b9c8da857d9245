"""An issued file. Once done it never changes."""

from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy

from underfoot.inspections import storage
from underfoot.inspections.models.assets import Asset
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.jobs import Job, Queue


class Report(Job):
    project_path = "asset__project"
    queue = Queue.REPORTS

    class Format(models.TextChoices):
        PDF = labelled("pdf", "PDF")
        CSV = labelled("csv", gettext_lazy("CSV of segments"))
        DEFECTS_CSV = labelled("defects_csv", gettext_lazy("CSV of defects"))
        BARS_CSV = labelled("bars_csv", gettext_lazy("CSV of a deck's bar picks"))
        FIGURES_CSV = labelled("figures_csv", gettext_lazy("CSV of segments' figures"))
        LAYERS_CSV = labelled("layers_csv", gettext_lazy("CSV of layers"))
        GEOJSON = labelled("geojson", "GeoJSON")
        GEOPACKAGE = labelled("gpkg", "GeoPackage")
        KML = labelled("kml", "KML")
        DXF = labelled("dxf", "DXF")
        DIG_LIST = labelled("dig_list", gettext_lazy("Dig list (PDF)"))
        GPX = labelled("gpx", gettext_lazy("Dig list (GPX)"))

    ON_PAPER = (Format.PDF, Format.DIG_LIST)

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="reports")
    format = models.CharField(choices=Format)
    scope = models.CharField(blank=True, help_text="The range or segment, in words; blank for the whole asset")
    along_from_m = models.FloatField(null=True, help_text="Of the range or segment, as distance along the asset")
    along_to_m = models.FloatField(null=True)
    segment_name = models.CharField(blank=True)
    crs = models.CharField(blank=True, help_text="Of an export's coordinates, such as EPSG:28992")
    slice_depths_m = models.JSONField(
        null=True, help_text="Top and bottom of each depth slice in a PDF; null if not chosen"
    )
    language = models.CharField(default="en", help_text="Of a PDF. Every other format is in English")
    step_m = models.FloatField(null=True, help_text="Between the rows of a CSV of layers")
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    name = models.TextField(blank=True, help_text="Of the file")
    size_bytes = models.BigIntegerField(null=True)
    sha256 = models.CharField(blank=True)
    manifest = models.JSONField(default=dict, help_text="The hashes of the inputs and models behind it")

    class Meta:
        ordering = ["-id"]

    @property
    def stored_name(self) -> str:
        return f"{storage.REPORTS}/{self.pk}-{self.sha256}"

    @property
    def path(self) -> Path:
        return storage.local(self.stored_name)

    def stored_files(self) -> dict[str, str]:
        return {self.stored_name: self.sha256} if self.sha256 else {}
