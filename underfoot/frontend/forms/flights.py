"""What a flight's photos do not state."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.frontend.forms.action import Action, length, number
from underfoot.inspections.models import Role
from underfoot.inspections.surveying import corrections
from underfoot.inspections.surveying.flights import RANGES
from underfoot.units import is_length

_FIELDS = {
    "pitch_deg": (_("Camera's pitch (°)"), _("-90 is straight down.")),
    "height_m": (_("Height above the ground"), ""),
    "focal_35mm": (_("Focal length (mm)"), _("As the 35 mm equivalent.")),
    "take_off_m": (_("Level of the take-off point"), _("In the terrain model, if one was uploaded.")),
}


def flight_fields() -> dict[str, forms.Field]:
    return {
        name: (length if is_length(name) else number)(*_FIELDS[name], min_value=low, max_value=high)
        for name, (low, high) in RANGES.items()
    }


class SetFlight(Action):
    key, role, title, button = "flight", Role.INSPECTOR, _("Camera and flight"), _("Save the flight")
    intro = _("Used only where a photo does not state it: most video has no camera angle. Findings move at once.")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.photos.exists()

    def prepare(self) -> None:
        self.fields |= flight_fields()
        self.initial = self.subject.flight

    def save(self) -> str:
        corrections.set_flight(self.subject, self.cleaned_data)
        return gettext(
            "The photos were placed again. One whose scale has changed clears no ground until it is searched again."
        )
