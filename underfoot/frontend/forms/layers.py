"""Entering cores and trial pits, and an asset's design thicknesses."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot import units
from underfoot.analyses.definition import Measure
from underfoot.analyses.layers import SampleKind
from underfoot.frontend.forms.action import Action, day, file, length, number, text, text_box
from underfoot.inspections.accounts.access import find
from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.models import Asset, Role
from underfoot.inspections.models.layers import Core
from underfoot.inspections.reviewing import layers
from underfoot.messages import Message


class _OfLayers(Action):
    role = Role.INSPECTOR

    @classmethod
    def applies_to(cls, subject: Asset) -> bool:
        return subject.is_linear and analysis_for(subject) is not None

    @property
    def depths(self) -> list[Measure]:
        analysis = analysis_for(self.subject)
        return [one for one in analysis.measures if one.has_design] if analysis else []

    def add_depths(self) -> None:
        self.fields |= {one.key: length(one.title, gettext("From the surface to its bottom.")) for one in self.depths}

    def given_depths(self) -> dict[str, Any]:
        return self.given(*(one.key for one in self.depths))


class AddCore(_OfLayers):
    key, title, button, look = "core", _("Enter a core or a trial pit"), _("Add the core"), "primary"

    name = text(_("Name"))
    chainage = text(_("Chainage"), required=True, max_length=50)
    offset_m = length(_("Offset"), _("To the right, facing increasing chainage."), min_value=-100, max_value=100)
    taken_on = day(_("Taken on"), _("It is compared with the survey nearest to this day. Today, if left empty."))

    def prepare(self) -> None:
        self.add_depths()
        about = gettext("In a sample, by any one method. Three or more calibrate the index.")
        self.fields |= {
            one.key: number(f"{one.title} (%)", about, min_value=0, max_value=100) for one in self.sample_kinds
        }

    @property
    def sample_kinds(self) -> tuple[SampleKind, ...]:
        analysis = analysis_for(self.subject)
        return analysis.sample_kinds if analysis else ()

    def save(self) -> str:
        given = self.given("name", "chainage", "offset_m", "taken_on")
        given["samples"] = self.given(*(one.key for one in self.sample_kinds))
        core = layers.add_core(self.subject, self.request.user, depths_m=self.given_depths(), **given)
        return str(Message("core_added", "{} was added. Its residuals are in the table.", core.name))


class ImportCores(_OfLayers):
    key, title, button = "cores", _("Import a table of cores"), _("Import the cores")
    intro = _("A core with the name and the place of an earlier one replaces it.")

    file = file(_("CSV or workbook"))
    typed = text_box(_("Or type the table"), "")

    def prepare(self) -> None:
        unit, names = units.current().symbol, (one.key.removesuffix("_m").replace("_", " ") for one in self.depths)
        header = ",".join(["name", "chainage", "date", *(f"{name} ({unit})" for name in names)])
        self.fields["typed"].widget.attrs["placeholder"] = header

    def save(self) -> str:
        with self.table() as table:
            made, warnings = layers.import_cores(self.subject, self.request.user, table)
        return " ".join(map(str, [Message("cores_added", "Cores added: {:,}.", len(made)), *warnings]))


class DeleteCore(_OfLayers):
    key, is_button = "uncore", True

    core = forms.IntegerField(min_value=1)

    def save(self) -> str:
        core = find(Core, self.request.user, self.cleaned_data["core"], Role.INSPECTOR)
        layers.delete_core(core)
        return str(Message("core_deleted", "{} was removed.", core.name))


class SetDesignThickness(_OfLayers):
    key, role, title, button = "thickness", Role.MANAGER, _("Design thickness"), _("Save the design")
    intro = _("Rules can compare the layers with these depths.")

    def prepare(self) -> None:
        self.add_depths()
        self.initial = dict(self.subject.design_thickness)

    def save(self) -> str:
        layers.set_design_thickness(self.subject, self.given_depths())
        return gettext("The design was saved, and the segments were rated again.")
