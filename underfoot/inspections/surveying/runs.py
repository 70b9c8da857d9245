"""A survey's later stages: each detector over each line or photo, and then the placing of all that they found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta

import shapely
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from underfoot.analyses.inputs import LineToSearch
from underfoot.analyses.labels import family_of
from underfoot.analyses.registry import LINE_SEARCHES
from underfoot.detectors.devices import device_name
from underfoot.inspections import bulk
from underfoot.inspections.jobs import leases
from underfoot.inspections.jobs.failure_messages import OUTAGES
from underfoot.inspections.line_files import open_line
from underfoot.inspections.model_versions import detector_of
from underfoot.inspections.models import (
    Asset,
    Finding,
    LineBars,
    Photo,
    RadarLine,
    Run,
    RunItem,
    Stage,
    State,
    Status,
    Survey,
)
from underfoot.inspections.models.findings import DETECTED
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.models.photos import PhotoCoverage
from underfoot.inspections.models.surveys import MANUAL
from underfoot.inspections.placing import defects, echoes
from underfoot.inspections.placing.line_parts import stretch
from underfoot.inspections.placing.photo_inputs import pairs_of
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.placing.recompute import place_surveys
from underfoot.inspections.shapes import locked, shape_of
from underfoot.inspections.surveying import decks, flights, photo_items
from underfoot.inspections.surveying.line_findings import findings_of
from underfoot.messages import Message, about, code_of
from underfoot.pipeline.decks import detector as deck_detector
from underfoot.pipeline.lines.corroboration import fingerprint
from underfoot.radar.setup import Setup

SAME_THING, SAME_AS_REVIEWED = 0.5, 0.3  # the least overlap of two boxes, over their union
SHOW_EVERY = timedelta(seconds=2)
SHOWING_SHARE = 0.15  # of a flight's time, at most, goes to placing what it has found so far


def run_item(lease: leases.Lease) -> None:
    item: RunItem = lease.job
    Run.objects.filter(pk=item.run_id, started_at=None).update(started_at=Now())
    (_scan_photo if item.photo_id else _detect_line)(lease, item)


def fail_item(lease: leases.Lease, reason: str) -> None:
    """Fail one item. What it was to search does not count as searched, and the rest of its survey goes on."""
    item: RunItem = lease.job
    with locked(item.run.survey.asset_id):
        lease.fail(reason)
        if item.photo_id and not item.is_further:
            item.search = asdict(PhotoCoverage(not_assessed=reason))
            _record_coverage([item])
        advance_survey(item)


def _detect_line(lease: leases.Lease, item: RunItem) -> None:
    line, survey = item.line, item.line.survey
    placed, detector = place_line(line, shape_of(survey.asset)), detector_of(item.model)
    with open_line(line) as radargram:
        given = LineToSearch(radargram, Setup(**line.entered), placed, lease.report, detector, (item.part, item.parts))
        result = LINE_SEARCHES[item.model.detector].run(given)
        of_line = {"measured": asdict(result.measured), "fingerprint": fingerprint(radargram)}
    findings = findings_of(item, result)
    with locked(survey.asset_id), lease.settling(skipped=list(map(asdict, result.not_assessed)), device=device_name()):
        bulk.insert(findings)
        decks.keep_bars(item, result)
        RadarLine.objects.filter(pk=line.pk).update(**of_line)
        advance_survey(item)


def _scan_photo(lease: leases.Lease, item: RunItem) -> None:
    findings, search = flights.scan(item)
    device = device_name() if findings or search.pixels else ""
    with locked(item.photo.survey.asset_id) as asset, lease.settling(search=asdict(search), device=device):
        bulk.insert(findings)
        survey, started = Survey.objects.get(pk=item.photo.survey_id), timezone.now()
        if (survey.show_after or started) <= started:
            show_photos(survey, asset)
            show_after = started + max((timezone.now() - started) / SHOWING_SHARE, SHOW_EVERY)
            Survey.objects.filter(pk=survey.pk).update(show_after=show_after)
        advance_survey(item)


def show_photos(survey: Survey, asset: Asset) -> None:
    """A patrol sets out on the first suspects, so photos are shown as they come. Radar lines wait for the end."""
    _take_searches(survey)
    place_surveys([survey], asset, admit=Q(photo__isnull=False))


def _take_searches(survey: Survey) -> None:
    """Admit the photos' new sightings before committing: ground counts as searched only while they are shown."""
    waiting = RunItem.objects.filter(run__survey=survey, search__isnull=False)
    items = list(waiting.select_related("model"))
    if survey.runs.count() > 1:
        _replace_earlier([item for item in items if not item.is_further])
    _record_coverage(items)
    waiting.update(search=None)


def _record_coverage(items: Sequence[RunItem]) -> None:
    photos = Photo.objects.only("search").in_bulk({item.photo_id for item in items})
    for item in items:
        photo = photos[item.photo_id]
        photo.search = (photo.search or {}) | {item.model.detector: item.search}
    bulk.update(list(photos.values()), ["search"])


def advance_survey(item: RunItem) -> None:
    """Queue the survey's next stage if this item was the last. Call with the asset locked."""
    if not item.run.items.filter(status__in=UNDER_WAY).exists():
        # Running with a lease that has run out, so that it can be claimed without seeming to start again.
        leases.requeue(item.run.survey, stage=Stage.PLACING, status=Status.RUNNING, lease_until=Now())


def finish(lease: leases.Lease) -> None:
    survey: Survey = lease.job
    items = list(survey.runs.latest().items.select_related("model"))
    flights.link(survey, pairs_of(survey))  # those whose two jobs ran at the same time
    with locked(survey.asset_id) as asset:
        run = survey.runs.latest()
        _take_searches(survey)
        if further := photo_items.further_items(run):
            show_photos(survey, asset)
            with lease.settling(Status.RUNNING, stage=Stage.DETECTING):
                leases.announce(*RunItem.objects.bulk_create(further, batch_size=1000))
            return
        LineBars.objects.filter(item__run__survey=survey).exclude(item__run=run).delete()
        # After a retry, the lines that had been placed are judged again with the rest.
        _replace_earlier(
            [item for item in decks.judge(LineBars.objects.filter(item__run=run), asset) if item.is_placed]
        )
        if survey.runs.count() > 1:
            _delete_dropped(survey)
            _replace_earlier(
                [item for item in items if item.line_id and item.status == Status.DONE and not item.is_placed]
            )
        run.items.filter(status=Status.DONE).update(is_placed=True)
        held = echoes.among(survey.findings.filter(defect=None))
        place_surveys([survey], asset, admit=Q(defect=None) & ~Q(pk__in=bulk.ids(held)))
        if held:  # A rejection may have carried over from an earlier survey.
            echoes.release(asset, survey.findings.filter(defect__state=State.REJECTED))
        error = _why_failed(items)
        lease.finish(status=Status.FAILED if error else Status.DONE, error=error)


def judge_decks_again(asset: Asset) -> None:
    """Find deterioration by the asset's threshold as it now is, from the stored bars. Call with the asset locked."""
    placed = LineBars.objects.filter(item__is_placed=True)
    runs = list(Run.objects.filter(survey__asset=asset, pk__in=placed.values("item__run")).select_related("survey"))
    for run in runs:
        _replace_earlier(decks.judge(placed.filter(item__run=run), asset))
    if runs:
        place_surveys([run.survey for run in runs], asset, admit=Q(defect=None, model__detector=deck_detector.KEY))


def _why_failed(items: Sequence[RunItem]) -> str:
    """A bad file fails alone. A survey that an outage left incomplete is never called done."""
    if cut := [item for item in items if code_of(item.error) in OUTAGES]:
        said = "{} of its {} jobs could not be finished. {}"
        return Message(cut[0].error.code, said, len(cut), len(items), cut[0].error)
    if any(item.status == Status.DONE for item in items):
        return ""
    return about(items[0].line or items[0].photo, items[0].error, "Nothing could be processed. {}: {}")


def _within(items: Sequence[RunItem], findings: list[Finding]) -> list[Finding]:
    """The findings in the parts of a line that these items searched."""
    if len(items) == items[0].parts:
        return findings
    stretches = [stretch(items[0].line.traces, item.part, item.parts) for item in items]
    return [finding for finding in findings if any(int(finding.detection.trace) in one for one in stretches)]


def _renewed(old: Finding, fresh: Finding) -> list[str]:
    """A reviewed one stays as the reviewer saw it, except that it is no longer weak once it is found clearly."""
    if not old.version:
        return [*DETECTED, "model_id", "is_weak", "appearance"]
    return ["score", "model_id", "is_weak"] if old.is_weak and not fresh.is_weak else []


def _delete_unreviewed(findings: QuerySet) -> None:
    """Delete findings, except those that have been reviewed or dug."""
    if gone := list(findings.filter(version=0, known_depths=None).values_list("pk", flat=True)):
        defects.delete_findings(Finding.objects.filter(pk__in=gone))


def _delete_dropped(survey: Survey) -> None:
    """Delete what was found by detectors that the latest run left out."""
    _delete_unreviewed(survey.findings.exclude(model__detector__in=survey.detectors))
    photos = list(survey.photos.exclude(search=None).only("survey", "search"))
    for photo in photos:
        photo.search = {key: coverage for key, coverage in photo.search.items() if key in survey.detectors} or None
    bulk.update(photos, ["search"])


def _replace_earlier(done: Sequence[RunItem]) -> None:
    """Replace earlier runs' findings. What is found again keeps its row, and so its defect. What is not goes."""
    gone = []
    by_source = defaultdict(list)
    for item in done:
        by_source[item.line_id, item.photo_id, item.model.detector].append(item)
    for (line, photo, detector), items in by_source.items():
        findings = Finding.objects.filter(line=line, photo=photo)
        fresh = list(findings.filter(defect=None, model__detector=detector))
        earlier = _within(items, list(findings.exclude(defect=None).filter(model__detector__in=[detector, MANUAL])))
        tree = shapely.STRtree([shapely.box(*finding.box) for finding in fresh])
        taken, updated = set(), []
        for old in sorted(earlier, key=lambda finding: not finding.version):
            box = shapely.box(*(old.original or {}).get("box", old.box))
            alike = family_of((old.original or {}).get("label", old.label)) if old.version else [old.label]
            overlap = {
                index: box.intersection(tree.geometries[index]).area / (box.union(tree.geometries[index]).area or 1)
                for index in tree.query(box)
                if index not in taken and fresh[index].label in alike
            }
            best = max(overlap, key=overlap.__getitem__, default=None)
            if best is not None and overlap[best] >= (SAME_AS_REVIEWED if old.version else SAME_THING):
                taken.add(best)
                gone.append(fresh[best].pk)
                for name in _renewed(old, fresh[best]):
                    setattr(old, name, getattr(fresh[best], name))
                updated.append(old)
            else:
                gone.append(old.pk)
        bulk.update(updated, [*DETECTED, "model", "is_weak", "appearance"])
    _delete_unreviewed(Finding.objects.filter(pk__in=gone))
