from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def run_deferred_checks(_: Any, schema_editor: Any) -> None:
    schema_editor.connection.check_constraints()  # A table with deferred checks cannot be altered.


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0020_doubted_suspects"),
    ]

    operations = [
        migrations.RunPython(run_deferred_checks, migrations.RunPython.noop),
        migrations.CreateModel(
            name="LineBars",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="bars",
                        serialize=False,
                        to="inspections.runitem",
                    ),
                ),
                ("record", models.JSONField()),
            ],
            options={
                "ordering": ["item_id"],
            },
        ),
        migrations.AddField(
            model_name="asset",
            name="deterioration_db",
            field=models.FloatField(default=6.0, help_text="The attenuation from which a deck counts as deteriorated"),
        ),
        migrations.AddField(
            model_name="defect",
            name="cells_m",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="observation",
            name="cells_m",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="report",
            name="format",
            field=models.CharField(
                choices=[
                    ("pdf", "PDF"),
                    ("csv", "CSV of segments"),
                    ("defects_csv", "CSV of defects"),
                    ("bars_csv", "CSV of a deck's bar picks"),
                    ("geojson", "GeoJSON"),
                    ("gpkg", "GeoPackage"),
                    ("kml", "KML"),
                    ("dxf", "DXF"),
                    ("dig_list", "Dig list (PDF)"),
                    ("gpx", "Dig list (GPX)"),
                ]
            ),
        ),
    ]
