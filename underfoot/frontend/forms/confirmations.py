"""Forms that refuse once, say why, and succeed if they are knowingly sent again. All that was typed stays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action
from underfoot.inspections.models import Role
from underfoot.inspections.reviewing.known_depths import DoubtedDepth
from underfoot.inspections.reviewing.reviews import Conflict


def revise(form: Action, **values: Any) -> None:
    """Give hidden fields new values, for the next time that it is sent."""
    form.data = form.data.copy()
    for name, value in values.items():
        form.data[name] = str(value)


class OfVersion(Action):
    """A form that carries the page's version, so that nobody overwrites a review that they have not seen."""

    role = Role.INSPECTOR

    version = forms.IntegerField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.initial = {"version": self.subject.version}

    @contextmanager
    def telling_of_a_clash(self) -> Iterator[None]:
        try:
            yield
        except Conflict as conflict:
            if self.subject.version == self.cleaned_data["version"]:  # It is gone, or part of another.
                raise
            revise(self, version=self.subject.version)
            raise InputError("{} Send yours again if it should stand.", conflict) from None


class WithDepth(Action):
    """A form with a `depth_m` that was measured on site."""

    role = Role.INSPECTOR

    doubted_m = forms.FloatField(required=False, widget=forms.HiddenInput)

    @contextmanager
    def asking_again(self) -> Iterator[bool]:
        """Gives whether the user insists on a depth that was doubted."""
        depth_m = self.cleaned_data.get("depth_m")
        try:
            yield depth_m == self.cleaned_data["doubted_m"]
        except DoubtedDepth as doubt:
            revise(self, doubted_m=depth_m)
            raise InputError("{} If it is right, send it again: it will stand, and calibrate nothing.", doubt) from None
