"""The base of every form that changes something."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from django import forms
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms.lengths import Length
from underfoot.frontend.forms.previews import Preview
from underfoot.geo.files.crs import CrsNeeded
from underfoot.geo.files.features import LayerNeeded


def is_id(text: str) -> bool:
    """Whether text from a form or an address can be a record's id."""
    return text.isascii() and text.isdecimal() and len(text) < 19


class Action(forms.Form):
    """One thing that can be done to a record, its subject. A page may offer several; `action` in a POST says which."""

    template_name_div = "frontend/parts/fields.html"

    data: Any
    fields: dict[str, Any]

    key: ClassVar[str]
    role: ClassVar[str | None] = None  # that it needs in the subject's project
    title = ""
    intro = ""
    button = _("Save")
    look = ""  # of the button: "primary", or plain
    confirm = ""  # a question to ask first
    is_button = False  # It has no fields on show, so a refusal is told at the top of the page.
    next = ""  # where to go afterwards, if not back to the same page

    def __init__(self, subject: Any, request: HttpRequest) -> None:
        sent = (request.POST, request.FILES) if request.POST.get("action") == self.key else ()
        super().__init__(*sent, auto_id=f"{self.key}-%s", label_suffix="")
        self.subject, self.request = subject, request
        self.prepare()
        for name, field in list(self.fields.items()) if self.is_bound else ():
            switch, _, values = getattr(field, "when", "").partition("=")
            if switch and self.data.get(switch) not in values.split():
                field.required = False
                self.data = self.data.copy()
                self.data.pop(name, None)

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return True

    def prepare(self) -> None:
        """Fit the fields and their initial values to the subject."""

    def save(self) -> str:
        """Do it, and say what was done."""
        raise NotImplementedError

    def is_import(self) -> bool:
        """Whether what was sent is shown first, by `preview`, and done only once it is sent again as confirmed."""
        return False

    def preview(self) -> Preview:
        """A drawing of what `save` has just done, made before it is rolled back."""
        raise NotImplementedError

    def attempt(self) -> str | Preview | None:
        """Run the form, and return its message or its preview; or None, with the reason among its errors."""
        try:
            if not self.is_valid():
                return None
            if not self.is_import() or self.data.get("confirmed"):
                return self.save()
            with transaction.atomic():
                self.save()
                preview = self.preview()
                transaction.set_rollback(True)
            return preview
        except InputError as error:
            field = {CrsNeeded: "crs", LayerNeeded: "layer"}.get(type(error))
            self.add_error(field if field in self.fields else None, str(error))
            return None

    def given(self, *names: str) -> dict[str, Any]:
        """The values of those of these fields that were filled in."""
        return {name: value for name in names if (value := self.cleaned_data.get(name)) not in (None, "")}

    @contextmanager
    def table(self) -> Iterator[Any]:
        """The table that was chosen as `file`, or else pasted as `typed`."""
        if self.cleaned_data["file"]:
            yield self.cleaned_data["file"]
            return
        if not self.cleaned_data["typed"]:
            raise InputError("Choose a file, or type the table.")
        with TemporaryDirectory() as folder:
            path = Path(folder, "the typed table.csv")
            path.write_text(self.cleaned_data["typed"], encoding="utf-8")
            yield path


def shown(field: forms.Field, when: str = "", *, wide: bool = False) -> forms.Field:
    """`when` is like "kind=gps track": the field applies only while the field `kind` has one of those values."""
    field.when, field.wide = when, wide
    return field


def number(label: str, help_text: str = "", when: str = "", **options: Any) -> forms.Field:
    return shown(forms.FloatField(label=label, help_text=help_text, **{"required": False, **options}), when)


def length(label: str, help_text: str = "", when: str = "", **options: Any) -> forms.Field:
    return shown(Length(label=label, help_text=help_text, **{"required": False, **options}), when)


def day(label: str, help_text: str = "") -> forms.Field:
    widget = forms.DateInput({"type": "date"})
    return shown(forms.DateField(label=label, help_text=help_text, required=False, widget=widget))


def text(label: str, help_text: str = "", when: str = "", **options: Any) -> forms.Field:
    options = {"required": False, "max_length": 200, **options}
    return shown(forms.CharField(label=label, help_text=help_text, **options), when)


def text_box(label: str, example: str, help_text: str = "", when: str = "") -> forms.Field:
    widget = forms.Textarea({"rows": 3, "placeholder": example, "spellcheck": "false", "translate": "no"})
    return shown(forms.CharField(label=label, help_text=help_text, required=False, widget=widget), when, wide=True)


def choice(label: str, choices: Any, help_text: str = "", when: str = "", **options: Any) -> forms.Field:
    return shown(forms.ChoiceField(label=label, choices=choices, help_text=help_text, **options), when)


def tick(label: str, when: str = "") -> forms.Field:
    return shown(forms.BooleanField(label=label, required=False), when, wide=True)


def file(label: str, help_text: str = "", when: str = "", *, required: bool = False) -> forms.Field:
    return shown(forms.FileField(label=label, help_text=help_text, required=required), when, wide=True)


def crs(when: str = "") -> forms.Field:
    return text(_("Coordinate system"), _("Only if the file names none: an EPSG code, such as EPSG:32633."), when)


def layer(when: str = "") -> forms.Field:
    return text(_("Layer"), _("Only if the file has several, or several alignments. Separate them with commas."), when)
