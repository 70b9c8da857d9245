import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0007_attach_digs_and_date_repairs"),
    ]

    operations = [
        migrations.CreateModel(
            name="AnalysisResult",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                    ),
                ),
                ("progress", models.FloatField(default=0, help_text="0 to 1")),
                ("error", models.TextField(blank=True)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("tries_left", models.PositiveSmallIntegerField(default=4)),
                ("lease_until", models.DateTimeField(null=True)),
                ("worker", models.CharField(blank=True, help_text="That last took it")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("analysis", models.CharField()),
                ("inputs_sha256", models.CharField()),
                ("profile", models.JSONField(help_text="`traces`, and `values` at them by name", null=True)),
                ("rasters", models.JSONField(default=list)),
                (
                    "assessed_cover",
                    models.JSONField(default=dict, help_text="By line: the part of the asset that was assessed"),
                ),
                ("not_assessed", models.JSONField(default=list, help_text="Stretches of lines, each with the reason")),
                (
                    "line",
                    models.ForeignKey(
                        help_text="Of a profile",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="inspections.radarline",
                    ),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="results", to="inspections.survey"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
