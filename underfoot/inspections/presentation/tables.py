"""The columns of each table, shared by the pages and the PDF."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from django.utils import timezone
from django.utils.translation import gettext, ngettext

from underfoot.geo.alignment import Alignment
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Change, Defect, Span, State
from underfoot.inspections.presentation.features import STYLES
from underfoot.inspections.rating.work_lengths import WorkLength
from underfoot.inspections.shapes import alignment_of
from underfoot.messages import Message, phrase, reworded


@dataclass(frozen=True)
class Column:
    """A cell's second line, if it has one, is an aside. A cell of a `rating` column holds a rating's key."""

    heading: str
    kind: Literal["text", "whole", "number", "prose", "rating", "blank"]
    cell: Callable[[Any], str | None]
    sorts_by: str = ""  # the order of the findings that a click on its heading asks for


@dataclass(frozen=True)
class Table:
    columns: list[dict[str, str]]  # heading, kind and sorts_by
    rows: list[list[str]]


def tabulate(columns: Sequence[Column], records: Iterable[Any]) -> Table:
    """A column in which no row has anything to say is left out."""
    cells = [
        [str(cell) if isinstance(cell := column.cell(record), Message) else cell or "" for column in columns]
        for record in records
    ]
    kept = [index for index in range(len(columns)) if any(row[index] for row in cells)]
    headings = [
        {"heading": str(one.heading), "kind": one.kind, "sorts_by": one.sorts_by}
        for one in (columns[at] for at in kept)
    ]
    return Table(headings, [[row[index] for index in kept] for row in cells])


def lines(*parts: str) -> str:
    return "\n".join(str(part) for part in parts if part)


def _size(defect: Defect) -> str:
    length = wording.metres(defect.length_m) if defect.length_m else ""
    return lines(length, gettext("{width} wide").format(width=wording.metres(defect.width_m)) if defect.width_m else "")


def where(defect: Defect) -> str:
    asides = filter(None, [wording.uncertainty(defect), wording.offset(defect.offset_m), wording.side(defect)])
    return lines(wording.place(defect), ", ".join(asides))


def _course(record: Any, alignment: Alignment | None) -> str:
    """From one end of a linked line or a span to the other. On a centre-line, x is along it and y to its left."""
    ends = record.plan[0], record.plan[-1]
    if alignment is None or record.geometry is None:
        return wording.from_to(*(wording.on_grid(*end) for end in ends))
    labels = (alignment.format(alignment.chainage_at(end[0])) for end in ends)
    return wording.from_to(
        *(f"{label} {wording.offset(-end[1])}".strip() for label, end in zip(labels, ends, strict=True))
    )


def _direction(family: dict[str, Any]) -> str:
    """A bearing is clockwise from y, which on a centre-line is straight across it."""
    names = (
        {0: gettext("Across"), 90: gettext("Along")}
        if family["on_centreline"]
        else {0: gettext("Along y"), 90: gettext("Along x")}
    )
    bearing_deg = round(family["bearing_deg"]) % 180
    square = names.get(round(bearing_deg / 5) * 5 % 180)
    return square or (
        gettext("{angle}° from straight across").format(angle=bearing_deg)
        if family["on_centreline"]
        else gettext("{angle}° from y").format(angle=bearing_deg)
    )


def _spread(values: dict[str, float] | None) -> str:
    if not values:
        return ""
    least, median, greatest, deviation = (
        wording.depth(values[f"{key}_m"], values["median_m"]) for key in ("least", "median", "greatest", "deviation")
    )
    return lines(
        median,
        gettext("{least} to {greatest}, SD {deviation}").format(
            least=least.split()[0], greatest=greatest, deviation=deviation
        ),
    )


def _depth(defect: Defect) -> str:
    return "" if defect.best_finding.photo_id else lines(wording.depth(defect.depth_m), wording.depth_range(defect))


def _state(defect: Defect) -> str:
    return lines(defect.get_state_display(), "" if defect.change == Change.NEW else defect.get_change_display())


def _due(rated: Any) -> str:
    if rated.due_on is None:
        return ""
    today = timezone.localdate()
    return lines(
        str(rated.due_on),
        gettext("overdue") if rated.due_on < today else gettext("at once") if rated.due_on == today else "",
    )


def _references(defects: Sequence[Defect]) -> str:
    named = ", ".join(defect.reference for defect in defects[:2])
    return gettext("{named} and {count:,} more").format(named=named, count=len(defects) - 2) if defects[2:] else named


def _kinds(defects: Sequence[Defect]) -> str:
    counts = Counter(str(wording.label(defect.label)) for defect in defects).most_common()
    return "; ".join(label + (f" ({count:,})" if count > 1 else "") for label, count in counts)


def what_work(work: WorkLength) -> str:
    if not (count := len(work.segments)):
        return lines(_kinds(work.defects), _references(work.defects))
    if work.length_m is None:
        return gettext("As measured over the cell")
    said = ngettext("As measured along {count:,} segment", "As measured along {count:,} segments", count)
    return said.format(count=count)


def assigned(record: Defect | Span | WorkLength) -> str:
    """Who has the work, and under it the order number."""
    if isinstance(record, WorkLength):
        return lines(", ".join(record.assignees), ", ".join(record.order_numbers))
    return lines(record.assignee or "", record.order_number)


def _in_brackets(*parts: str) -> str:
    return f"({', '.join(parts)})" if parts else ""


def _count(count: int) -> str:
    return f"{count:,}" if count else ""


SEGMENTS = (
    Column(phrase("Name"), "text", lambda segment: wording.stretch(segment.name)),
    Column(phrase("Rating"), "rating", lambda segment: segment.category),
    Column(
        phrase("Rule that fired, and action"), "prose", lambda segment: lines(segment.rule, reworded(segment.action))
    ),
    Column(phrase("Due"), "whole", _due),
    Column(phrase("Defects"), "number", lambda segment: _count(segment.defect_count)),
    Column(phrase("Possible"), "number", lambda segment: _count(segment.possible_count)),
    Column(phrase("Spans"), "number", lambda segment: _count(segment.span_count)),
    Column(phrase("Inventory"), "number", lambda segment: _count(segment.inventory_count)),
    Column(phrase("Affected"), "number", lambda segment: wording.metres(segment.affected_m)),
    Column(phrase("Coverage"), "number", lambda segment: wording.share(segment.coverage)),
)
FINDINGS = (
    Column(phrase("Reference"), "whole", lambda defect: defect.reference, "reference"),
    Column(
        phrase("Kind"),
        "text",
        lambda d: lines(
            wording.label(d.label), gettext("On {structure}").format(structure=d.structure) if d.structure else ""
        ),
        "label",
    ),
    Column(phrase("Where"), "prose", where, "place"),
    Column(phrase("Size"), "number", _size, "-length"),
    Column(phrase("Depth to top"), "number", _depth, "depth"),
    Column(
        phrase("Velocity"),
        "whole",
        lambda d: d.velocity_source and f"{wording.speed(d.velocity_m_per_ns)}\n{wording.term(d.velocity_source)}",
    ),
    Column(phrase("Seen in"), "whole", lambda defect: wording.views(defect) if defect.best_finding.photo_id else ""),
    Column(phrase("Score"), "number", lambda defect: f"{defect.score:.2f}", "-score"),
    Column(phrase("Rating"), "rating", wording.category, "worst"),
    Column(phrase("Review"), "whole", _state, "state"),
)
DATED_COVERAGE = Column(phrase("Coverage"), "number", lambda one: lines(wording.share(one.coverage), one.last_seen))
LAST_REVIEW = Column(phrase("Last review"), "prose", lambda defect: wording.review(defect.history().last()))
WORK_LENGTHS = (
    Column(phrase("Priority"), "number", lambda work: f"{work.priority:,}"),
    Column(phrase("Where"), "text", lambda work: work.name),
    Column(phrase("What"), "prose", what_work),
    Column(phrase("Rating"), "rating", lambda work: work.rating),
    Column(
        phrase("Rule that fired, and action"),
        "prose",
        lambda work: lines(work.rule, reworded(work.action), _in_brackets(*work.assignees, *work.order_numbers)),
    ),
    Column(phrase("Due"), "whole", _due),
    Column(phrase("Length"), "number", lambda work: wording.metres(work.length_m) if work.length_m else ""),
    Column(phrase("Affected"), "number", lambda work: wording.metres(work.affected_m) if work.affected_m else ""),
)
HIT_RATES = (
    Column(phrase("Reported as"), "prose", lambda rate: wording.label(rate.label)),
    Column(phrase("Checked on site"), "number", lambda rate: f"{rate.checked:,}"),
    Column(phrase("Found as reported"), "number", lambda rate: f"{rate.hits:,}"),
    Column(phrase("Hit rate"), "number", lambda rate: f"{rate.rate:.0%}"),
    Column(phrase("95% interval"), "number", lambda rate: wording.from_to(f"{rate.low:.0%}", f"{rate.high:.0%}")),
)
GAPS = (
    Column(phrase("What"), "whole", lambda gap: gap.kind),
    Column(phrase("Where"), "text", lambda gap: gap.where),
    Column(phrase("Why"), "prose", lambda gap: gap.reason),
)
STATISTICS = (
    Column(phrase("Kind"), "prose", lambda family: f"{wording.label(family['label'])}\n{family['survey']}"),
    Column(phrase("Direction"), "whole", _direction),
    Column(phrase("Count"), "number", lambda family: f"{family['runs']:,}"),
    Column(phrase("Length in all"), "number", lambda family: wording.metres(family["length_m"])),
    Column(phrase("Median spacing"), "number", lambda family: _spread(family["spacing"])),
    Column(phrase("Median cover"), "number", lambda family: _spread(family["cover"])),
)


def spans(asset: Asset) -> tuple[Column, ...]:
    return (
        Column(gettext("Span"), "whole", lambda span: str(STYLES[f"span {span.kind}"].title)),
        *_course_columns(asset),
        Column(
            gettext("Minimum depth"), "number", lambda span: "" if span.depth_m is None else wording.depth(span.depth_m)
        ),
        Column(gettext("Rating"), "rating", lambda span: span.rating),
        Column(
            gettext("Review"), "whole", lambda span: "" if span.state == State.UNREVIEWED else span.get_state_display()
        ),
        Column(gettext("Action"), "prose", wording.action),
        Column(gettext("Assignee"), "text", assigned),
    )


def linked_lines(asset: Asset) -> tuple[Column, ...]:
    return (
        Column(gettext("Kind"), "whole", lambda linked: wording.label(linked.label)),
        *_course_columns(asset),
        Column(gettext("Picks"), "number", lambda linked: f"{len(linked.finding_ids):,}"),
        Column(gettext("Median depth"), "number", lambda linked: wording.depth(linked.depth_m)),
        Column(gettext("Minimum depth"), "number", lambda linked: wording.depth(linked.least_depth_m)),
    )


def course(asset: Asset) -> Callable[[Any], str]:
    return partial(_course, alignment=alignment_of(asset) if asset.is_linear else None)


def _course_columns(asset: Asset) -> tuple[Column, Column]:
    length = Column(gettext("Length"), "number", lambda record: wording.metres(record.length_m))
    return Column(gettext("Where"), "prose", course(asset)), length
