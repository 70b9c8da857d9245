"""How deep the radar saw, in words, for one line and for a part of an asset."""

from collections.abc import Sequence

import shapely
from django.db.models import Max
from django.utils.translation import gettext, ngettext, pgettext_lazy

from underfoot.inspections import bulk
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Finding, RadarLine, State, Status
from underfoot.inspections.presentation import rows, tables
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.presentation.tables import Column
from underfoot.messages import phrase
from underfoot.pipeline.lines.reach import LIMITS, is_below

NOT_MEASURED = phrase("not measured")


def level(line: RadarLine) -> str:
    if line.reach is None:
        return str(NOT_MEASURED)
    if line.reach["depth_m"] is None:
        return gettext("sample {sample:,.0f}").format(sample=line.reach["sample"])
    return wording.depth(line.reach["depth_m"])


def limit(line: RadarLine) -> str:
    return LIMITS[line.reach["limited_by"]] if line.reach else ""


def velocity(line: RadarLine) -> str:
    if not line.reach or line.reach["depth_m"] is None:
        return ""
    return f"{wording.speed(line.reach['velocity_m_per_ns'])}, {wording.term(line.reach['velocity_source'])}"


def lines_in(asset: Asset, part: ReportScope = WHOLE) -> list[RadarLine]:
    """The lines that have been searched; for a part of an asset, those that run through it."""
    searched = rows.lines(asset).filter(survey__status=Status.DONE).select_related("survey")
    own = ("name", "channel", "reach", "survey__name")
    if part.area is None:
        return list(searched.only(*own))
    return [line for line in searched.only(*own, "assessed_paths") if _crosses(line, part.area)]


def _crosses(line: RadarLine, area: shapely.Polygon) -> bool:
    paths = (path for some in line.assessed_paths.values() for path in some)
    return any(area.intersection(shapely.LineString(path)).length for path in paths)


def summary(lines: Sequence[RadarLine]) -> str:
    """Blank if there is no line."""
    known = [line.reach for line in lines if line.reach and line.reach["depth_m"] is not None]
    if not known:
        return (
            gettext("How deep the radar saw was not measured. Nothing below its reach was assessed.") if lines else ""
        )
    depths_m = [reach["depth_m"] for reach in known]
    least, most = wording.depth(min(depths_m)), wording.depth(max(depths_m))
    depths = (
        least
        if least == most
        else gettext("{least} on its shallowest line and {most} on its deepest").format(least=least, most=most)
    )
    if any(reach["velocity_source"] == "assumed" for reach in known):
        said = gettext(
            "The radar saw down to about {depths}, at an assumed velocity. Nothing below that was assessed."
        ).format(depths=depths)
    else:
        said = gettext("The radar saw down to about {depths}. Nothing below that was assessed.").format(depths=depths)
    if _has_possible_below(lines):
        said += " " + gettext("Some possible findings lie below their line's reach. They are not ruled out.")
    if unknown := len(lines) - len(known):
        said += " " + ngettext(
            "On {count:,} line, how deep it saw was not measured.",
            "On {count:,} lines, how deep it saw was not measured.",
            unknown,
        ).format(count=unknown)
    return said


def _has_possible_below(lines: Sequence[RadarLine]) -> bool:
    reaches = {line.pk: line.reach["sample"] for line in lines if line.reach}
    waiting = Finding.objects.filter(line__in=bulk.ids(reaches), is_weak=True, is_unsupported=True)
    waiting = waiting.filter(defect__is_possible=True, defect__state=State.UNREVIEWED).order_by()
    return any(is_below(latest, reaches[pk]) for pk, latest in waiting.values_list("line").annotate(Max("echo_sample")))


COLUMNS = (
    Column(phrase("Line"), "text", lambda line: tables.lines(str(line), line.survey.name)),
    Column(phrase("Assessed down to"), "number", level),
    Column(pgettext_lazy("of reach", "Limit"), "prose", lambda line: wording.sentence(limit(line))),
    Column(phrase("Velocity"), "whole", velocity),
)
