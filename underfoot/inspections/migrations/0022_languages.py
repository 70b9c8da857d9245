from typing import Any

from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations, models


def keep_users_signed_in(apps: Any, schema_editor: Any) -> None:
    """A session names its backend, and is refused if that is no longer in the settings."""
    store = SessionStore()
    for session in apps.get_model("sessions", "Session").objects.iterator():
        if BACKEND_SESSION_KEY in (kept := store.decode(session.session_data)):
            kept[BACKEND_SESSION_KEY] = "underfoot.inspections.accounts.language.Backend"
            session.session_data = store.encode(kept)
            session.save()


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0021_deck_bars"),
        ("sessions", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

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
                (
                    "user",
                    models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="language_preference"),
                ),
            ],
        ),
        migrations.RunPython(keep_users_signed_in, migrations.RunPython.noop),
    ]
