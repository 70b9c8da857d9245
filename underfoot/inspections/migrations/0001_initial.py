import uuid

import django.contrib.gis.db.models.fields
import django.contrib.postgres.fields.ranges
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.expressions
import django.db.models.fields.json
import django.db.models.functions.comparison
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Asset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("railway", "Railway"),
                            ("road", "Road"),
                            ("embankment", "Embankment"),
                            ("substation", "Substation"),
                            ("site", "Site"),
                        ]
                    ),
                ),
                ("geometry", django.contrib.gis.db.models.fields.GeometryField(null=True, srid=4326)),
                ("chainage", models.JSONField(default=dict)),
                ("grid", models.JSONField(default=dict)),
                ("segment_size_m", models.FloatField(help_text="By default 100 m, or cells of 10 m", null=True)),
                ("segment_table", models.JSONField(default=list)),
                ("design", models.JSONField(null=True)),
                (
                    "minimum_cover_m",
                    models.FloatField(help_text="A pipe, bar or conductor above this depth is a defect", null=True),
                ),
                (
                    "water_side",
                    models.CharField(
                        blank=True,
                        choices=[("left", "Left"), ("right", "Right")],
                        help_text="Of an embankment, facing increasing chainage",
                    ),
                ),
                ("last_defect_number", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("length_m", models.FloatField(help_text="Null unless it has a centre-line", null=True)),
                ("warnings", models.JSONField(default=list)),
                ("last_analysed_on", models.DateField(null=True)),
                ("longest_m", models.FloatField(default=0)),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="FailedSignIn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("allowance", models.CharField(db_index=True)),
                ("at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="RadarLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("files", models.JSONField(default=dict)),
                ("channel", models.PositiveSmallIntegerField(default=0)),
                ("format", models.CharField()),
                ("traces", models.BigIntegerField()),
                ("samples", models.IntegerField()),
                (
                    "offset_m",
                    models.FloatField(default=0, help_text="Of this channel, to the right of the direction of travel"),
                ),
                ("is_picture", models.BooleanField(default=False)),
                ("trace_interval_s", models.FloatField(null=True)),
                ("recorded_at", models.CharField(blank=True, help_text="By the instrument's clock, with no time zone")),
                ("marks", models.JSONField(default=list, help_text="Traces that the operator marked")),
                ("fixes", models.PositiveIntegerField(default=0, help_text="Usable fixes in its own GPS side file")),
                ("read_warnings", models.JSONField(default=list)),
                ("read", models.JSONField(default=dict)),
                ("measured", models.JSONField(null=True)),
                ("entered", models.JSONField(default=dict)),
                ("positioning", models.JSONField(default=dict)),
                ("known_depths", models.JSONField(default=list)),
                ("used", models.JSONField(default=dict)),
                (
                    "sources",
                    models.JSONField(
                        default=dict, help_text="For each value: entered, read, measured, assumed or unknown"
                    ),
                ),
                ("is_placed", models.BooleanField(default=False)),
                ("length_m", models.FloatField(null=True)),
                ("track", django.contrib.gis.db.models.fields.GeometryField(null=True, srid=4326)),
                ("warnings", models.JSONField(default=list)),
                ("not_assessed", models.JSONField(default=list)),
                ("surveyed_cover", models.JSONField(default=dict)),
                ("assessed_cover", models.JSONField(default=dict)),
                ("assessed_paths", models.JSONField(default=dict)),
            ],
            options={
                "ordering": ["survey_id", "name", "channel"],
            },
        ),
        migrations.CreateModel(
            name="Photo",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("file", models.TextField(help_text="With the folders and archives that it is in")),
                ("stored_name", models.TextField(default="")),
                ("kind", models.CharField(help_text="visible, thermal or multispectral")),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("taken_at", models.CharField(blank=True, help_text="By the camera's clock")),
                ("read", models.JSONField()),
                ("searched", models.JSONField(null=True)),
                ("not_assessed", models.TextField(blank=True, help_text="Why some or all of it was not searched")),
                ("used", models.JSONField(help_text="As read, with what was entered, and with its heading checked")),
                (
                    "position",
                    django.contrib.gis.db.models.fields.PointField(
                        help_text="Of the camera", null=True, spatial_index=False, srid=4326
                    ),
                ),
                (
                    "footprint",
                    django.contrib.gis.db.models.fields.GeometryField(
                        help_text="The ground that it shows", null=True, srid=4326
                    ),
                ),
                (
                    "assessed",
                    django.contrib.gis.db.models.fields.GeometryField(
                        help_text="The ground that was searched", null=True, spatial_index=False, srid=4326
                    ),
                ),
                ("placed_by", models.CharField(blank=True)),
                ("warnings", models.JSONField(default=list)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "units",
                    models.CharField(
                        choices=[("m", "Metres"), ("ft", "Feet")],
                        default="m",
                        help_text="Of pages and reports, not of the API",
                    ),
                ),
                ("is_demo", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
            ],
            options={
                "get_latest_by": "id",
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(primary_key=True, serialize=False)),
                ("machine", models.CharField(blank=True)),
                (
                    "queue",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("reports", "Reports"),
                            ("flights", "Flights"),
                            ("radar", "Radar"),
                            ("gpu", "Gpu"),
                            ("training", "Training"),
                        ],
                    ),
                ),
                ("device", models.CharField(blank=True)),
                ("processes", models.PositiveSmallIntegerField(default=1)),
                ("release", models.CharField(blank=True, help_text="Of Underfoot")),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "username",
                    models.CharField(blank=True, help_text="Empty for a failed sign-in, or a command on the server"),
                ),
                ("address", models.GenericIPAddressField(null=True)),
                ("action", models.CharField()),
                ("project_id", models.BigIntegerField(null=True)),
                ("project_name", models.CharField(blank=True)),
                ("subject_kind", models.CharField(blank=True)),
                ("subject_id", models.BigIntegerField(null=True)),
                ("subject", models.CharField(blank=True, help_text="Its name at the time")),
                ("detail", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [
                    models.Index(fields=["project_id", "-id"], name="inspections_project_d120bd_idx"),
                    models.Index(fields=["subject_kind", "subject_id"], name="inspections_subject_62acf9_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Defect",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "rating",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("act_now", "Act now"),
                            ("verify", "Verify"),
                            ("plan", "Plan"),
                            ("monitor", "Monitor"),
                            ("no_finding", "No finding"),
                            ("not_assessed", "Not assessed"),
                        ],
                        help_text="Blank for a defect that does not count",
                    ),
                ),
                ("rule", models.CharField(blank=True, help_text="The rule that fired")),
                ("action", models.CharField(blank=True)),
                ("due_days", models.PositiveIntegerField(null=True)),
                ("due_on", models.DateField(help_text="Counted from the day on which the rule first fired", null=True)),
                ("geometry", django.contrib.gis.db.models.fields.PointField(null=True, spatial_index=False, srid=4326)),
                ("uncertainty_m", models.FloatField(help_text="Of the position", null=True)),
                ("chainage_m", models.FloatField(null=True)),
                ("chainage", models.CharField(blank=True, help_text="In the asset's notation")),
                ("chainage_from", models.CharField(blank=True)),
                ("chainage_to", models.CharField(blank=True)),
                ("along_from_m", models.FloatField(help_text="Continuous distance along the asset", null=True)),
                ("along_to_m", models.FloatField(null=True)),
                ("offset_m", models.FloatField(help_text="To the right, facing increasing chainage", null=True)),
                ("x_m", models.FloatField(help_text="On the local grid", null=True)),
                ("y_m", models.FloatField(null=True)),
                (
                    "length_m",
                    models.FloatField(
                        help_text="Along the line, or the longer side on a photo; null for a point", null=True
                    ),
                ),
                (
                    "width_m",
                    models.FloatField(help_text="Only where a photo or neighbouring passes show one", null=True),
                ),
                (
                    "side",
                    models.CharField(
                        blank=True,
                        choices=[("land", "Land"), ("water", "Water"), ("uncertain", "Uncertain")],
                        help_text="Of an embankment whose water side is known",
                    ),
                ),
                ("placed_by", models.CharField(blank=True, help_text="What put a photo's pixels on the ground")),
                ("depth_m", models.FloatField(help_text="To the top", null=True)),
                ("depth_low_m", models.FloatField(null=True)),
                ("depth_high_m", models.FloatField(null=True)),
                ("velocity_m_per_ns", models.FloatField(null=True)),
                (
                    "velocity_source",
                    models.CharField(blank=True, help_text="calibrated, entered, fitted, pooled or assumed"),
                ),
                ("label", models.CharField()),
                ("score", models.FloatField()),
                (
                    "extent",
                    django.contrib.gis.db.models.fields.LineStringField(null=True, spatial_index=False, srid=4326),
                ),
                ("seen_in", models.PositiveIntegerField(default=1, help_text="Photos or passes of one survey")),
                (
                    "missed_in",
                    models.PositiveIntegerField(
                        default=0, help_text="Photos that searched its place and did not see it"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("unreviewed", "Unreviewed"),
                            ("confirmed", "Confirmed"),
                            ("rejected", "Rejected"),
                            ("repaired", "Repaired"),
                        ],
                        default="unreviewed",
                    ),
                ),
                ("version", models.BigIntegerField(default=0, help_text="Of its last review. Send it with the next")),
                (
                    "is_inventory",
                    models.BooleanField(
                        default=False, help_text="A pipe, bar or conductor that no rule makes a defect"
                    ),
                ),
                ("carries_soil", models.BooleanField(help_text="By its last field check", null=True)),
                ("first_seen_on", models.DateField(null=True)),
                ("last_seen_on", models.DateField(null=True)),
                (
                    "missed_by",
                    models.JSONField(
                        default=list, help_text="Later surveys that searched its place and did not see it"
                    ),
                ),
                (
                    "last_change",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("persisting", "Persisting"),
                            ("grown", "Grown"),
                            ("not_seen_again", "Not seen again"),
                            ("not_resurveyed", "Not resurveyed"),
                            ("repaired", "Repaired"),
                        ],
                        default="new",
                    ),
                ),
                (
                    "asset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="defects",
                        to="inspections.asset",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inspections.defect",
                    ),
                ),
            ],
            options={
                "ordering": ["asset_id", "number"],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("geometry", django.contrib.gis.db.models.fields.PointField(null=True, spatial_index=False, srid=4326)),
                ("uncertainty_m", models.FloatField(help_text="Of the position", null=True)),
                ("chainage_m", models.FloatField(null=True)),
                ("chainage", models.CharField(blank=True, help_text="In the asset's notation")),
                ("chainage_from", models.CharField(blank=True)),
                ("chainage_to", models.CharField(blank=True)),
                ("along_from_m", models.FloatField(help_text="Continuous distance along the asset", null=True)),
                ("along_to_m", models.FloatField(null=True)),
                ("offset_m", models.FloatField(help_text="To the right, facing increasing chainage", null=True)),
                ("x_m", models.FloatField(help_text="On the local grid", null=True)),
                ("y_m", models.FloatField(null=True)),
                (
                    "length_m",
                    models.FloatField(
                        help_text="Along the line, or the longer side on a photo; null for a point", null=True
                    ),
                ),
                (
                    "width_m",
                    models.FloatField(help_text="Only where a photo or neighbouring passes show one", null=True),
                ),
                (
                    "side",
                    models.CharField(
                        blank=True,
                        choices=[("land", "Land"), ("water", "Water"), ("uncertain", "Uncertain")],
                        help_text="Of an embankment whose water side is known",
                    ),
                ),
                ("placed_by", models.CharField(blank=True, help_text="What put a photo's pixels on the ground")),
                ("depth_m", models.FloatField(help_text="To the top", null=True)),
                ("depth_low_m", models.FloatField(null=True)),
                ("depth_high_m", models.FloatField(null=True)),
                ("velocity_m_per_ns", models.FloatField(null=True)),
                (
                    "velocity_source",
                    models.CharField(blank=True, help_text="calibrated, entered, fitted, pooled or assumed"),
                ),
                ("label", models.CharField()),
                ("score", models.FloatField()),
                (
                    "box",
                    models.JSONField(
                        help_text="First trace, first sample, last trace, last sample; or left, top, right, bottom"
                    ),
                ),
                ("echo_sample", models.FloatField(null=True)),
                ("apex", models.JSONField(help_text="Trace and sample", null=True)),
                ("keypoints", models.JSONField(default=list)),
                ("curve", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("unreviewed", "Unreviewed"),
                            ("confirmed", "Confirmed"),
                            ("rejected", "Rejected"),
                            ("repaired", "Repaired"),
                        ],
                        default="unreviewed",
                    ),
                ),
                ("version", models.BigIntegerField(default=0)),
                (
                    "original",
                    models.JSONField(help_text="The detector's label and box, if a reviewer changed either", null=True),
                ),
                ("pin", models.UUIDField(null=True)),
                ("position_m", models.FloatField(help_text="From the line's first trace", null=True)),
                ("start_m", models.FloatField(null=True)),
                ("end_m", models.FloatField(null=True)),
                ("permittivity", models.FloatField(null=True)),
                (
                    "defect",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="findings",
                        to="inspections.defect",
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="inspections.radarline",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="FieldCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("label", models.CharField(help_text="What had been reported")),
                (
                    "found",
                    models.CharField(
                        choices=[
                            ("as_reported", "What was reported"),
                            ("something_else", "Something else"),
                            ("nothing", "Nothing"),
                        ]
                    ),
                ),
                ("depth_m", models.FloatField(help_text="The true depth to its top", null=True)),
                ("reported_depth_m", models.FloatField(help_text="As estimated before the check", null=True)),
                ("carries_soil", models.BooleanField(help_text="Of the water of a boil or a leak", null=True)),
                ("photo_sha256", models.CharField(blank=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="checks", to="inspections.finding"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="defect",
            name="best_finding",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inspections.finding"
            ),
        ),
        migrations.AddField(
            model_name="defect",
            name="first_finding",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inspections.finding"
            ),
        ),
        migrations.CreateModel(
            name="LineFixes",
            fields=[
                (
                    "line",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="tracks",
                        serialize=False,
                        to="inspections.radarline",
                    ),
                ),
                ("own", models.JSONField(null=True)),
                ("supplied", models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("detector", models.CharField()),
                ("sha256", models.CharField()),
                ("evidence", models.CharField()),
                ("card", models.JSONField()),
                ("folder", models.CharField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("detector", "sha256", "folder"), name="one_version_of_a_hash")
                ],
            },
        ),
        migrations.AddField(
            model_name="finding",
            name="model",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="inspections.modelversion",
            ),
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("geometry", django.contrib.gis.db.models.fields.PointField(null=True, spatial_index=False, srid=4326)),
                ("uncertainty_m", models.FloatField(help_text="Of the position", null=True)),
                ("chainage_m", models.FloatField(null=True)),
                ("chainage", models.CharField(blank=True, help_text="In the asset's notation")),
                ("chainage_from", models.CharField(blank=True)),
                ("chainage_to", models.CharField(blank=True)),
                ("along_from_m", models.FloatField(help_text="Continuous distance along the asset", null=True)),
                ("along_to_m", models.FloatField(null=True)),
                ("offset_m", models.FloatField(help_text="To the right, facing increasing chainage", null=True)),
                ("x_m", models.FloatField(help_text="On the local grid", null=True)),
                ("y_m", models.FloatField(null=True)),
                (
                    "length_m",
                    models.FloatField(
                        help_text="Along the line, or the longer side on a photo; null for a point", null=True
                    ),
                ),
                (
                    "width_m",
                    models.FloatField(help_text="Only where a photo or neighbouring passes show one", null=True),
                ),
                (
                    "side",
                    models.CharField(
                        blank=True,
                        choices=[("land", "Land"), ("water", "Water"), ("uncertain", "Uncertain")],
                        help_text="Of an embankment whose water side is known",
                    ),
                ),
                ("placed_by", models.CharField(blank=True, help_text="What put a photo's pixels on the ground")),
                ("depth_m", models.FloatField(help_text="To the top", null=True)),
                ("depth_low_m", models.FloatField(null=True)),
                ("depth_high_m", models.FloatField(null=True)),
                ("velocity_m_per_ns", models.FloatField(null=True)),
                (
                    "velocity_source",
                    models.CharField(blank=True, help_text="calibrated, entered, fitted, pooled or assumed"),
                ),
                ("label", models.CharField()),
                ("score", models.FloatField()),
                (
                    "extent",
                    django.contrib.gis.db.models.fields.LineStringField(null=True, spatial_index=False, srid=4326),
                ),
                ("seen_in", models.PositiveIntegerField(default=1, help_text="Photos or passes of one survey")),
                (
                    "missed_in",
                    models.PositiveIntegerField(
                        default=0, help_text="Photos that searched its place and did not see it"
                    ),
                ),
                ("plan", models.JSONField(null=True)),
                ("plan_x_m", models.FloatField(null=True)),
                ("defect_from_m", models.FloatField(null=True)),
                ("pin", models.UUIDField(null=True)),
                (
                    "change",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("persisting", "Persisting"),
                            ("grown", "Grown"),
                            ("not_seen_again", "Not seen again"),
                            ("not_resurveyed", "Not resurveyed"),
                            ("repaired", "Repaired"),
                        ],
                        default="new",
                    ),
                ),
                (
                    "best_finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inspections.finding"
                    ),
                ),
                (
                    "defect",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="observations",
                        to="inspections.defect",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="finding",
            name="observation",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="findings",
                to="inspections.observation",
            ),
        ),
        migrations.CreateModel(
            name="PhotoLandmarks",
            fields=[
                (
                    "photo",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="landmarks",
                        serialize=False,
                        to="inspections.photo",
                    ),
                ),
                ("record", models.JSONField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="photo",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="inspections.photo"
            ),
        ),
        migrations.CreateModel(
            name="PhotoPair",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_tried", models.BooleanField(default=False)),
                ("link", models.JSONField(null=True)),
                (
                    "first",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inspections.photo"
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inspections.photo"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Candidate",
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
                ("detector", models.CharField()),
                ("name", models.CharField()),
                (
                    "split",
                    models.CharField(
                        choices=[("stretch", "Stretches from all surveys"), ("survey", "The latest reviewed survey")],
                        default="stretch",
                        help_text="What is held out",
                    ),
                ),
                ("steps", models.PositiveIntegerField(help_text="Of training. Null if it was imported", null=True)),
                ("taught", models.JSONField(default=dict)),
                ("card_sha256", models.CharField(blank=True)),
                ("comparison", models.JSONField(null=True)),
                (
                    "requested_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="inspections.modelversion",
                    ),
                ),
                (
                    "model",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="candidate",
                        to="inspections.modelversion",
                    ),
                ),
                (
                    "start",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="inspections.modelversion",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="candidates", to="inspections.project"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="asset",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="assets", to="inspections.project"
            ),
        ),
        migrations.CreateModel(
            name="Promotion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("rolled_back_at", models.DateTimeField(null=True)),
                (
                    "candidate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="promotions",
                        to="inspections.candidate",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Report",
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
                (
                    "format",
                    models.CharField(
                        choices=[
                            ("pdf", "PDF"),
                            ("csv", "CSV of segments"),
                            ("defects_csv", "CSV of defects"),
                            ("geojson", "GeoJSON"),
                            ("gpkg", "GeoPackage"),
                            ("kml", "KML"),
                            ("dxf", "DXF"),
                            ("dig_list", "Dig list (PDF)"),
                            ("gpx", "Dig list (GPX)"),
                        ]
                    ),
                ),
                (
                    "scope",
                    models.CharField(blank=True, help_text="The range or segment, in words; blank for the whole asset"),
                ),
                (
                    "along_from_m",
                    models.FloatField(help_text="Of the range or segment, as distance along the asset", null=True),
                ),
                ("along_to_m", models.FloatField(null=True)),
                ("segment_name", models.CharField(blank=True)),
                ("crs", models.CharField(blank=True, help_text="Of an export's coordinates, such as EPSG:28992")),
                ("name", models.TextField(blank=True, help_text="Of the file")),
                ("size_bytes", models.BigIntegerField(null=True)),
                ("sha256", models.CharField(blank=True)),
                ("manifest", models.JSONField(default=dict, help_text="The hashes of the inputs and models behind it")),
                (
                    "asset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reports", to="inspections.asset"
                    ),
                ),
                (
                    "requested_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("verdict", "Verdict"),
                            ("class", "Changed the class"),
                            ("box", "Adjusted the box"),
                            ("added", "Added"),
                            ("check", "Checked on site"),
                            ("split", "Split"),
                            ("merge", "Merged"),
                            ("undo", "Undone"),
                        ],
                        default="verdict",
                    ),
                ),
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
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("structure", "Manhole, bridge or other structure"),
                            ("utility", "Pipe or cable"),
                            ("noise", "Noise or interference"),
                            ("ground", "Ordinary ground"),
                            ("shadow", "Shadow or vegetation"),
                            ("water", "Rain or standing water"),
                            ("duplicate", "Duplicate"),
                            ("other", "Other"),
                        ],
                    ),
                ),
                ("label", models.CharField(blank=True, help_text="The class that it was changed to")),
                ("before", models.JSONField(default=dict)),
                (
                    "defect",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reviews", to="inspections.defect"
                    ),
                ),
                ("findings", models.ManyToManyField(related_name="reviews", to="inspections.finding")),
                (
                    "undoes",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="undone_by",
                        to="inspections.review",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RuleSet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("railway", "Railway"),
                            ("road", "Road"),
                            ("embankment", "Embankment"),
                            ("substation", "Substation"),
                            ("site", "Site"),
                        ]
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("rules", models.JSONField()),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rule_sets", to="inspections.project"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-version", "id"],
            },
        ),
        migrations.CreateModel(
            name="RunItem",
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
                ("part", models.PositiveIntegerField(default=0)),
                ("parts", models.PositiveIntegerField(default=1)),
                ("device", models.CharField(blank=True, help_text="That the network ran on")),
                ("is_placed", models.BooleanField(default=False)),
                ("skipped", models.JSONField(default=list)),
                (
                    "line",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="inspections.radarline",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="inspections.modelversion"
                    ),
                ),
                (
                    "photo",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="inspections.photo",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="inspections.run"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "rating",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("act_now", "Act now"),
                            ("verify", "Verify"),
                            ("plan", "Plan"),
                            ("monitor", "Monitor"),
                            ("no_finding", "No finding"),
                            ("not_assessed", "Not assessed"),
                        ],
                        help_text="Blank for a defect that does not count",
                    ),
                ),
                ("rule", models.CharField(blank=True, help_text="The rule that fired")),
                ("action", models.CharField(blank=True)),
                ("due_days", models.PositiveIntegerField(null=True)),
                ("due_on", models.DateField(help_text="Counted from the day on which the rule first fired", null=True)),
                ("name", models.CharField()),
                ("geometry", django.contrib.gis.db.models.fields.GeometryField(null=True, srid=4326)),
                ("start_m", models.FloatField(help_text="Chainage; null for a cell", null=True)),
                ("end_m", models.FloatField(null=True)),
                ("along_from_m", models.FloatField(help_text="Continuous distance along the asset", null=True)),
                ("along_to_m", models.FloatField(null=True)),
                (
                    "bounds_m",
                    models.JSONField(help_text="Of a cell: least x, least y, greatest x, greatest y", null=True),
                ),
                (
                    "surveyed",
                    models.FloatField(default=0, help_text="The share that a radar or a camera passed over, 0 to 1"),
                ),
                ("coverage", models.FloatField(default=0, help_text="The share that was assessed, 0 to 1")),
                (
                    "assessment",
                    models.CharField(
                        choices=[
                            ("assessed", "Assessed"),
                            ("partly_assessed", "Partly assessed"),
                            ("could_not_be_assessed", "Could not be assessed"),
                            ("not_surveyed", "Not surveyed"),
                        ],
                        default="not_surveyed",
                    ),
                ),
                (
                    "assessed_on",
                    models.DateField(help_text="All that counts as assessed was seen on this day or since", null=True),
                ),
                ("assessed_at", models.TimeField(help_text="And at this time, if it was by a flight", null=True)),
                ("affected_m", models.FloatField(default=0, help_text="With overlaps counted once")),
                ("defect_count", models.PositiveIntegerField(default=0)),
                ("span_count", models.PositiveIntegerField(default=0, help_text="Shallow, or not detected")),
                ("inventory_count", models.PositiveIntegerField(default=0)),
                (
                    "asset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="segments",
                        to="inspections.asset",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="observation",
            name="segment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="%(class)ss",
                to="inspections.segment",
            ),
        ),
        migrations.AddField(
            model_name="defect",
            name="segment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="%(class)ss",
                to="inspections.segment",
            ),
        ),
        migrations.CreateModel(
            name="Structure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField()),
                ("kind", models.CharField(blank=True)),
                ("start_m", models.FloatField(help_text="Chainage", null=True)),
                ("end_m", models.FloatField(null=True)),
                ("geometry", django.contrib.gis.db.models.fields.GeometryField(null=True, srid=4326)),
                ("record", models.JSONField()),
                (
                    "asset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="structures", to="inspections.asset"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="observation",
            name="structure",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inspections.structure"
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="structure",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inspections.structure"
            ),
        ),
        migrations.AddField(
            model_name="defect",
            name="structure",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inspections.structure"
            ),
        ),
        migrations.CreateModel(
            name="Survey",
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
                ("name", models.CharField(max_length=200)),
                ("key", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("surveyed_on", models.DateField(help_text="As entered, else by the instrument's clock", null=True)),
                (
                    "flown_at",
                    models.TimeField(help_text="Of its first photo on that day, by the camera's clock", null=True),
                ),
                ("is_simulated", models.BooleanField(default=False)),
                ("asked_detectors", models.JSONField(default=list)),
                ("detectors", models.JSONField(default=list)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("uploading", "Uploading"),
                            ("reading", "Reading"),
                            ("ready", "Ready"),
                            ("detecting", "Detecting"),
                            ("placing", "Placing"),
                        ],
                        default="reading",
                    ),
                ),
                ("entered", models.JSONField(default=dict)),
                ("positioning", models.JSONField(default=dict)),
                ("track_name", models.TextField(blank=True)),
                ("track_crs", models.CharField(blank=True)),
                ("flight", models.JSONField(default=dict)),
                ("terrain_name", models.TextField(blank=True, help_text="The terrain model among its files")),
                ("terrain_stored_name", models.TextField(blank=True)),
                ("touched_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_held", models.BooleanField(default=False)),
                ("fingerprint", models.CharField(blank=True)),
                ("covers", models.JSONField(default=dict)),
                ("show_after", models.DateTimeField(null=True)),
                ("fatal_files", models.JSONField(default=dict)),
                ("read_warnings", models.JSONField(default=list)),
                ("warnings", models.JSONField(default=list)),
                ("statistics", models.JSONField(default=dict)),
                (
                    "asset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="surveys", to="inspections.asset"
                    ),
                ),
                (
                    "duplicate_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="inspections.survey",
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Span",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "rating",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("act_now", "Act now"),
                            ("verify", "Verify"),
                            ("plan", "Plan"),
                            ("monitor", "Monitor"),
                            ("no_finding", "No finding"),
                            ("not_assessed", "Not assessed"),
                        ],
                        help_text="Blank for a defect that does not count",
                    ),
                ),
                ("rule", models.CharField(blank=True, help_text="The rule that fired")),
                ("action", models.CharField(blank=True)),
                ("due_days", models.PositiveIntegerField(null=True)),
                ("due_on", models.DateField(help_text="Counted from the day on which the rule first fired", null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("shallow", "Shallow"),
                            ("not_detected", "Not Detected"),
                            ("not_surveyed", "Not Surveyed"),
                            ("not_on_the_drawing", "Not On The Drawing"),
                        ]
                    ),
                ),
                ("geometry", django.contrib.gis.db.models.fields.LineStringField(null=True, srid=4326)),
                ("plan", models.JSONField(help_text="Its course as x and y in metres")),
                (
                    "is_tied",
                    models.BooleanField(
                        default=True, help_text="False if x and y are of a grid that is not the asset's"
                    ),
                ),
                ("finding_ids", models.JSONField(default=list)),
                ("length_m", models.FloatField()),
                ("depth_m", models.FloatField(help_text="The least", null=True)),
                (
                    "is_superseded",
                    models.BooleanField(default=False, help_text="A later survey has followed the same course"),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="spans", to="inspections.survey"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SourceFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("stored_name", models.TextField()),
                ("size_bytes", models.BigIntegerField()),
                ("sha256", models.CharField()),
                ("error", models.TextField(blank=True, help_text="Why it, or a file inside it, could not be read")),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="inspections.survey"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="survey",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="inspections.survey"
            ),
        ),
        migrations.AddField(
            model_name="radarline",
            name="survey",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="lines", to="inspections.survey"
            ),
        ),
        migrations.AddField(
            model_name="photo",
            name="survey",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="photos", to="inspections.survey"
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="survey",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="observations",
                to="inspections.survey",
            ),
        ),
        migrations.CreateModel(
            name="LinkedLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField()),
                ("geometry", django.contrib.gis.db.models.fields.LineStringField(null=True, srid=4326)),
                ("plan", models.JSONField(help_text="Its picks as x, y and depth in metres")),
                ("finding_ids", models.JSONField()),
                ("length_m", models.FloatField()),
                ("depth_m", models.FloatField(help_text="The median", null=True)),
                ("least_depth_m", models.FloatField(null=True)),
                (
                    "is_superseded",
                    models.BooleanField(default=False, help_text="A later survey has followed the same course"),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="linked_lines",
                        to="inspections.survey",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="finding",
            name="survey",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="findings",
                to="inspections.survey",
            ),
        ),
        migrations.AddField(
            model_name="defect",
            name="survey",
            field=models.ForeignKey(
                help_text="That last showed it",
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="defects",
                to="inspections.survey",
            ),
        ),
        migrations.CreateModel(
            name="CheckedStretch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("detector", models.CharField()),
                ("first_trace", models.BigIntegerField(null=True)),
                ("last_trace", models.BigIntegerField(null=True)),
                (
                    "is_random",
                    models.BooleanField(default=False, help_text="It was drawn by lot from ground with no finding"),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checked_stretches",
                        to="inspections.radarline",
                    ),
                ),
                (
                    "photo",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checked_stretches",
                        to="inspections.photo",
                    ),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checked_stretches",
                        to="inspections.survey",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("block", models.PositiveIntegerField()),
                ("label", models.CharField()),
                ("state", models.CharField()),
                ("rating", models.CharField(blank=True)),
                ("last_change", models.CharField()),
                ("last_seen_on", models.DateField(null=True)),
                ("due_on", models.DateField(null=True)),
                ("is_inventory", models.BooleanField()),
                ("is_in_a_segment", models.BooleanField()),
                ("count", models.PositiveIntegerField()),
                (
                    "asset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tallies",
                        to="inspections.asset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=200)),
                ("sha256", models.CharField(unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "last_used_on",
                    models.DateField(
                        default=django.utils.timezone.localdate, help_text="Or the day on which it was issued"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Transfer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("size_bytes", models.BigIntegerField()),
                ("sha256", models.CharField(blank=True, help_text="As declared by the sender, if it was")),
                ("fingerprint", models.TextField(blank=True)),
                (
                    "source",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inspections.sourcefile",
                    ),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="transfers", to="inspections.survey"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("inspector", "Inspector"), ("manager", "Manager")]
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="inspections.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("project", "user"), name="one_role_in_a_project")],
            },
        ),
        migrations.AddConstraint(
            model_name="candidate",
            constraint=models.UniqueConstraint(fields=("project", "detector", "name"), name="one_model_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="ruleset",
            constraint=models.UniqueConstraint(fields=("project", "kind", "version"), name="one_set_of_a_version"),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["asset", "id"], name="segments_in_order"),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["asset", "along_from_m", "along_to_m"], name="segments_by_place"),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["asset", "rating", "due_on"], name="segments_by_rating"),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                models.F("asset"),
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
                models.OrderBy(models.F("affected_m"), descending=True),
                models.F("id"),
                name="segments_worst_first",
            ),
        ),
        migrations.AddConstraint(
            model_name="sourcefile",
            constraint=models.UniqueConstraint(fields=("survey", "name"), name="one_file_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="radarline",
            constraint=models.UniqueConstraint(fields=("survey", "name", "channel"), name="one_line_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="photo",
            constraint=models.UniqueConstraint(fields=("survey", "name"), name="one_photo_of_a_name"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["survey", "plan_x_m"], name="observations_by_place"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["survey", "defect_from_m"], name="observations_by_defect_place"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["survey", "id"], name="findings_by_survey"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["line", "-score", "id"], name="findings_by_score"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                models.F("line"),
                django.db.models.fields.json.KeyTransform("0", "box"),
                models.F("id"),
                name="findings_by_trace",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                models.F("line"),
                django.db.models.fields.json.KeyTransform("0", "box"),
                condition=models.Q(("curve", []), _negated=True),
                name="curves_by_trace",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                models.F("line"),
                django.db.models.expressions.CombinedExpression(
                    django.db.models.functions.comparison.Cast(
                        django.db.models.fields.json.KeyTransform("2", "box"), models.FloatField()
                    ),
                    "-",
                    django.db.models.functions.comparison.Cast(
                        django.db.models.fields.json.KeyTransform("0", "box"), models.FloatField()
                    ),
                ),
                name="findings_by_width",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=django.contrib.postgres.indexes.GistIndex(
                models.Func(
                    "asset",
                    django.db.models.expressions.CombinedExpression(models.F("asset"), "+", models.Value(1)),
                    function="int8range",
                    output_field=django.contrib.postgres.fields.ranges.BigIntegerRangeField(),
                ),
                models.F("geometry"),
                name="defects_on_the_map",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=django.contrib.postgres.indexes.GistIndex(
                models.Func(
                    "asset",
                    django.db.models.expressions.CombinedExpression(models.F("asset"), "+", models.Value(1)),
                    function="int8range",
                    output_field=django.contrib.postgres.fields.ranges.BigIntegerRangeField(),
                ),
                models.F("extent"),
                condition=models.Q(("extent__isnull", False)),
                name="bodies_on_the_map",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                condition=models.Q(("geometry", None), ("x_m__isnull", False)),
                name="defects_on_local_grids",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.F("last_change"),
                condition=models.Q(("last_change", "new"), _negated=True),
                name="defects_by_change",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.F("along_from_m"),
                models.F("segment_id"),
                models.F("number"),
                name="defects_in_place",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.Case(
                    models.When(models.Q(("state__in", ["rejected", "repaired"])), then="state"),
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
                models.Case(models.When(models.Q(("state__in", ["rejected", "repaired"])), then=1), default=0),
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
                models.F("is_inventory"),
                models.F("due_days"),
                models.OrderBy(models.F("score"), descending=True),
                models.F("id"),
                condition=models.Q(("merged_into", None), ("state", "unreviewed")),
                name="defects_in_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                models.F("asset"),
                models.OrderBy(models.F("length_m"), descending=True, nulls_last=True),
                models.OrderBy(models.F("number"), descending=True),
                name="defects_by_length",
            ),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(fields=["asset", "label", "number"], name="defects_by_label"),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(fields=["asset", "state", "number"], name="defects_by_state"),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(fields=["asset", "score", "number"], name="defects_by_score"),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(fields=["asset", "depth_m", "number"], name="defects_by_depth_m"),
        ),
        migrations.AddConstraint(
            model_name="defect",
            constraint=models.UniqueConstraint(fields=("asset", "number"), name="one_defect_of_a_number"),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["asset", "block"], name="tallies_by_block"),
        ),
        migrations.AddConstraint(
            model_name="transfer",
            constraint=models.UniqueConstraint(fields=("survey", "name"), name="one_transfer_of_a_name"),
        ),
    ]
