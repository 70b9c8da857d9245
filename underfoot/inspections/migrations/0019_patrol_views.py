from typing import Any

from django.db import migrations, models


def make_mosaics(apps: Any, _: Any) -> None:
    """Placing a flight again queues its mosaic."""
    assets = apps.get_model("inspections", "Asset").objects
    assets.filter(surveys__photos__isnull=False).update(is_stale=True)


class Migration(migrations.Migration):
    dependencies = [("inspections", "0018_alerts")]

    operations = [
        migrations.AddField("project", "own_classes", models.JSONField(blank=True, default=list)),
        migrations.RemoveIndex("defect", "defects_in_queue"),
        migrations.AddIndex(
            "defect",
            models.Index(
                models.F("asset"),
                models.F("is_possible"),
                models.F("is_inventory"),
                models.Case(
                    models.When(models.Q(("placed_by", ""), _negated=True), last_change__in=["new", "grown"], then=0),
                    default=1,
                ),
                models.F("due_days"),
                models.OrderBy(models.F("score"), descending=True),
                models.F("id"),
                condition=models.Q(("merged_into", None), ("state", "unreviewed")),
                name="defects_in_queue",
            ),
        ),
        migrations.RunPython(make_mosaics, migrations.RunPython.noop),
    ]
