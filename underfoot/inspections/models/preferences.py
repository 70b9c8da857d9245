"""How a user wants to be spoken to."""

from django.conf import settings
from django.db import models


class LanguagePreference(models.Model):
    """Until the user chooses, it is the language of their last browser, which their mail and reports then follow."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="language_preference")
    language = models.CharField()
    is_chosen = models.BooleanField(default=False)
