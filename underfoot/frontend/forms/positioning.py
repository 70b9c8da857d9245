"""The fields that say where radar lines ran, at upload and afterwards."""

from typing import Any

from django import forms

from underfoot.frontend.forms.action import Action, choice, crs, file, length, shown, text, text_box, tick
from underfoot.geo.notation import NOTATIONS
from underfoot.inspections.formatting.wording import chainage
from underfoot.inspections.models import Asset, RadarLine, Role

_KINDS = {
    "gps": "The radar's own GPS",
    "track": "A track file",
    "chainage": "A start chainage",
    "tie_points": "Tie points",
    "grid_layout": "Parallel lines of a grid",
    "grid": "One line of a grid",
    "none": "No position",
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

    kind = shown(choice("Position from", _KINDS, widget=forms.RadioSelect, initial="gps"), wide=True)
    file = file(
        "Track or table",
        "CSV, Excel, GPX, NMEA or RTKLIB. A column of file names lets one table serve several lines.",
        "kind=track tie_points",
    )
    typed = text_box(
        "Or type the tie points",
        "trace, chainage\n0, K12+000\n1980, K12+100",
        "A trace, distance or mark; and a chainage, lat and lon, or x and y.",
        "kind=tie_points",
    )
    crs = crs("kind=track tie_points")
    antenna_forward_m = length("Radar ahead of the GPS", "Negative if it is behind.", _TRACKED)
    antenna_right_m = length("Radar right of the GPS", "Negative if it is to the left.", _TRACKED)
    accuracy_m = length("GPS accuracy", "If you know better than the fixes do.", _TRACKED, min_value=0.001)
    first_trace_at = shown(
        forms.DateTimeField(
            label="Time of the first trace",
            help_text="On the track's clock, if the radar's differs. In UTC for a track in GPS time.",
            required=False,
            widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}),
        ),
        "kind=track",
    )
    reverse = tick("The track was drawn from the last trace to the first", "kind=track")
    start = text("Start chainage", "Of the first trace.", _CHAINAGE, required=True)
    direction = choice(
        "Direction", {"": "Increasing chainage", "down": "Decreasing chainage"}, "", _CHAINAGE, required=False
    )
    offset_m = length("Offset", "Right of the centre-line; negative for left.", _CHAINAGE)
    end = text("End chainage", "Only to stretch the line to fit, or with no wheel.", _CHAINAGE)
    occurrence = shown(
        forms.IntegerField(min_value=1, required=False, help_text="If the start's label repeats: 1 for the first."),
        _CHAINAGE,
    )
    x_m = length("Start at x", when=_GRID, required=True, initial=0)
    y_m = length("Start at y", when=_GRID, required=True, initial=0)
    heading = choice("Heading", {key: key for key in ("+x", "-x", "+y", "-y")}, when="kind=grid")
    along = choice("Lines run along", {"x": "x", "y": "y"}, "Files are taken in the order of their names.", _LAYOUT)
    spacing_m = length("Between lines", "Negative to step down the other axis.", _LAYOUT, required=True)
    length_m = length("Length of a line", "Needed for zig-zag, or with no wheel.", _GRID, min_value=0.001)
    zigzag = tick("Zig-zag: every second line starts from the far side", _LAYOUT)
    turn_after = shown(
        forms.IntegerField(
            label="Lines before the cross lines",
            help_text="For a grid in two directions. The rest run across these, from the same corner.",
            min_value=1,
            required=False,
        ),
        _LAYOUT,
    )
    cross_spacing_m = length("Between cross lines", "Only if it differs.", _LAYOUT, min_value=0.001)
    cross_length_m = length(
        "Length of a cross line", "Left empty, from the first line to the last.", _LAYOUT, min_value=0.001
    )

    def offer(self, asset: Asset, without: tuple[str, ...] = ()) -> None:
        without += () if asset.is_linear else ("chainage",)
        self.fields["kind"].choices = [(key, title) for key, title in _KINDS.items() if key not in without]
        self.fields["start"].help_text = f"Of the first trace, in {NOTATIONS[asset.notation]}."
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
