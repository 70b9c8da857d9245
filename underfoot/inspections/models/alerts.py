"""What happened, who wants to be told of it, and each message on its way."""

import uuid
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy, pgettext_lazy

from underfoot.inspections.models.access import Project, ProjectRecord
from underfoot.inspections.models.assets import Asset
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.message_fields import JsonWithMessages, MessageField


class Event(ProjectRecord):
    """A code with its values, written in the transaction that causes it. It is put into words at delivery."""

    project_path = "asset__project"

    class Kind(models.TextChoices):
        """The most pressing first."""

        URGENT_SUSPECT = labelled("urgent_suspect", gettext_lazy("A suspect that would be “act now”"))
        RATING_WORSE = labelled("rating_worse", gettext_lazy("A rating got worse"))
        SURVEY_FAILED = labelled("survey_failed", gettext_lazy("A survey failed"))
        WORK_OVERDUE = labelled("work_overdue", gettext_lazy("Work is overdue"))
        WORK_ASSIGNED = labelled("work_assigned", gettext_lazy("Work was assigned"))
        SURVEY_DONE = labelled("survey_done", gettext_lazy("A survey finished"))
        REPORT_READY = labelled("report_ready", gettext_lazy("A report is ready"))

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="events")
    kind = models.CharField(choices=Kind)
    values: Any = JsonWithMessages()
    # The only user who is sent it by e-mail, if it is not for all members.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    gathered_at = models.DateTimeField(null=True)  # when it was put into its deliveries

    class Meta:
        ordering = ["id"]
        indexes = [models.Index("asset", condition=models.Q(gathered_at=None), name="waiting_events")]


class Subscription(models.Model):
    """A user's choice of e-mail. A user who has none gets nothing."""

    class Pace(models.TextChoices):
        AT_ONCE = labelled("at_once", pgettext_lazy("pace", "At once"))
        DIGEST = labelled("digest", pgettext_lazy("pace", "A daily digest"))
        NOTHING = labelled("nothing", pgettext_lazy("pace", "Nothing"))

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="subscription")
    pace = models.CharField(choices=Pace)
    muted = models.JSONField(default=list)  # the kinds of event that are left out


class Webhook(ProjectRecord):
    project_path = "project"

    class Format(models.TextChoices):
        JSON = labelled("json", gettext_lazy("Signed JSON"))
        CHAT = labelled("chat", gettext_lazy("A chat service"))

    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    name = models.CharField(max_length=200)
    format = models.CharField(choices=Format)
    url = models.CharField(max_length=2000)  # never shown again, since it often holds a key
    receiver = models.CharField(help_text="Its host, or its chat service")
    secret = models.CharField(blank=True)
    muted = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def kinds(self) -> list[Event.Kind]:
        return [Event.Kind(kind) for kind in Event.Kind.values if kind not in self.muted]


class Delivery(ProjectRecord):
    """One message for one user or one webhook: a job until it is sent, and then a line of the log."""

    project_path = "project"

    class Purpose(models.TextChoices):
        ALERT = labelled("alert", pgettext_lazy("mail", "Alert"))
        DIGEST = labelled("digest", pgettext_lazy("mail", "Digest"))
        TEST = labelled("test", pgettext_lazy("mail", "Test"))
        NEW_ADDRESS = labelled("new_address", pgettext_lazy("mail", "Link to confirm an address"))
        LOST_PASSWORD = labelled("lost_password", pgettext_lazy("mail", "Link to set a password"))

    class Progress(models.TextChoices):
        WAITING = labelled("waiting", pgettext_lazy("mail", "Waiting"))
        SENT = labelled("sent", pgettext_lazy("mail", "Sent"))
        FAILED = labelled("failed", pgettext_lazy("mail", "Failed"))
        DROPPED = labelled("dropped", pgettext_lazy("mail", "Not needed"))

    key = models.UUIDField(default=uuid.uuid4, help_text="The same in every try")
    purpose = models.CharField(choices=Purpose)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="deliveries")
    webhook = models.ForeignKey(Webhook, models.CASCADE, null=True, related_name="deliveries")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="deliveries")
    new_address = models.EmailField(blank=True)
    digest_on = models.DateField(null=True)
    events = models.ManyToManyField(Event, related_name="deliveries")
    status = models.CharField(choices=Progress, default=Progress.WAITING)
    tries = models.PositiveIntegerField(default=0)
    next_try_at = models.DateTimeField(null=True, default=timezone.now, help_text="Null unless it is waiting")
    tried_at = models.DateTimeField(null=True)
    error: Any = MessageField(blank=True, help_text="Of the last try that failed")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["user", "digest_on"], name="one_digest_a_day")]
        indexes = [models.Index("next_try_at", condition=models.Q(next_try_at__isnull=False), name="due_deliveries")]

    @property
    def kinds(self) -> list[Event.Kind]:
        held = {event.kind for event in self.events.all()}
        return [Event.Kind(kind) for kind in Event.Kind.values if kind in held]
