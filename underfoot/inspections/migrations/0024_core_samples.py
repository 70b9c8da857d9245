from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("inspections", "0023_layers")]

    operations = [
        migrations.AddField(
            model_name="core",
            name="samples",
            field=models.JSONField(default=dict, help_text="Percentages measured in a sample, such as fouling_percent"),
        ),
        migrations.AddField(model_name="core", name="readings", field=models.JSONField(default=dict)),
    ]
