"""An upload, the lines read from it, and the runs of detectors over them."""

import uuid
from datetime import date, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.contrib.gis.db import models
from django.db.models.functions import Coalesce, Now
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy

from underfoot.analyses.registry import PHOTO_SEARCHES
from underfoot.detectors.card import FIELD_TESTED
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.inspections import storage
from underfoot.inspections.models.access import ProjectRecord, VisibleQuerySet
from underfoot.inspections.models.assets import Asset, dated
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.jobs import UNDER_WAY, Job, Queue, Status, Turn, Worker
from underfoot.inspections.models.message_fields import JsonWithMessages, MessageField
from underfoot.inspections.models.photos import Photo
from underfoot.messages import reworded

MANUAL = "manual"  # in place of a detector, for what a person marked
PHOTO_TRACES = 1000  # about as much work as one photo
PAUSE = timedelta(seconds=3)  # between two jobs of a survey. Any longer is a wait.


class Stage(models.TextChoices):
    UPLOADING = labelled("uploading", pgettext_lazy("stage", "Uploading"))  # a draft that takes files
    READING = labelled("reading", pgettext_lazy("stage", "Reading"))
    READY = labelled("ready", pgettext_lazy("stage", "Ready"))  # a draft that has been read, and waits to be started
    DETECTING = labelled("detecting", pgettext_lazy("stage", "Detecting"))
    PLACING = labelled("placing", pgettext_lazy("stage", "Placing"))


class SurveyQuerySet(VisibleQuerySet):
    def started(self) -> Self:
        """Without the drafts, and those that wait to be started."""
        return self.filter(is_held=False).exclude(status=Status.DRAFT)


class Survey(Job):
    project_path = "asset__project"
    survey_path = "pk"

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="surveys")
    name = models.CharField(max_length=200)
    key = models.UUIDField(default=uuid.uuid4, unique=True)  # names its stored folders
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    surveyed_on = models.DateField(null=True, help_text="As entered, else by the instrument's clock")
    flown_at = models.TimeField(null=True, help_text="Of its first photo on that day, by the camera's clock")
    is_simulated = models.BooleanField(default=False)
    asked_detectors = models.JSONField(default=list)
    detectors = models.JSONField(default=list)  # those of them that have something to read
    stage = models.CharField(choices=Stage, default=Stage.READING)
    entered = models.JSONField(default=dict)  # a radar Setup given with the upload, which each line starts with
    positioning = models.JSONField(default=dict)  # likewise
    track_name = models.TextField(blank=True)  # the file among its own that was given as its track
    track_crs = models.CharField(blank=True)
    flight = models.JSONField(default=dict)  # what was entered for photos that do not state it
    terrain_name = models.TextField(blank=True, help_text="The terrain model among its files")
    terrain_stored_name = models.TextField(blank=True)
    touched_at = models.DateTimeField(default=timezone.now)  # when a draft was last changed, or took bytes
    is_held = models.BooleanField(default=False)  # after reading, until it is started
    fingerprint = models.CharField(blank=True)  # of its files' hashes
    duplicate_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    covers = models.JSONField(default=dict)  # of its photos, by the names that a line gives its own
    show_after = models.DateTimeField(null=True)  # when a running flight's results may next be placed
    expected_files = models.JSONField(default=list)  # of a draft: the names that were chosen in a browser
    unread_lines = models.JSONField(default=list)  # the names of radar files that could not be read
    fatal_files = models.JSONField(default=dict)  # the files that a lost try was reading
    read_warnings: Any = JsonWithMessages(default=list)
    warnings: Any = JsonWithMessages(default=list)  # all that its files and lines have to say, each with its name
    statistics = models.JSONField(
        default=dict
    )  # spacing and cover of its linked lines: by label, one entry a direction

    objects = SurveyQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name or "Unnamed upload"

    @property
    def queue(self) -> str:
        sought = self.asked_detectors if self.stage == Stage.READING else self.detectors
        return Queue.FLIGHTS if PHOTO_SEARCHES.keys() & sought else Queue.RADAR

    @property
    def day(self) -> date:
        return self.surveyed_on or timezone.localdate(self.created_at)

    @property
    def order(self) -> tuple[date, time, int]:
        """A patrol flies twice a day, and may upload the earlier flight last. What has no time goes by its upload."""
        return self.day, self.flown_at or time.max, self.pk

    @property
    def when(self) -> str:
        return dated(self.day, self.flown_at)

    @property
    def share_done(self) -> float:
        """0 to 1, over all stages. Nearly all of the time goes to the detectors."""
        if self.status in (Status.DONE, Status.FAILED):
            return 1.0
        return round(0.05 + 0.9 * self.tally["share"], 3) if self.tally else 0.0

    @property
    def has_no_worker(self) -> bool:
        """Whether what is left of it waits in a queue that nobody serves."""
        served = Worker.objects.served()
        if self.is_finished or self.stage != Stage.DETECTING:
            return self.status in UNDER_WAY and self.queue not in served
        left = self.runs.latest().items.filter(status__in=UNDER_WAY)
        waiting = {Queue.RADAR: left.filter(photo=None), Queue.FLIGHTS: left.filter(line=None)}
        return Queue.GPU not in served and any(name not in served and some.exists() for name, some in waiting.items())

    @property
    def is_waiting(self) -> bool:
        """Whether it is under way, but no worker is at work on it."""
        if self.status != Status.RUNNING:
            return self.status == Status.QUEUED
        return not Turn.objects.filter(survey_id=self.pk).exclude(ended_at__lt=Now() - PAUSE).exists()

    @property
    def seconds_left(self) -> int | None:
        """The time left at the pace so far. None until there is one, and while no worker keeps it up."""
        if self.status != Status.RUNNING or not self.tally or not self.tally["since"] or not self.tally["share"]:
            return None
        if self.has_no_worker:
            return None
        spent_s = (timezone.now() - self.tally["since"]).total_seconds()
        return round(spent_s * (1 / self.tally["share"] - 1))

    @property
    def devices(self) -> list[str]:
        """The devices that the networks of its latest run ran on."""
        items = RunItem.objects.filter(run__in=self.runs.order_by("-pk")[:1]).exclude(device="")
        return list(items.order_by("device").values_list("device", flat=True).distinct())

    @cached_property
    def tally(self) -> dict:
        """The progress of the run: its `items`, how many are `finished`, their `share` of the work, and `since`."""
        if self.status == Status.DONE or self.stage not in (Stage.DETECTING, Stage.PLACING):
            return {}
        run, weight = self.runs.latest(), Coalesce("line__traces", PHOTO_TRACES) / models.F("parts")
        sums = run.items.aggregate(
            done=models.Sum(weight * models.F("progress"), default=0),
            all=models.Sum(weight, default=1),
            items=models.Count("id"),
            finished=models.Count("id", filter=models.Q(status__in=[Status.DONE, Status.FAILED])),
        )
        return sums | {"share": sums["done"] / sums["all"], "since": run.started_at}

    def unsent_files(self) -> list[str]:
        """The files that a draft expects, and of which no transfer has begun."""
        begun = set(self.transfers.values_list("name", flat=True))
        return [name for name in self.expected_files if name not in begun]

    def refresh_from_db(self, *args: Any, **options: Any) -> None:
        self.__dict__.pop("tally", None)
        super().refresh_from_db(*args, **options)


class SourceFile(ProjectRecord):
    """A file as it was uploaded. It is never changed, and it is kept even if it cannot be read."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="files")
    name = models.TextField()  # with its folders
    stored_name = models.TextField()
    size_bytes = models.BigIntegerField()
    sha256 = models.CharField()
    error: Any = MessageField(blank=True, help_text="Why it, or a file inside it, could not be read")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["survey", "name"], name="one_file_of_a_name")]

    @property
    def path(self) -> Path:
        return storage.local(self.stored_name)

    def stored_files(self) -> dict[str, str]:
        return {self.stored_name: self.sha256}


class Transfer(ProjectRecord):
    """A file on its way into a draft. What has arrived is in its stored `folder`, until it becomes a source."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="transfers")
    name = models.TextField()
    size_bytes = models.BigIntegerField()
    sha256 = models.CharField(blank=True, help_text="As declared by the sender, if it was")
    fingerprint = models.TextField(blank=True)  # whatever the sender knows the file again by
    attempt = models.PositiveIntegerField(default=0)  # Only the latest request to send it may write.
    source = models.OneToOneField(SourceFile, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["survey", "name"], name="one_transfer_of_a_name")]

    @property
    def folder(self) -> str:
        return f"{storage.ARRIVING}/{self.survey.key}/{self.pk}"

    @property
    def offset(self) -> int:
        return self.size_bytes if self.source_id else storage.backend.arrived(self.folder)


class RadarLine(ProjectRecord):
    """One channel of one data file. `read`, `entered` and `used` are radar Setups."""

    project_path = "survey__asset__project"
    BULKY = ("track", "surveyed_cover", "assessed_cover", "assessed_paths")  # columns that grow with the line's length

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="lines")
    name = models.TextField()  # of the data file, with the folders and archives that it is in
    files = models.JSONField(default=dict)  # the stored names of that file and its side files, by their own
    plate = models.JSONField(null=True)  # the `name` and `files` of the metal-plate recording that calibrates it
    channel = models.PositiveSmallIntegerField(default=0)
    format = models.CharField()
    traces = models.BigIntegerField()
    samples = models.IntegerField()
    offset_m = models.FloatField(default=0, help_text="Of this channel, to the right of the direction of travel")
    is_picture = models.BooleanField(default=False)
    trace_interval_s = models.FloatField(null=True)
    recorded_at = models.CharField(blank=True, help_text="By the instrument's clock, with no time zone")
    marks = models.JSONField(default=list, help_text="Traces that the operator marked")
    fixes = models.PositiveIntegerField(default=0, help_text="Usable fixes in its own GPS side file")
    read_warnings: Any = JsonWithMessages(default=list)
    read = models.JSONField(default=dict)
    measured = models.JSONField(null=True)  # a radar Signal, once a detector has run
    fingerprint = models.CharField(blank=True)  # likewise: of its traces, which a copy shares

    layout = models.JSONField(null=True)  # the grid layout that gave it its positioning, with its `first` file's name
    entered = models.JSONField(default=dict)
    positioning: Any = JsonWithMessages(default=dict)

    # The rest is derived from the above whenever any of it changes.
    used = models.JSONField(default=dict)
    sources = models.JSONField(default=dict, help_text="For each value: entered, read, measured, assumed or unknown")
    is_placed = models.BooleanField(default=False)
    length_m = models.FloatField(null=True)
    track = models.GeometryField(null=True)
    warnings: Any = JsonWithMessages(default=list)
    not_assessed: Any = JsonWithMessages(default=list)
    surveyed_cover = models.JSONField(default=dict)
    assessed_cover = models.JSONField(default=dict)
    assessed_paths = models.JSONField(default=dict)  # on the plan, by detector
    reach = models.JSONField(null=True)  # a Reach: how deep the radar saw, if that was measured

    class Meta:
        ordering = ["survey_id", "name", "channel"]
        constraints = [models.UniqueConstraint(fields=["survey", "name", "channel"], name="one_line_of_a_name")]

    def __str__(self) -> str:
        return f"{self.name}, channel {self.channel}" if self.channel else self.name


class LineFixes(models.Model):
    """A line's tracks. They are long, so they are kept out of its row."""

    line = models.OneToOneField(RadarLine, models.CASCADE, primary_key=True, related_name="tracks")
    own = models.JSONField(null=True)  # from its GPS side file
    supplied: Any = JsonWithMessages(null=True)  # from a CSV or GPX file


class ModelVersion(models.Model):
    """The weights that made a finding, with the card that they came with."""

    detector = models.CharField()
    sha256 = models.CharField()
    evidence = models.CharField()
    card = models.JSONField()
    folder = models.CharField(blank=True)  # in storage, of a project's own model; blank for a shipped one

    class Meta:
        constraints = [models.UniqueConstraint(fields=["detector", "sha256", "folder"], name="one_version_of_a_hash")]

    @property
    def name(self) -> str:
        return (self.card or {}).get("name", "shipped")

    @property
    def needs_caution(self) -> bool:
        """Only a shipped model that was tested on field data does not, and a person."""
        return self.detector != MANUAL and (bool(self.folder) or self.evidence != FIELD_TESTED)

    @property
    def gravest_limits(self) -> list[str]:
        """A card's first limit is its gravest. That of the shipped model holds for a project's own too."""
        shipped = CATALOGUE[self.detector].card.limits[:1] if self.folder else ()
        inherited = (gettext("Of the shipped model: {limit}").format(limit=reworded(limit)) for limit in shipped)
        return [*self.card.get("limits", [])[:1], *inherited]


class Run(ProjectRecord):
    """One pass of the detectors over a survey. Its latest run says what has been assessed."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="runs")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)  # when a worker first took one of its items

    class Meta:
        get_latest_by = "id"


class RunItem(Job):
    """One detector over one photo, or over a line or a part of one: the unit of retry, and of coverage."""

    project_path = "run__survey__asset__project"
    survey_path = "run__survey"
    can_use_gpu = True

    run = models.ForeignKey(Run, models.CASCADE, related_name="items")
    line = models.ForeignKey(RadarLine, models.CASCADE, null=True, related_name="items")
    photo = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="items")
    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    part = models.PositiveIntegerField(default=0)
    parts = models.PositiveIntegerField(default=1)  # equal stretches of the line
    device = models.CharField(blank=True, help_text="That the network ran on")
    is_placed = models.BooleanField(default=False)  # once its findings have replaced those of earlier runs
    skipped: Any = JsonWithMessages(default=list)  # stretches that could not be assessed: traces, and the reason
    search: Any = JsonWithMessages(null=True)  # of a photo: its PhotoCoverage, until its sightings are shown
    share = models.JSONField(null=True)  # of a photo: the parts to search, unless that is all of it

    class Meta:
        ordering = ["id"]
        indexes = [models.Index("run", "id", condition=models.Q(status__in=UNDER_WAY), name="items_under_way")]

    @property
    def queue(self) -> str:
        return Queue.FLIGHTS if self.photo_id else Queue.RADAR

    @property
    def is_further(self) -> bool:
        """Whether it adds to what an earlier item of its run searched of its photo."""
        return bool(self.share and self.share["is_further"])


def surveys_in_order(asset: Asset) -> dict[int, Survey]:
    """The surveys by id, oldest first. Until one `is_analysed`, when a run ends, it cannot have missed anything."""
    dates = ("surveyed_on", "flown_at", "created_at")
    surveys = asset.surveys.only("asset", "name", *dates, "stage", "status", "detectors")
    surveys = surveys.annotate(
        is_analysed=models.Exists(RunItem.objects.filter(run__survey=models.OuterRef("pk"), is_placed=True))
    )
    return {survey.pk: survey for survey in sorted(surveys, key=lambda survey: survey.order)}
