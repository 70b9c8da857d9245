"""Field checks: what was really there. They settle a verdict, calibrate depths, and say how often reports are right."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from io import BytesIO
from statistics import NormalDist

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from PIL import Image, ImageOps

from underfoot.analyses.labels import is_on_photos
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.models import Defect, FieldCheck, Observation, Review, State
from underfoot.inspections.models.surveys import MANUAL
from underfoot.inspections.reviewing import known_depths, reviews
from underfoot.inspections.shapes import locked
from underfoot.inspections.storage.receiving import Upload, on_disk

Found = FieldCheck.Found

DEEPEST_M = 30.0
PHOTO_SIDE_PX = 2400
RESENT_WITHIN = timedelta(minutes=10)  # Later, the same words are a new visit, unless they have the same key.
_SAID = ("user", "found", "depth_m", "carries_soil", "note", "photo_sha256")
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class HitRate:
    label: str
    checked: int
    hits: int
    rate: float
    low: float  # Wilson's 95% interval
    high: float


def record_check(
    defect: Defect,
    user: User,
    found: str,
    *,
    depth_m: float | None = None,
    carries_soil: bool | None = None,
    note: str = "",
    photo: Upload | None = None,
    key: str = "",
    is_sure: bool = False,
) -> FieldCheck:
    """Record a field check. It overrides a verdict from a desk, so it never conflicts with one.

    A check that is sent again is stored once. `is_sure` insists on a depth that was doubted.
    """
    if found not in Found.values:
        raise InputError("What was found is one of {}.", ", ".join(Found.values))
    is_hit = found == Found.AS_REPORTED
    if depth_m is not None and (found == Found.NOTHING or not 0 < depth_m <= DEEPEST_M):
        raise InputError("A true depth is of something that was found, and is above 0 and at most {:g} m.", DEEPEST_M)
    if carries_soil is not None and not (is_hit and is_on_photos(defect.label)):
        raise InputError("Whether the water carries soil is asked only of something on a photo that was found.")
    jpeg = _jpeg(photo) if photo else b""
    with locked(defect.asset_id) as asset:
        defect.refresh_from_db()
        defect = defect.merged_into or defect
        finding = defect.best_finding
        check = FieldCheck(finding=finding, user=user, label=defect.label, found=found, note=note)
        check.depth_m, check.reported_depth_m, check.carries_soil = depth_m, defect.depth_m, carries_soil
        check.photo_sha256 = hashlib.sha256(jpeg).hexdigest() if jpeg else ""
        check.key, check.repair_holds = key, not is_hit and defect.repaired_on is not None
        if first := _sent_before(check, defect):
            return first
        check.save()
        values = {"state": State.CONFIRMED if is_hit else State.REJECTED}
        if check.repair_holds:
            values = {"state": State.REPAIRED, "repaired_on": defect.repaired_on}
        elif found == Found.NOTHING or depth_m:
            known_depths.remove_for_defect(defect)
            if depth_m and finding.line:
                known_depths.enter(finding, depth_m, is_sure=is_sure)
        facts = {"kind": Review.Kind.CHECK, "verdict": values["state"], "note": note}
        reviews.append(defect, user, list(defect.findings.all()), lambda _: values, **facts)
        reviews.take_effect(asset, [defect])
        if check.photo_name:
            storage.store(check.photo_name, jpeg)
    return check


def _sent_before(check: FieldCheck, defect: Defect) -> FieldCheck | None:
    """The same check, if it was sent under the same key; or just now, with no review since."""
    alike = defect.checks().filter(**{name: getattr(check, name) for name in _SAID})
    resent = Q(key=check.key) if check.key else Q(pk__in=[])
    if Review.objects.filter(pk=defect.version, kind=Review.Kind.CHECK).exists():
        resent |= Q(pk__in=defect.checks().order_by("-pk")[:1], created_at__gte=timezone.now() - RESENT_WITHIN)
    return alike.filter(resent).last()


def hit_rates(checks: QuerySet) -> list[HitRate]:
    """Hit rates by class, of reported defects and not possible ones. A defect counts once, by its last check.

    That a repair holds says nothing of the report.
    """
    reported = Observation.objects.filter(defect=OuterRef("finding__defect"), is_unsupported=False)
    detected = (
        checks.filter(Exists(reported), repair_holds=False).exclude(finding__model__detector=MANUAL).order_by("pk")
    )
    last = {
        defect: (label, found) for defect, label, found in detected.values_list("finding__defect", "label", "found")
    }
    checked = Counter(label for label, _ in last.values())
    hits = Counter(label for label, found in last.values() if found == Found.AS_REPORTED)
    return [_rate(label, hits[label], count) for label, count in sorted(checked.items())]


def _rate(label: str, hits: int, count: int) -> HitRate:
    middle = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z * (hits * (count - hits) / count + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    return HitRate(
        label, count, hits, *(round(abs(share), 3) for share in (hits / count, middle - half, middle + half))
    )


def _jpeg(upload: Upload) -> bytes:
    """Upright, of a size that a report can carry, and without the phone's tags."""
    jpeg = BytesIO()
    try:
        with on_disk(upload) as path, Image.open(path, formats=["JPEG", "PNG", "WEBP"]) as image:
            image.thumbnail((PHOTO_SIDE_PX, PHOTO_SIDE_PX))
            ImageOps.exif_transpose(image).convert("RGB").save(jpeg, "JPEG", quality=88)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            "{}: it is not a JPEG, PNG or WebP photo, or it is damaged or too large.", upload.name
        ) from error
    return jpeg.getvalue()
