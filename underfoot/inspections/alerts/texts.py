"""Puts events into words, in the language that is active at delivery. A text is a subject and a plain body."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from underfoot.inspections.browsing.worklist import OwnPlace
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Project, Report
from underfoot.inspections.models.alerts import Event
from underfoot.inspections.presentation import rows

Kind = Event.Kind
Text = tuple[str, str]

LISTED = 20  # defects, and segments, under one headline


def address(page: str, *arguments: Any, **query: Any) -> str:
    """Empty if the server has not been told its public address."""
    return settings.PUBLIC_URL and settings.PUBLIC_URL + reverse(page, args=arguments, query=query)


def link(event: Event) -> str:
    if "survey" in event.values:
        return address("survey", event.values["survey"])
    pages = {Kind.REPORT_READY: "reports", Kind.WORK_OVERDUE: "work", Kind.WORK_ASSIGNED: "work"}
    return address(pages.get(event.kind, "asset"), event.asset_id)


def test(project: Project) -> Text:
    return gettext("A test from Underfoot"), gettext("Alerts of {project} will come here.").format(project=project)


def alert(events: Sequence[Event], listed: int = LISTED) -> Text:
    """Of one asset. The subject is its most pressing news."""
    first = _by_headline(events)[0]
    subject = gettext("{asset}: {news}").format(asset=_name(first[0].asset), news=_headline(first))
    return subject, "\n\n".join(_paragraphs(events, listed))


def digest(day: date, events: Sequence[Event], own_work: dict[str, Any], own_places: Sequence[OwnPlace]) -> Text:
    """`own_work` is as `events.of_defects` gives it."""
    paragraphs = list(_paragraphs(events, LISTED))
    if count := own_work["defect_count"]:
        said = ngettext("Your work: {count} open defect.", "Your work: {count} open defects.", count)
        lines = [said.format(count=count), *_listing(map(_defect, own_work["defects"]), count, LISTED)]
        paragraphs.append("\n".join([*lines, address("nearby")]))
    if count := len(own_places):
        said = ngettext("Your work: {count} span or length.", "Your work: {count} spans or lengths.", count)
        lines = [said.format(count=count), *_listing(map(_place, own_places), count, LISTED)]
        paragraphs.append("\n".join([*lines, address("nearby")]))
    return gettext("Underfoot digest for {day}").format(day=day), "\n\n".join(paragraphs)


def _by_headline(events: Sequence[Event]) -> list[list[Event]]:
    """Events of one asset that are told under one headline, the most pressing first."""

    def topic(event: Event) -> tuple[int, int]:
        return Kind.values.index(event.kind), 0 if "defects" in event.values else event.pk

    return [list(some) for _, some in groupby(sorted(events, key=topic), topic)]


def _name(asset: Asset) -> str:
    return wording.marked_if_simulated(asset.name, rows.is_simulated(asset))


def _paragraphs(events: Sequence[Event], listed: int) -> Iterator[str]:
    by_asset = [list(some) for _, some in groupby(sorted(events, key=lambda x: x.asset_id), lambda x: x.asset_id)]
    for some in sorted(by_asset, key=lambda some: min(Kind.values.index(event.kind) for event in some)):
        asset = some[0].asset
        yield gettext("{asset}, in {project}").format(asset=_name(asset), project=asset.project)
        for group in _by_headline(some):
            with wording.in_units(asset.project):
                lines = [_headline(group), *_details(group, listed), link(group[0])]
            yield "\n".join(filter(None, lines))


def _total(group: Sequence[Event], *names: str) -> int:
    return sum(event.values.get(name, 0) for event in group for name in names)


def _headline(group: Sequence[Event]) -> str:
    count, values = _total(group, "defect_count", "segment_count", "span_count"), group[0].values
    match group[0].kind:
        case Kind.URGENT_SUSPECT:
            said = ngettext("{count} urgent suspect to check", "{count} urgent suspects to check", count)
        case Kind.RATING_WORSE:
            said = ngettext("{count} rating got worse", "{count} ratings got worse", count)
        case Kind.WORK_OVERDUE:
            said = ngettext("{count} place is newly overdue", "{count} places are newly overdue", count)
        case Kind.WORK_ASSIGNED:
            said = ngettext("{count} place was assigned", "{count} places were assigned", count)
        case Kind.SURVEY_FAILED:
            said = gettext("The survey “{name}” failed")
        case Kind.SURVEY_DONE if values["failure_count"]:
            said = gettext("The survey “{name}” finished, but part of it failed")
        case Kind.SURVEY_DONE:
            said = gettext("The survey “{name}” finished")
        case _:
            return gettext("A report is ready: {format}").format(format=Report.Format(values["format"]).label)
    return said.format(count=count, name=values.get("name"))


def _details(group: Sequence[Event], listed: int) -> Iterator[str]:
    kind, values = group[0].kind, group[0].values
    if kind == Kind.SURVEY_FAILED:
        yield str(values["error"])
    elif kind == Kind.SURVEY_DONE:
        yield from _survey(values)
    elif kind == Kind.URGENT_SUSPECT:
        yield gettext("Not reviewed when found. Each would be “act now” if it were confirmed, or if it carried soil.")
    if "defects" in values:
        defects = [one | {"assignee": x.values.get("assignee")} for x in group for one in x.values["defects"]]
        segments = [one for event in group for one in event.values.get("segments", ())]
        yield from _listing(map(_defect, _worst_first(defects)), _total(group, "defect_count"), listed)
        yield from _listing(map(_segment, _worst_first(segments)), _total(group, "segment_count"), listed)
    if spans := _total(group, "span_count"):
        yield gettext("Departures from the design: {count}.").format(count=spans)


def _survey(values: dict[str, Any]) -> Iterator[str]:
    yield gettext(
        "Open defects: {defect_count}. Possible findings: {possible_count}. Pipes, bars and conductors: "
        "{inventory_count}. Warnings: {warning_count}."
    ).format(**values)
    if values["failure_count"]:
        yield gettext("Searches or files that failed: {failure_count}. Their ground was not assessed.").format(**values)
    if not values["defect_count"]:
        yield gettext("No finding is no proof that the ground is clear. See what was not assessed.")


def _worst_first(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(items, key=lambda one: [*rows.NEEDING_WORK, ""].index(one["rating"]))


def _listing(lines: Iterator[str], count: int, listed: int) -> list[str]:
    shown = [f"- {line}" for _, line in zip(range(listed), lines, strict=False)]
    more = gettext("{count} more are not listed here.").format(count=count - len(shown))
    return [*shown, more] if count > len(shown) else shown


def _rating(item: dict[str, Any]) -> str:
    now = item["rating"] and wording.category_title(item["rating"])
    if before := item.get("rating_before"):
        return gettext("{rating} (was: {before})").format(rating=now, before=wording.category_title(before))
    return now


def _segment(item: dict[str, Any]) -> str:
    return f"{wording.stretch(item['name'])} · {_rating(item)}"


def _due(day: date) -> str:
    return (gettext("overdue since {day}") if day < timezone.localdate() else gettext("due {day}")).format(day=day)


def _place(place: OwnPlace) -> str:
    order = place.order_number and gettext("order {number}").format(number=place.order_number)
    name, rating = (
        wording.marked_if_simulated(place.asset.name, place.is_simulated),
        wording.category_title(place.rating),
    )
    return " · ".join(filter(None, [name, place.where, place.what, rating, _due(place.due_on), order]))


def _defect(item: dict[str, Any]) -> str:
    facts: list[Any] = [
        item["reference"],
        str(wording.label(item["label"])),
        item["chainage"] or (item["lon"] is not None and f"{item['lat']:.6f}, {item['lon']:.6f}"),
        _rating(item),
        item["due_on"] and _due(date.fromisoformat(item["due_on"])),
        item.get("assignee") and gettext("for {assignee}").format(assignee=item["assignee"]),
        item["order_number"] and gettext("order {number}").format(number=item["order_number"]),
        item["is_simulated"] and gettext("simulated"),
    ]
    return "\n  ".join(filter(None, [" · ".join(filter(None, facts)), address("finding", item["id"])]))
