"""A project's own classes, which are set on the rules page of any of its embankments."""

from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.frontend.forms.action import Action, text_box
from underfoot.inspections.accounts.own_classes import set_own_classes
from underfoot.inspections.models import Role


class SetOwnClasses(Action):
    key, role, title, button = "classes", Role.MANAGER, _("The project's own classes"), _("Save the classes")
    intro = _(
        "Inspectors can mark these on photos, and a rule can name them. Removing one keeps what was marked as it."
    )

    titles = text_box(_("Classes"), _("Wheel ruts\nBlocked drain"), _("One on each line."))

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return bool(subject.is_patrolled)

    def prepare(self) -> None:
        self.initial = {"titles": "\n".join(self.subject.project.own_classes)}

    def save(self) -> str:
        set_own_classes(self.subject.project, self.cleaned_data["titles"].splitlines())
        return gettext("The project's classes were saved.")
