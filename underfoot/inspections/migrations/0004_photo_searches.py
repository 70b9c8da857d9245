"""A photo counts as searched only by a search whose sightings are shown, at the scale that it still has."""

from typing import Any

from django.db import migrations, models

# Of the shipped models that a project could start from, those that were not tested on field data.
WARNINGS = {
    "embankment": "tested on ground-level photos and simulation only, not on real hazards from the air",
    "grounding_lines": "tested on simulation only",
    "mud_pumping": "tested on simulation only",
    "road_voids": "tested on field data for voids, and on simulation only for loosening",
}


def keep_searches(apps: Any, schema_editor: Any) -> None:
    AuditEntry, Photo, RunItem, Survey = (
        apps.get_model("inspections", name) for name in ("AuditEntry", "Photo", "RunItem", "Survey")
    )
    for survey in Survey.objects.filter(pk__in=RunItem.objects.exclude(photo=None).values("run__survey")):
        run = survey.runs.order_by("pk").last()
        corrections = AuditEntry.objects.filter(subject_kind="survey", subject_id=survey.pk, action="survey.corrected")
        # What was entered before a later correction is not known.
        is_corrected = corrections.filter(at__gt=run.created_at, detail__istartswith="flight").exists()
        hidden = set(survey.findings.filter(defect=None).values_list("photo", flat=True))
        waiting = run.items.filter(status="done", is_placed=False)
        for photo in survey.photos.only("survey", "searched", "not_assessed").iterator():
            if not (photo.searched or photo.not_assessed):
                Photo.objects.filter(pk=photo.pk).update(not_assessed="it has not been searched yet")
                continue
            flight = {} if is_corrected else survey.flight
            search = {"pixels": photo.searched, "not_assessed": photo.not_assessed, "flight": flight}
            waiting.filter(photo=photo).update(search=search)
            if photo.pk in hidden:
                unshown = {"searched": None, "assessed": None, "not_assessed": "it has not been searched yet"}
                Photo.objects.filter(pk=photo.pk).update(**unshown)
            else:
                Photo.objects.filter(pk=photo.pk).update(search={"embankment": search})
    RunItem.objects.filter(photo__isnull=False, photo__searched__isnull=True).update(device="")


def keep_warnings(apps: Any, schema_editor: Any) -> None:
    for model in apps.get_model("inspections", "ModelVersion").objects.exclude(folder="").filter(detector__in=WARNINGS):
        model.evidence += f"; the shipped model was {WARNINGS[model.detector]}"
        model.save(update_fields=["evidence"])


class Migration(migrations.Migration):
    dependencies = [("inspections", "0003_datum_shifts_and_imports")]

    operations = [
        migrations.AddField("photo", "search", models.JSONField(null=True)),
        migrations.AddField("runitem", "search", models.JSONField(null=True)),
        migrations.RunPython(keep_searches, migrations.RunPython.noop),
        migrations.RunPython(keep_warnings, migrations.RunPython.noop),
    ]
