"""Depths from site belong to findings, repairs have a day, deadlines have a start, and spans take verdicts."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0005_grid_layouts_and_expected_files"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameField(model_name="radarline", old_name="known_depths", new_name="depths_at_traces"),
        migrations.CreateModel(
            name="KnownDepth",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace", models.FloatField(help_text="At which it was entered")),
                ("depth_m", models.FloatField(help_text="To the top")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="SpanReview",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("kind", models.CharField()),
                ("plan", models.JSONField()),
                ("is_tied", models.BooleanField()),
                ("defect_ids", models.JSONField()),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("unreviewed", "Unreviewed"),
                            ("confirmed", "Confirmed"),
                            ("rejected", "Rejected"),
                            ("repaired", "Repaired"),
                        ]
                    ),
                ),
                (
                    "on_site",
                    models.BooleanField(default=False, help_text="By a dig, a core or a test, and not from a desk"),
                ),
                ("repaired_on", models.DateField(help_text="The day of the work", null=True)),
            ],
            options={
                "ordering": ["id"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="asset",
            name="is_stale",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="defect",
            name="due_from",
            field=models.DateField(help_text="The day from which its deadline is counted", null=True),
        ),
        migrations.AddField(
            model_name="defect",
            name="estimated_depth_m",
            field=models.FloatField(help_text="By the radar alone, with no depth measured on site", null=True),
        ),
        migrations.AddField(
            model_name="defect",
            name="paused_deadlines",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="defect",
            name="repaired_on",
            field=models.DateField(help_text="Its last repair, even if it has been seen since", null=True),
        ),
        migrations.AddField(
            model_name="defect",
            name="true_depth_m",
            field=models.FloatField(help_text="As measured on site, if it was. It is then the depth", null=True),
        ),
        migrations.AddField(
            model_name="fieldcheck",
            name="key",
            field=models.CharField(
                blank=True, help_text="Chosen by the sender, so that a check that is sent again is known"
            ),
        ),
        migrations.AddField(
            model_name="fieldcheck",
            name="repair_holds",
            field=models.BooleanField(default=False, help_text="It had been repaired, and was not found again"),
        ),
        migrations.AddField(
            model_name="finding",
            name="estimated_depth_m",
            field=models.FloatField(help_text="By the radar alone, with no depth measured on site", null=True),
        ),
        migrations.AddField(
            model_name="finding",
            name="repaired_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="finding",
            name="true_depth_m",
            field=models.FloatField(help_text="As measured on site, if it was. It is then the depth", null=True),
        ),
        migrations.AddField(
            model_name="observation",
            name="estimated_depth_m",
            field=models.FloatField(help_text="By the radar alone, with no depth measured on site", null=True),
        ),
        migrations.AddField(
            model_name="observation",
            name="true_depth_m",
            field=models.FloatField(help_text="As measured on site, if it was. It is then the depth", null=True),
        ),
        migrations.AddField(
            model_name="review",
            name="repaired_on",
            field=models.DateField(help_text="The day of the work, if this review records a repair", null=True),
        ),
        migrations.AddField(
            model_name="span",
            name="state",
            field=models.CharField(
                choices=[
                    ("unreviewed", "Unreviewed"),
                    ("confirmed", "Confirmed"),
                    ("rejected", "Rejected"),
                    ("repaired", "Repaired"),
                ],
                default="unreviewed",
            ),
        ),
        migrations.AddField(
            model_name="span",
            name="version",
            field=models.BigIntegerField(default=0, help_text="Of its last review. Send it with the next"),
        ),
        migrations.AlterField(
            model_name="defect",
            name="due_on",
            field=models.DateField(help_text="Of a segment, the earliest of its defects and spans", null=True),
        ),
        migrations.AlterField(
            model_name="segment",
            name="due_on",
            field=models.DateField(help_text="Of a segment, the earliest of its defects and spans", null=True),
        ),
        migrations.AlterField(
            model_name="span",
            name="due_on",
            field=models.DateField(help_text="Of a segment, the earliest of its defects and spans", null=True),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                models.F("survey"),
                models.F("line"),
                condition=models.Q(("true_depth_m__isnull", False)),
                name="dug_findings",
            ),
        ),
        migrations.AddField(
            model_name="knowndepth",
            name="finding",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="known_depths",
                to="inspections.finding",
            ),
        ),
        migrations.AddField(
            model_name="knowndepth",
            name="line",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="known_depths", to="inspections.radarline"
            ),
        ),
        migrations.AddField(
            model_name="spanreview",
            name="asset",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="span_reviews", to="inspections.asset"
            ),
        ),
        migrations.AddField(
            model_name="spanreview",
            name="survey",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="inspections.survey"
            ),
        ),
        migrations.AddField(
            model_name="spanreview",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
    ]
