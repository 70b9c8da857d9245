"""What the templates may call. The filters are the report's own wording."""

from datetime import date
from functools import cache
from html import escape
from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString
from django.utils.translation import get_language, gettext

from underfoot import units
from underfoot.analyses.labels import is_on_photos
from underfoot.inspections.browsing.other_views import photo_of_its_place
from underfoot.inspections.formatting import wording
from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.maps.styles import CHANGES
from underfoot.inspections.models import Asset, Observation, Photo, Status, Survey
from underfoot.inspections.presentation import palette, reach_text, rows, run_rows

register = template.Library()

for _name in (
    "action",
    "depth",
    "extent",
    "figure",
    "label",
    "metres",
    "offset",
    "place",
    "positioning",
    "share",
    "stretch",
    "term",
    "category",
    "unseen",
    "water",
):
    register.filter(_name, getattr(wording, _name))
register.filter(rows.is_simulated)
for _name in ("level", "limit", "velocity"):
    register.filter(f"reach_{_name}", getattr(reach_text, _name))


@register.simple_tag
def base_maps() -> SafeString:
    return json_script([one.for_leaflet() for one in settings.BASE_MAPS], "base-maps")


@register.simple_tag(takes_context=True)
def turn(context: Any, page: Any, by: int) -> str:
    query = context.request.GET.copy()
    query[page.name] = page.number + by
    return f"?{query.urlencode()}"


@register.simple_tag
def unit() -> str:
    return units.current().symbol


@register.filter
def in_unit(length_m: Any) -> float | None:
    """A template gives "" for a value that is not there yet."""
    return None if length_m in (None, "") else units.of(length_m)


@register.filter
def is_past(day: date | None) -> bool:
    return day is not None and day < timezone.localdate()


def _swatch(colour: str, title: str, *, is_unknown: bool) -> SafeString:
    """A colour and its name: the colour alone must never be needed."""
    return format_html(
        '<span class="rating"><svg width="12" height="12" aria-hidden="true"><rect x=".5" y=".5" width="11" '
        'height="11" rx="2" fill="{}" stroke="{}" stroke-dasharray="{}"/></svg>{}</span>',
        colour,
        palette.OUTLINE,
        "2" if is_unknown else "none",
        title,
    )


@register.filter
def rating(key: str) -> SafeString:
    return _rating(key, get_language())


@cache
def _rating(key: str, language: str) -> SafeString:
    """`language` keeps the entries of the cache apart."""
    return _swatch(palette.CATEGORIES[key], wording.category_title(key), is_unknown=key == "not_assessed")


@register.filter
def change(key: str) -> SafeString:
    style = CHANGES[f"change {key}"]
    return _swatch(style.colour, style.title, is_unknown=key == "not_resurveyed")


@register.filter
def measured(seen: Any) -> str:
    """An observation's size and depth."""
    depth = "" if seen.depth_m is None else gettext("{depth} deep").format(depth=wording.depth(seen.depth_m))
    if not seen.is_unsupported:
        score = gettext("score {score:.2f}")
    elif seen.depth_m is None:
        score = gettext("score {score:.2f}, only possible")
    else:
        score = gettext("score {score:.2f}, a weak echo")
    return wording.sentence(", ".join(filter(None, [wording.size(seen), depth, score.format(score=seen.score)])))


@register.filter
def photo_in(seen: Observation, survey: Survey) -> Photo | None:
    """The photo in which another survey shows the place of an observation."""
    return photo_of_its_place(seen.best_finding, survey) if is_on_photos(seen.label) else None


@register.filter
def lines(cell: str) -> list[str]:
    return cell.split("\n")


@register.filter
def row(cells: list[tuple[dict[str, str], str]], link: str) -> SafeString:
    """The cells of one row of a listing. Template loops are slow over thousands of cells."""
    parts = [f'<th scope="row" class="whole"><a href="{escape(link)}">{escape(cells[0][1])}</a></th>'] if link else []
    for column, cell in cells[len(parts) :]:
        if column["kind"] == "rating" and cell:
            parts.append(f"<td>{rating(cell)}</td>")
        else:
            first, *asides = lines(escape(cell))
            below = "".join(f'<div class="muted small">{aside}</div>' for aside in asides)
            parts.append(f'<td class="{column["kind"]}">{first}{below}</td>')
    return SafeString("\n".join(parts))


@register.inclusion_tag("frontend/parts/tabs.html", takes_context=True)
def asset_tabs(context: Any, asset: Asset) -> dict[str, Any]:
    has_links = rows.linked_lines(asset).exists() or rows.spans(asset).exists()
    tabs = [
        (gettext("Map"), "asset"),
        *([(gettext("Review"), "review")] if context["is"]["inspector"] else []),
        (gettext("Segments") if asset.is_linear else gettext("Cells"), "segments"),
        (gettext("Findings"), "findings finding"),
        *([(gettext("Utility plan"), "utility-plan utility-run")] if has_links or run_rows.expects_runs(asset) else []),
        *([(gettext("Linked lines"), "linked")] if has_links or not asset.is_linear else []),
        *([(gettext("Layers"), "layers")] if analysis_for(asset) else []),
        (gettext("Not assessed"), "gaps"),
        (gettext("Surveys"), "surveys upload draft survey line radargram photo"),
        *([(gettext("Compare"), "compare")] if asset.surveys.filter(status=Status.DONE).count() > 1 else []),
        (gettext("Field work"), "work field-check"),
        (gettext("Reports"), "reports"),
        (gettext("Rules"), "rules"),
        (gettext("Settings"), "settings geometry"),
    ]
    return _tabs(context, asset, tabs)


@register.inclusion_tag("frontend/parts/tabs.html", takes_context=True)
def project_tabs(context: Any, project: Any) -> dict[str, Any]:
    tabs = [
        (gettext("Assets"), "project new-asset"),
        (gettext("Summary"), "project-summary"),
        (gettext("Models"), "models candidate"),
        (gettext("Members and settings"), "members"),
        *(
            [(gettext("Alerts"), "project-alerts"), (gettext("Audit trail"), "project-audit")]
            if context["is"]["manager"]
            else []
        ),
    ]
    return _tabs(context, project, tabs)


def _tabs(context: Any, record: Any, tabs: list[tuple[str, str]]) -> dict[str, Any]:
    """Each tab has a title and the names of the pages under it, of which the first is its own."""
    here = context.request.resolver_match.url_name
    return {
        "tabs": [(title, reverse(names.split()[0], args=[record.pk]), here in names.split()) for title, names in tabs]
    }
