"""Lines remember their grid layout, and surveys the radar files that could not be read."""

import re
from pathlib import PurePosixPath
from typing import Any

from django.db import migrations, models


def natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.lower())


def remember(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("inspections", "AuditEntry").objects.filter(subject_kind="survey")
    for survey in apps.get_model("inspections", "Survey").objects.iterator():
        if not (names := set(survey.lines.values_list("name", flat=True))):
            continue
        suffixes = {PurePosixPath(name.lower()).suffix for name in names}
        failed = {warning.partition(": ")[0] for warning in survey.read_warnings if ": " in warning} - names
        survey.unread_lines = sorted(name for name in failed if PurePosixPath(name.lower()).suffix in suffixes)
        survey.save(update_fields=["unread_lines"])
        is_moved = entries.filter(subject_id=survey.pk, detail__contains="; positioning: ").exists()
        if survey.positioning.get("kind") == "grid_layout" and not is_moved:
            layout = survey.positioning | {"first": min(names, key=natural)}
            survey.lines.filter(positioning__kind="grid").update(layout=layout)


class Migration(migrations.Migration):
    dependencies = [("inspections", "0004_photo_searches")]

    operations = [
        migrations.AddField("radarline", "layout", models.JSONField(null=True)),
        migrations.AddField("survey", "expected_files", models.JSONField(default=list)),
        migrations.AddField("survey", "unread_lines", models.JSONField(default=list)),
        migrations.RunPython(remember, migrations.RunPython.noop),
    ]
