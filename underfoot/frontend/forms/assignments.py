"""Giving a defect, a span or whole work lengths, to someone."""

from django import forms
from django.utils.translation import gettext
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

    @property
    def asset(self) -> Asset:
        return self.subject.asset

    def prepare(self) -> None:
        self.fields["assignee"].choices = _people(self.asset)
        self.initial = {"assignee": str(self.subject.assignee or ""), "order_number": self.subject.order_number}

    def save(self) -> str:
        assignments.assign(self.asset, [self.subject.pk], **self.cleaned_data)
        return ""


class AssignSpan(AssignDefect):
    @property
    def asset(self) -> Asset:
        return self.subject.survey.asset

    def save(self) -> str:
        assignments.assign(self.asset, span_ids=[self.subject.pk], **self.cleaned_data)
        return ""


class AssignWork(Action):
    """Each ticked work length sends the defects or segments that the page showed, so that none is given by accident."""

    key, role, button = "assign", Role.INSPECTOR, _("Assign the ticked work")

    assignee = choice(_("Assignee"), (), required=False, initial=_UNCHANGED)
    order_number = text(_("Order number"), max_length=50, widget=forms.TextInput({"placeholder": _("Leave as it is")}))

    def prepare(self) -> None:
        self.fields["assignee"].choices = [(_UNCHANGED, gettext("Leave as it is")), *_people(self.subject)]

    def save(self) -> str:
        defects, segments = (" ".join(self.data.getlist(name)).split() for name in ("defects", "segments"))
        if not defects + segments or not all(map(is_id, defects + segments)):
            raise InputError("Tick the work to assign.")
        changes = self.given("order_number")
        if self.cleaned_data["assignee"] != _UNCHANGED:
            changes["assignee"] = self.cleaned_data["assignee"]
        assignments.assign(self.subject, list(map(int, defects)), list(map(int, segments)), **changes)
        return gettext("The assignment was saved.")
