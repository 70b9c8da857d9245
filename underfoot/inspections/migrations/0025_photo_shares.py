from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0024_core_samples"),
    ]

    operations = [
        migrations.AddField(
            model_name="runitem",
            name="share",
            field=models.JSONField(null=True),
        ),
    ]
