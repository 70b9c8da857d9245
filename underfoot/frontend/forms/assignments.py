"""Giving a defect, or whole work lengths, to someone."""

from django import forms
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, choice, is_id, text
from underfoot.inspections.models import Asset, Role
from underfoot.inspections.reviewing import assignments

_UNCHANGED = "(unchanged)"  # No username has brackets.


def _people(asset: Asset) -> list[tuple[str, str]]:
    return [("", gettext("Nobody")), *assignments.assignable(asset).values_list("username", "username")]


class AssignDefect(Action):
    key, role, title, button = "assign", Role.INSPECTOR, _("Give it to someone"), _("Save the assignment")

    assignee = choice(_("Assignee"), (), required=False)
    order_number = text(_("Order number"), _("In your own system for work orders."), max_length=50)

    def prepare(self) -> None:
        self.fields["assignee"].choices = _people(self.subject.asset)
        self.initial = {"assignee": str(self.subject.assignee or ""), "order_number": self.subject.order_number}

    def save(self) -> str:
        assignments.assign(self.subject.asset, [self.subject.pk], **self.cleaned_data)
        return ""


class AssignWork(Action):
    """Each ticked work length sends the defects that the page showed in it, so that no other is given by accident."""

    key, role, button = "assign", Role.INSPECTOR, _("Assign the ticked work")

    assignee = choice(_("Assignee"), (), required=False, initial=_UNCHANGED)
    order_number = text(_("Order number"), max_length=50, widget=forms.TextInput({"placeholder": _("Leave as it is")}))

    def prepare(self) -> None:
        self.fields["assignee"].choices = [(_UNCHANGED, gettext("Leave as it is")), *_people(self.subject)]

    def save(self) -> str:
        ticked = " ".join(self.data.getlist("defects")).split()
        if not ticked or not all(map(is_id, ticked)):
            raise InputError("Tick the work to assign.")
        changes = self.given("order_number")
        if self.cleaned_data["assignee"] != _UNCHANGED:
            changes["assignee"] = self.cleaned_data["assignee"]
        count = assignments.assign(self.subject, list(map(int, ticked)), **changes)
        said = ngettext(
            "The assignment of {count} defect was saved.", "The assignment of {count} defects was saved.", count
        )
        return said.format(count=count)
