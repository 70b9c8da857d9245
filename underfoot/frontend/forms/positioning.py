"""The fields that say where radar lines ran, at upload and afterwards."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.frontend.forms.action import Action, choice, crs, file, length, shown, text, text_box, tick
from underfoot.geo.notation import NOTATIONS
from underfoot.inspections.formatting.wording import chainage
from underfoot.inspections.models import Asset, RadarLine, Role

_KINDS = {
    "gps": _("The radar's own GPS"),
    "track": _("A track file"),
    "chainage": _("A start chainage"),
    "tie_points": _("Tie points"),
    "grid_layout": _("Parallel lines of a grid"),
    "grid": _("One line of a grid"),
    "none": _("No position"),
}
_TRACKED, _CHAINAGE, _GRID, _LAYOUT = "kind=gps track", "kind=chainage", "kind=grid grid_layout", "kind=grid_layout"
_ANTENNA = ("antenna_forward_m", "antenna_right_m", "accuracy_m")
_CROSS = ("turn_after", "cross_spacing_m", "cross_length_m")
_SPEC_FIELDS = {
    "gps": _ANTENNA,
    "track": (*_ANTENNA, "first_trace_at", "reverse"),
    "chainage": ("start", "decreasing", "offset_m", "end", "occurrence"),
    "grid": ("x_m", "y_m", "heading", "length_m"),
    "grid_layout": ("x_m", "y_m", "along", "spacing_m", "length_m", "zigzag", *_CROSS),
}


class Positioning(Action):
    role = Role.INSPECTOR

    kind = shown(choice(_("Position from"), _KINDS, widget=forms.RadioSelect, initial="gps"), wide=True)
    file = file(
        _("Track or table"),
        _("CSV, Excel, GPX, NMEA or RTKLIB. A column of file names lets one table serve several lines."),
        "kind=track tie_points",
    )
    typed = text_box(
        _("Or type the tie points"),
        "trace, chainage\n0, K12+000\n1980, K12+100",
        _("A trace, distance or mark; and a chainage, lat and lon, or x and y."),
        "kind=tie_points",
    )
    crs = crs("kind=track tie_points")
    antenna_forward_m = length(_("Radar ahead of the GPS"), _("Negative if it is behind."), _TRACKED)
    antenna_right_m = length(_("Radar right of the GPS"), _("Negative if it is to the left."), _TRACKED)
    accuracy_m = length(_("GPS accuracy"), _("If you know better than the fixes do."), _TRACKED, min_value=0.001)
    first_trace_at = shown(
        forms.DateTimeField(
            label=_("Time of the first trace"),
            help_text=_("On the track's clock, if the radar's differs. In UTC for a track in GPS time."),
            required=False,
            widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}),
        ),
        "kind=track",
    )
    reverse = tick(_("The track was drawn from the last trace to the first"), "kind=track")
    start = text(_("Start chainage"), _("Of the first trace."), _CHAINAGE, required=True)
    direction = choice(
        _("Direction"), {"": _("Increasing chainage"), "down": _("Decreasing chainage")}, "", _CHAINAGE, required=False
    )
    offset_m = length(_("Offset"), _("Right of the centre-line; negative for left."), _CHAINAGE)
    end = text(_("End chainage"), _("Only to stretch the line to fit, or with no wheel."), _CHAINAGE)
    occurrence = shown(
        forms.IntegerField(
            label=_("Occurrence"),
            min_value=1,
            required=False,
            help_text=_("If the start's label repeats: 1 for the first."),
        ),
        _CHAINAGE,
    )
    x_m = length(_("Start at x"), when=_GRID, required=True, initial=0)
    y_m = length(_("Start at y"), when=_GRID, required=True, initial=0)
    heading = choice(_("Heading"), {key: key for key in ("+x", "-x", "+y", "-y")}, when="kind=grid")
    along = choice(
        _("Lines run along"), {"x": "x", "y": "y"}, _("Files are taken in the order of their names."), _LAYOUT
    )
    spacing_m = length(_("Between lines"), _("Negative to step down the other axis."), _LAYOUT, required=True)
    length_m = length(_("Length of a line"), _("Needed for zig-zag, or with no wheel."), _GRID, min_value=0.001)
    zigzag = tick(_("Zig-zag: every second line starts from the far side"), _LAYOUT)
    turn_after = shown(
        forms.IntegerField(
            label=_("Lines before the cross lines"),
            help_text=_("For a grid in two directions. The rest run across these, from the same corner."),
            min_value=1,
            required=False,
        ),
        _LAYOUT,
    )
    cross_spacing_m = length(_("Between cross lines"), _("Only if it differs."), _LAYOUT, min_value=0.001)
    cross_length_m = length(
        _("Length of a cross line"), _("Left empty, from the first line to the last."), _LAYOUT, min_value=0.001
    )

    def offer(self, asset: Asset, without: tuple[str, ...] = ()) -> None:
        without += () if asset.is_linear else ("chainage",)
        self.fields["kind"].choices = [(key, title) for key, title in _KINDS.items() if key not in without]
        self.fields["start"].help_text = gettext("Of the first trace, in {notation}.").format(
            notation=NOTATIONS[asset.notation]
        )
        if not asset.chainage.get("equations") and not asset.warnings:  # No label repeats.
            del self.fields["occurrence"]

    def show(self, asset: Asset, line: RadarLine) -> None:
        """Start from the line's present positioning."""
        spec = line.positioning
        written = {key: chainage(asset, spec.get(f"{key}_m")) for key in ("start", "end")}
        self.initial |= spec | written | {"direction": "down" if spec.get("decreasing") else ""}

    def spec(self) -> dict[str, Any]:
        values = self.cleaned_data
        values["decreasing"] = bool(values.get("direction"))
        if at := values.get("first_trace_at"):
            values["first_trace_at"] = f"{at:%Y-%m-%dT%H:%M:%S.%f}"  # An instrument's clock has no time zone.
        return {"kind": values["kind"], **self.given(*_SPEC_FIELDS.get(values["kind"], ()))}
