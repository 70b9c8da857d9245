"""The radargram viewer and the photo viewer."""

from typing import Any

from django.contrib.gis.db.models.functions import Area, Intersection
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from underfoot.analyses.labels import BODIES, INVENTORY
from underfoot.analyses.registry import SEARCHES
from underfoot.errors import InputError
from underfoot.frontend.forms.action import is_id
from underfoot.frontend.views.page import about, roles_in, show
from underfoot.inspections.accounts.own_classes import photo_labels
from underfoot.inspections.api.radargrams import MarkSerializer
from underfoot.inspections.browsing import evidence, radargrams
from underfoot.inspections.formatting import wording
from underfoot.inspections.learning import stretches
from underfoot.inspections.models import Photo, RadarLine, Role, Status
from underfoot.inspections.placing import reaches
from underfoot.inspections.presentation.slices import PALETTES
from underfoot.pipeline.lines.reach import is_all_of

STACKED, MOST_STACKED = 4, 16
OVERLAPPING = 12
THERMAL_PALETTES = {"heat": PALETTES["heat"], "white_hot": ("#000000", "#ffffff")}  # from cold to warm


def _marks(findings: QuerySet) -> Any:
    return MarkSerializer(findings.exclude(defect=None).select_related("defect"), many=True).data


def _assessing(source: RadarLine | Photo) -> list[str]:
    """The detectors that ran on a line or photo, less those that refused the whole line."""
    keys = stretches.detectors_of(source)
    if isinstance(source, Photo):
        return keys
    return [key for key in keys if not is_all_of(reaches.gaps_of(source, key), source.traces)]


def _editing(request: HttpRequest, source: RadarLine | Photo) -> dict[str, Any]:
    """The classes that were looked for in it come first. With none, the reviewer must choose one."""
    sought = [label for key in _assessing(source) for label in SEARCHES[key].label_keys]
    possible = photo_labels(source.survey.asset_id) if isinstance(source, Photo) else (*BODIES, *INVENTORY)
    labels = sorted(possible, key=lambda label: label not in sought)
    return {
        "can_edit": roles_in(request, source)[Role.INSPECTOR] and source.survey.status == Status.DONE,
        "labels": [(label, wording.label(label)) for label in labels],
        "has_usual_label": bool(sought),
        "detectors": [(key, SEARCHES[key].title) for key in stretches.detectors_of(source)],
        "is_lot": "lot" in request.GET,
    }


def _ids(request: HttpRequest, name: str) -> list[int]:
    return [int(text) for text in request.GET.getlist(name) if is_id(text)]


@about(RadarLine)
def radargram(request: HttpRequest, line: RadarLine) -> HttpResponse:
    channels = radargrams.channels_of(line)
    start = max(min(channels.index(line) - 1, len(channels) - STACKED), 0)
    shown = [one for one in channels if one.pk in _ids(request, "channel")] or channels[start : start + STACKED]
    asked = _marks(line.survey.findings.filter(line__in=channels, pk__in=_ids(request, "finding")))
    drawn = {
        "line": line.pk,
        "channels": [one.pk for one in shown[:MOST_STACKED]],
        "finding": next(iter(asked), None),
        "detectors": {key: str(detector.title).lower() for key, detector in SEARCHES.items()},
    }
    about_it = {"asset": line.survey.asset, "line": line, "channels": channels, "shown": shown[:MOST_STACKED]}
    return show(request, "review/radargram", line, drawn=drawn, **about_it, **_editing(request, line))


def _has_sensor_values(photo: Photo) -> bool:
    try:
        return evidence.thermal_values(photo) is not None
    except InputError:  # The viewer itself says that the photo could not be loaded.
        return False


@about(Photo)
def photo(request: HttpRequest, photo: Photo) -> HttpResponse:
    flight = photo.survey.photos.only("name", "kind")
    overlapping = flight.none()
    if photo.footprint:
        overlapping = (
            flight.filter(footprint__intersects=photo.footprint)
            .exclude(pk=photo.pk)
            .annotate(shared=Area(Intersection("footprint", photo.footprint)))
            .annotate(found=Count("findings", filter=Q(findings__defect__isnull=False)))
            .order_by("-shared")
            .values("pk", "name", "kind", "found")
        )
    return show(
        request,
        "review/photo",
        photo,
        asset=photo.survey.asset,
        photo=photo,
        drawn={
            "photo": photo.pk,
            "size": [photo.width, photo.height],
            "searched": photo.searched if photo.not_assessed or photo.is_shared else None,
            "palettes": THERMAL_PALETTES,
        },
        has_sensor_values=_has_sensor_values(photo),
        earlier=flight.filter(pk__lt=photo.pk).last(),
        later=flight.filter(pk__gt=photo.pk).first(),
        overlapping=overlapping[:OVERLAPPING],
        **_editing(request, photo),
    )
