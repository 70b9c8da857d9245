"""Possible findings, how deep each line saw, and an end to the trace spacing that was guessed for gprMax files."""

from typing import Any

from django.db import migrations, models

GUESSED = "does not state its trace spacing, so one cell"
NOT_STATED = "does not state its trace spacing; enter it, or put the model's .in file beside it"


def forget_guessed_spacings(apps: Any, schema_editor: Any) -> None:
    """What was derived from a guess stays, marked as assumed, until its survey is next placed."""
    lines = apps.get_model("inspections", "RadarLine").objects
    # A line that was never searched has only its warning to show that its spacing was a guess.
    marked = models.Q(measured__has_key="spacing_is_assumed") | models.Q(read_warnings__icontains=GUESSED)
    for line in lines.filter(marked).only("measured", "read", "read_warnings").iterator():
        was_guessed = (line.measured or {}).pop("spacing_is_assumed", False)
        if was_guessed or any(GUESSED in warning for warning in line.read_warnings):
            line.read.pop("trace_spacing_m", None)
            line.read_warnings = [NOT_STATED if GUESSED in warning else warning for warning in line.read_warnings]
        line.save(update_fields=["measured", "read", "read_warnings"])


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="defect",
            name="defects_by_standing",
        ),
        migrations.RemoveIndex(
            model_name="defect",
            name="defects_worst_first",
        ),
        migrations.RemoveIndex(
            model_name="defect",
            name="defects_in_queue",
        ),
        migrations.AddField(
            model_name="defect",
            name="is_possible",
            field=models.BooleanField(default=False, help_text="Only ever seen weakly, and not confirmed"),
        ),
        migrations.AddField(
            model_name="finding",
            name="is_unsupported",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="finding",
            name="is_weak",
            field=models.BooleanField(default=False, help_text="Its score is under its model's threshold"),
        ),
        migrations.AddField(
            model_name="finding",
            name="lines_agreeing",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="observation",
            name="is_unsupported",
            field=models.BooleanField(default=False, help_text="It is weak, and no other line corroborates it"),
        ),
        migrations.AddField(
            model_name="radarline",
            name="fingerprint",
            field=models.CharField(blank=True),
        ),
        migrations.AddField(
            model_name="radarline",
            name="reach",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="segment",
            name="possible_count",
            field=models.PositiveIntegerField(default=0, help_text="Possible findings that nobody has looked at"),
        ),
        migrations.AddField(
            model_name="tally",
            name="is_possible",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.F("along_from_m"),
                models.F("segment_id"),
                models.F("number"),
                condition=models.Q(("is_possible", True)),
                name="possible_defects",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.Case(
                    models.When(models.Q(("state__in", ["rejected", "repaired"])), then="state"),
                    models.When(is_possible=True, then=models.Value("possible")),
                    models.When(rating="", then=models.Value("inventory")),
                    default="rating",
                ),
                models.F("along_from_m"),
                name="defects_by_standing",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.Case(
                    models.When(models.Q(("state__in", ["rejected", "repaired"])), then=2),
                    models.When(is_possible=True, then=1),
                    default=0,
                ),
                models.Case(
                    models.When(rating="act_now", then=0),
                    models.When(rating="verify", then=1),
                    models.When(rating="plan", then=2),
                    models.When(rating="monitor", then=3),
                    models.When(rating="no_finding", then=4),
                    models.When(rating="not_assessed", then=5),
                    default=6,
                ),
                models.F("due_on"),
                models.F("due_days"),
                models.F("along_from_m"),
                models.F("segment_id"),
                models.F("number"),
                name="defects_worst_first",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.F("is_possible"),
                models.F("is_inventory"),
                models.F("due_days"),
                models.OrderBy(models.F("score"), descending=True),
                models.F("id"),
                condition=models.Q(("merged_into", None), ("state", "unreviewed")),
                name="defects_in_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                models.F("survey"),
                models.F("lines_agreeing"),
                condition=models.Q(("is_weak", True)),
                name="weak_findings",
            ),
        ),
        migrations.RunPython(forget_guessed_spacings, migrations.RunPython.noop),
    ]
