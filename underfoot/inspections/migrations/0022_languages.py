from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("inspections", "0021_deck_bars"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.AddField(
            "report", "language", models.CharField(default="en", help_text="Of a PDF. Every other format is in English")
        ),
        migrations.CreateModel(
            "LanguagePreference",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("language", models.CharField()),
                ("is_chosen", models.BooleanField(default=False)),
                ("user", models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")),
            ],
        ),
    ]
