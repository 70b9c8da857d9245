from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0010_report_slices"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="entered_m_per_ns",
            field=models.FloatField(help_text="A velocity that a reviewer gave this finding alone", null=True),
        ),
        migrations.AlterField(
            model_name="review",
            name="kind",
            field=models.CharField(
                choices=[
                    ("verdict", "Verdict"),
                    ("class", "Changed the class"),
                    ("box", "Adjusted the box"),
                    ("velocity", "Set the velocity"),
                    ("added", "Added"),
                    ("check", "Checked on site"),
                    ("split", "Split"),
                    ("merge", "Merged"),
                    ("undo", "Undone"),
                ],
                default="verdict",
            ),
        ),
    ]
