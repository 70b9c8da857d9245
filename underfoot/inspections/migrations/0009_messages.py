"""Faults, warnings and reasons keep their codes. The columns' plain text stays, and is still shown."""

import json
from typing import Any

from django.db import migrations

from underfoot.inspections.models.message_fields import JsonWithMessages, MessageField
from underfoot.messages import Message

OUTAGES = {
    "disk_full": "The server's disk was full. Retry once there is room.",
    "store_away": "The file store could not be used. Retry once it is back.",
    "database_away": "The database went away while it was being processed. Retry it.",
}
LISTS = {
    "asset": ["warnings"],
    "photo": ["warnings"],
    "radarline": ["read_warnings", "warnings", "not_assessed"],
    "runitem": ["skipped"],
    "survey": ["read_warnings", "warnings"],
}
STRETCHES = "Stretches of lines, each with the reason"
USED = "As read, with what was entered, and with its heading checked"
FIELDS = [
    *((model, name, JsonWithMessages(default=list)) for model, names in LISTS.items() for name in names),
    *(
        (model, "error", MessageField(blank=True))
        for model in ("analysisresult", "candidate", "report", "runitem", "survey")
    ),
    *(
        (model, "rule", MessageField(blank=True, help_text="The rule that fired"))
        for model in ("defect", "segment", "span")
    ),
    *((model, "search", JsonWithMessages(null=True)) for model in ("photo", "runitem")),
    ("analysisresult", "not_assessed", JsonWithMessages(default=list, help_text=STRETCHES)),
    ("asset", "imports", JsonWithMessages(default=dict)),
    ("linefixes", "supplied", JsonWithMessages(null=True)),
    ("photo", "not_assessed", MessageField(blank=True, help_text="Why some or all of it was not searched")),
    ("photo", "read", JsonWithMessages()),
    ("photo", "used", JsonWithMessages(help_text=USED)),
    ("radarline", "positioning", JsonWithMessages(default=dict)),
    ("sourcefile", "error", MessageField(blank=True, help_text="Why it, or a file inside it, could not be read")),
]


def code_outages(apps: Any, schema_editor: Any) -> None:
    """A survey that is under way must still fail if an outage has cost it a job."""
    for code, text in OUTAGES.items():
        apps.get_model("inspections", "RunItem").objects.filter(error=text).update(error=Message(code, text))
    schema_editor.connection.check_constraints()


def to_plain_text(apps: Any, schema_editor: Any) -> None:
    for model, name, _ in FIELDS:
        rows = apps.get_model("inspections", model).objects
        for pk, value in rows.filter(**{f"{name}__icontains": '"template"'}).values_list("pk", name):
            rows.filter(pk=pk).update(**{name: json.loads(json.dumps(value))})
    schema_editor.connection.check_constraints()  # A table with deferred checks cannot be altered.


class Migration(migrations.Migration):
    dependencies = [("inspections", "0008_analysis_results")]

    operations = [
        *(migrations.AlterField(*field) for field in FIELDS),
        migrations.RunPython(code_outages, to_plain_text),
    ]
