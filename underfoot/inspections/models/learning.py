"""What a project teaches its detectors."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy

from underfoot.detectors.catalogue import DETECTORS
from underfoot.inspections.models.access import Project, ProjectRecord
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.jobs import Job, Queue
from underfoot.inspections.models.photos import Photo
from underfoot.inspections.models.surveys import ModelVersion, RadarLine, Survey


class CheckedStretch(ProjectRecord):
    """A length of a line, or a whole photo, in which a reviewer has marked all that one detector should find."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="checked_stretches")
    line = models.ForeignKey(RadarLine, models.CASCADE, null=True, related_name="checked_stretches")
    photo = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="checked_stretches")
    detector = models.CharField()
    first_trace = models.BigIntegerField(null=True)
    last_trace = models.BigIntegerField(null=True)
    is_random = models.BooleanField(default=False, help_text="It was drawn by lot from ground with no finding")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Split(models.TextChoices):
    STRETCH = labelled("stretch", gettext_lazy("Stretches from all surveys"))
    SURVEY = labelled("survey", gettext_lazy("The latest reviewed survey"))


class Candidate(Job):
    """A project's own model, fine-tuned or imported. Its job trains it, if it has no weights, and compares it."""

    project_path = "project"

    project = models.ForeignKey(Project, models.CASCADE, related_name="candidates")
    detector = models.CharField()
    name = models.CharField()
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    split = models.CharField(choices=Split, default=Split.STRETCH, help_text="What is held out")
    steps = models.PositiveIntegerField(null=True, help_text="Of training. Null if it was imported")
    start = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")  # of its training
    model = models.OneToOneField(ModelVersion, models.PROTECT, null=True, related_name="candidate")
    taught = models.JSONField(default=dict)  # by line or photo, the from-to spans that it was trained or tuned on
    card_sha256 = models.CharField(blank=True)
    baseline = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")  # of its comparison
    comparison = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["project", "detector", "name"], name="one_model_of_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_imported(self) -> bool:
        return self.steps is None

    @property
    def queue(self) -> str:
        if not self.model_id:
            return str(Queue.TRAINING)
        return str(Queue.RADAR if self.detector in DETECTORS else Queue.FLIGHTS)

    def stored_files(self) -> dict[str, str]:
        hashes = self.model.card["files"] | {"card.json": self.card_sha256} if self.model else {}
        return {f"{self.model.folder}/{name}": sha256 for name, sha256 in hashes.items()}


class Promotion(ProjectRecord):
    """A project runs, for each detector, the last model that it promoted and has not rolled back."""

    project_path = "candidate__project"

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="promotions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    rolled_back_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
