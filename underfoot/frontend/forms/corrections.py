"""Putting a survey's lines right: their position, their radar settings and their known depths."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms import previews
from underfoot.frontend.forms.action import Action, choice, length, number, shown
from underfoot.frontend.forms.confirmations import WithDepth
from underfoot.frontend.forms.positioning import Positioning
from underfoot.inspections.formatting.wording import SETUP_FIELDS
from underfoot.inspections.models import RadarLine, Role, Survey
from underfoot.inspections.reviewing import known_depths
from underfoot.inspections.surveying import corrections
from underfoot.units import is_length

_OF_PICTURES = {
    "length_m": (_("Length of the picture"), "m"),
    "time_window_ns": (_("Time window of the picture"), "ns"),
}


def setup_fields(titles: Mapping[str, tuple[str, str]] = SETUP_FIELDS) -> dict[str, forms.Field]:
    fields = {}
    for name, (title, unit) in titles.items():
        limits: Any = dict(zip(("min_value", "max_value"), corrections.RANGES[name], strict=True))
        per = unit.removeprefix("m")
        fields[name] = length(title, per=per, **limits) if is_length(name) else number(f"{title} ({unit})", **limits)
    return fields


class _OfLines(Action):
    """A form for one line, or for a range of a survey's lines."""

    role = Role.INSPECTOR

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return isinstance(subject, RadarLine) or subject.lines.exists()

    def offer_lines(self) -> None:
        if isinstance(self.subject, RadarLine):
            self.survey: Survey = self.subject.survey
            self.lines = [self.subject]
            return
        self.survey = self.subject
        needed = ("survey", "name", "channel", "entered", "positioning", "layout", "is_picture")
        self.lines = corrections.in_natural_order(list(self.survey.lines.only(*needed)))
        if len(self.lines) > 1:
            names = list(enumerate(map(str, self.lines)))
            ends = {
                "first": choice(gettext("From line"), names),
                "last": choice(gettext("To line"), names, initial=len(names) - 1),
            }
            self.fields = ends | self.fields

    def chosen(self) -> list[RadarLine]:
        first, last = sorted(int(self.cleaned_data.get(end, 0)) for end in ("first", "last"))
        return self.lines[first : last + 1]


class SetPosition(_OfLines, Positioning):
    key, title, button = "position", _("Position"), _("Set the position")
    intro = _("Findings move at once, and keep their reviews.")

    def prepare(self) -> None:
        self.offer_lines()
        several = len({line.name for line in self.lines}) > 1
        self.offer(self.survey.asset, without=("grid",) if several else ("grid_layout",))
        self.show(self.survey.asset, self.lines[0])
        if several and self.initial["kind"] == "grid":
            self.initial |= self._layout()
            said = [str(self.intro), gettext("Lines that follow no one pattern can be set a run at a time.")]
            if unread := self.survey.unread_lines:
                kept = gettext("In a grid, these could not be read, and keep their places: {names}.")
                said.append(kept.format(names=", ".join(unread[:10])))
            self.intro = " ".join(said)

    def _layout(self) -> dict[str, Any]:
        """The first by which any line lies, with the run of lines that it was given for."""
        if not (layout := next((line.layout for line in self.lines if line.layout), None)):
            return {"kind": "grid_layout", "along": self.initial["heading"][1]}
        run = [index for index, line in enumerate(self.lines) if line.layout == layout or line.name == layout["first"]]
        return layout | {"first": run[0], "last": run[-1]}

    def is_import(self) -> bool:
        kind = self.cleaned_data["kind"]
        return kind == "tie_points" or (kind == "track" and bool(self.cleaned_data["file"]))

    def preview(self) -> previews.Preview:
        return previews.of_lines(self.survey.asset, [line.pk for line in self.chosen()])

    def save(self) -> str:
        spec, lines, crs = self.spec(), self.chosen(), self.cleaned_data["crs"] or None
        if spec["kind"] in ("grid", "grid_layout"):  # The form has no box for a line's own tie to the map.
            spec["origin"] = lines[0].positioning.get("origin")
        if spec["kind"] == "tie_points":
            with self.table() as table:
                corrections.import_tie_points(self.survey, table, lines, crs)
        elif spec["kind"] == "track" and self.cleaned_data["file"]:
            corrections.import_track(self.survey, self.cleaned_data["file"], lines, crs, **spec)
        else:
            corrections.set_positioning(self.survey, spec, lines)
        said = ngettext(
            "The position of {count:,} line was set.", "The position of {count:,} lines was set.", len(lines)
        )
        return said.format(count=len(lines))


class SetSetup(_OfLines):
    key, title, button = "setup", _("Radar settings"), _("Save the settings")
    intro = _("What you enter replaces what was read, measured or assumed. Empty a box to take it back.")

    def prepare(self) -> None:
        self.fields |= setup_fields()
        self.offer_lines()
        if any(line.is_picture for line in self.lines):
            self.fields |= setup_fields(_OF_PICTURES)
        shared = set.intersection(*(set(line.entered.items()) for line in self.lines))
        self.initial = dict(shared)
        entered = {name for line in self.lines for name in line.entered}
        if differing := {
            name: title for name, (title, _unit) in SETUP_FIELDS.items() if name in entered - self.initial.keys()
        }:
            for name in differing:
                self.fields[name].widget.attrs["placeholder"] = gettext("Differs from line to line")
            ticks = forms.MultipleChoiceField(
                label=gettext("Take back what was entered for"),
                choices=differing,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
            self.fields["taken_back"] = shown(ticks, wide=True)

    def save(self) -> str:
        typed = {name: self.cleaned_data[name] for name in self.changed_data if name in corrections.RANGES}
        if not (values := dict.fromkeys(self.cleaned_data.get("taken_back", ())) | typed):
            if "taken_back" in self.fields:
                raise InputError("Nothing was changed. To take back a value that only some lines have, tick it.")
            raise InputError("Nothing was changed.")
        corrections.set_setup(self.survey, values, self.chosen())
        return gettext(
            "Depths and positions were worked out again. Run the detectors again if they should see the change."
        )


def _but_at(line: RadarLine, trace: float) -> list[dict[str, float]]:
    return list(line.known_depths.exclude(trace=trace).values("trace", "depth_m"))


class AddKnownDepth(WithDepth):
    key, button = "depth", _("Add known depth")

    trace = number(_("Trace, from 0"), required=True, min_value=0)
    depth_m = length(_("Depth to the top"), required=True, min_value=0.001)

    def save(self) -> str:
        line, added = self.subject, self.given("trace", "depth_m")
        with self.asking_again() as is_sure:
            known_depths.set_for_line(line, [*_but_at(line, added["trace"]), added], is_sure=is_sure)
        if line.known_depths.filter(**added, finding__velocity_source="calibrated").exists():
            return gettext("The line's velocity is now calibrated.")
        return gettext(
            "The depth was kept, but it calibrates nothing: no finding at that trace gives a possible velocity."
        )


class RemoveKnownDepth(Action):
    key, role, is_button = "forget", Role.INSPECTOR, True

    trace = forms.FloatField()

    def save(self) -> str:
        kept = _but_at(self.subject, self.cleaned_data["trace"])
        if len(kept) == self.subject.known_depths.count():
            raise InputError("That depth had already been removed.")
        known_depths.set_for_line(self.subject, kept)
        return gettext("The known depth was removed.")
