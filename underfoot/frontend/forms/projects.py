"""Projects and their members."""

from django import forms
from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, choice, file, text, tick
from underfoot.inspections.accounts import access, letterhead
from underfoot.inspections.models import Project, Role

_PARAMETERS = {
    "translation_m": _("{axis} translation in metres"),
    "rotation_arcsec": _("{axis} rotation in arc-seconds"),
}


class CreateProject(Action):
    key, button = "project", _("Create project")

    name = text(_("Name of a new project"), required=True)

    def save(self) -> str:
        self.next = reverse("project", args=[access.create_project(self.subject, self.cleaned_data["name"]).pk])
        return ""


class ChangeProject(Action):
    key, role, title = "change", Role.MANAGER, _("Project")

    name = text(_("Name"), required=True)
    units = choice(
        _("Lengths in"), Project.Units.choices, _("On every page and in reports. Chainage has its own notation.")
    )

    def prepare(self) -> None:
        self.initial = {"name": self.subject.name, "units": self.subject.units}

    def save(self) -> str:
        access.change_project(self.subject, **self.cleaned_data)
        return gettext("The project was saved.")


class SetLetterhead(Action):
    key, role, title, button = "letterhead", Role.MANAGER, _("On its reports"), _("Save for reports")

    client = text(_("Client"))
    job_number = text(_("Job number"), max_length=50)
    logo = file(_("Logo"), _("A PNG, JPEG or WebP picture of up to 5 MB."))
    remove_logo = tick(_("Remove the present logo"))
    has_signature_block = tick(_("Give every PDF a block to sign. A site's always has one"))

    def prepare(self) -> None:
        self.initial = {name: getattr(self.subject, name) for name in letterhead.DETAILS}
        if not self.subject.logo_name:
            del self.fields["remove_logo"]

    @transaction.atomic
    def save(self) -> str:
        values = self.cleaned_data
        if values["logo"] or values.get("remove_logo"):
            letterhead.set_logo(self.subject, values["logo"])
        letterhead.set_details(self.subject, **{name: values[name] for name in letterhead.DETAILS})
        return gettext("Reports issued from now on will carry these.")


class DeleteProject(Action):
    key, role, title, button = "delete", Role.MANAGER, _("Delete this project"), _("Delete for good")
    intro = _("Only a project that has no assets and no models of its own can be deleted.")

    def prepare(self) -> None:
        self.confirm = gettext("Delete {name}? This cannot be undone.").format(name=self.subject)

    def save(self) -> str:
        access.delete_project(self.subject)
        self.next = reverse("projects")
        return gettext("{name} was deleted.").format(name=self.subject)


class SetDatumShift(Action):
    key, role, title, button = "datum", Role.MANAGER, _("Datum shift"), _("Save the shift")
    intro = _(
        "From the project's own datum to WGS 84, for files in a system such as Beijing 1954, Xian 1980 or TWD67. "
        "It serves imports and exports from now on, and moves nothing that has been imported."
    )

    crs = text(_("Coordinate system"), _("Any EPSG code on that datum. Empty it to remove the shift."))
    accuracy_m = forms.FloatField(
        label=_("Accuracy in metres"), help_text=_("It is added to positions' uncertainty."), required=False
    )
    convention = choice(
        _("Rotations follow"),
        {"": _("There are none"), "position_vector": _("Position vector"), "coordinate_frame": _("Coordinate frame")},
        _("The two conventions turn opposite ways."),
        required=False,
    )

    def prepare(self) -> None:
        stored = self.subject.datum_shift or {}
        self.initial = dict(stored)
        for name, label in _PARAMETERS.items():
            for axis, value in zip("xyz", stored.get(name, (None,) * 3), strict=True):
                self.fields[f"{name}_{axis}"] = forms.FloatField(
                    label=label.format(axis=axis.upper()), required=False, initial=value
                )
        self.fields["scale_ppm"] = forms.FloatField(label=gettext("Scale in parts per million"), required=False)

    def save(self) -> str:
        values = self.cleaned_data
        if not values["crs"]:
            access.set_datum_shift(self.subject, None)
            return gettext("The project has no datum shift of its own.")
        if values["accuracy_m"] is None or any(values[f"translation_m_{axis}"] is None for axis in "xyz"):
            raise InputError("A datum shift needs its three translations and its accuracy.")
        triples = {name: [values[f"{name}_{axis}"] or 0 for axis in "xyz"] for name in _PARAMETERS}
        access.set_datum_shift(self.subject, self.given("crs", "accuracy_m", "convention", "scale_ppm") | triples)
        return gettext("The datum shift was saved.")


class AddMember(Action):
    key, role, title, button = "member", Role.MANAGER, _("Add a member"), _("Add")
    intro = _("They need an account first, which an administrator creates on the Users page.")

    username = text(_("Username"), required=True)
    new_role = choice(_("Role"), Role.choices)

    service = staticmethod(access.add_member)

    def save(self) -> str:
        member = self.service(self.subject, self.cleaned_data["username"], self.cleaned_data["new_role"])
        return gettext("{user} now has the role of {role}.").format(
            user=member.user, role=member.get_role_display().lower()
        )


class ChangeRole(AddMember):
    key, is_button, service = "role", True, staticmethod(access.set_member)


class RemoveMember(Action):
    key, role, is_button = "remove", Role.MANAGER, True

    member = forms.ModelChoiceField(None)

    def prepare(self) -> None:
        self.fields["member"].queryset = self.subject.memberships.all()

    def save(self) -> str:
        member = self.cleaned_data["member"]
        access.remove_member(member)
        if member.user == self.request.user:
            self.next = reverse("projects")
        return gettext("{user} is no longer a member.").format(user=member.user)
