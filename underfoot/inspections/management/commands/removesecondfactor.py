from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from underfoot.inspections.accounts import second_factor


class Command(BaseCommand):
    help = "Lets a user who has lost their phone and their recovery codes sign in with their password alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *_: Any, username: str, **options: Any) -> str:
        if (user := User.objects.filter(username=username).first()) is None:
            raise CommandError(f"There is no user named {username}.")
        second_factor.turn_off(user)
        return f"{username} has no second factor now."
