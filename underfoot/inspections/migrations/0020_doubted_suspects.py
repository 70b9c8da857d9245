from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0019_patrol_views"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="appearance",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="finding",
            name="doubts",
            field=models.JSONField(default=list, help_text="On a photo: the codes of what makes it only possible"),
        ),
    ]
