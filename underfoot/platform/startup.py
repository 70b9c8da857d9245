"""Brings Django, the database's tables and the first user into being."""

import os
import secrets
import shlex

import django

SETTINGS = "underfoot.platform.settings"


def load_django() -> None:
    """Set Django up. Call once the servers' addresses are in the environment."""
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    django.setup()


def prepare_database() -> str:
    """Migrate, and on a first start make the user `admin`. Returns how to sign in."""
    from underfoot.platform import upgrading
    from underfoot.platform.backups.tables import schema_lock

    upgrading.migrate()
    with schema_lock():  # Two web servers may start at once.
        return _first_user()


def _first_user() -> str:
    from django.conf import settings
    from django.contrib.auth.models import User

    if admin := User.objects.filter(is_superuser=True).first() or User.objects.filter(username="admin").first():
        command = ["underfoot", "manage", "--data-dir", str(settings.DATA_DIR), "changepassword", admin.username]
        return f"Sign in as {admin.username}. If you are locked out, run: {shlex.join(command)}"
    chosen = os.environ.get("UNDERFOOT_ADMIN_PASSWORD")
    password = chosen or secrets.token_urlsafe(12)
    User.objects.create_superuser("admin", password=password)
    if chosen:
        return "Sign in as admin, with what UNDERFOOT_ADMIN_PASSWORD holds"
    return f"Sign in as admin with the password {password} (it is shown only this once)"
