"""Training, importing, promoting and rolling back a project's models."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from underfoot.analyses.registry import SEARCHES
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.frontend.forms.action import Action, choice, file, shown, text
from underfoot.inspections import model_versions as in_use
from underfoot.inspections.learning import candidates, dataset
from underfoot.inspections.models import Role, Status
from underfoot.inspections.models.learning import Split
from underfoot.training.exchange import LONGEST_NAME

_DETECTORS = {key: SEARCHES[key].title for key in CATALOGUE}


def _now_using(name: str) -> str:
    said = gettext("New surveys now use {model}. Earlier findings stay until their surveys are run again.")
    return said.format(model=name)


class Train(Action):
    key, role, title, button, look = "train", Role.MANAGER, _("Fine-tune a detector"), _("Train a candidate"), "primary"
    intro = _(
        "It learns from this project's verdicts, corrected boxes, added findings and checked stretches. "
        "Part of the ground is held out, to judge it. Nothing changes until you promote it."
    )

    detector = choice(_("Detector"), _DETECTORS)
    split = choice(_("Hold out"), Split.choices)
    name = text(_("Name"), _("Optional. Findings and reports will give it."), max_length=LONGEST_NAME)
    steps = shown(
        forms.IntegerField(
            label=_("Steps"),
            required=False,
            min_value=1,
            max_value=candidates.MOST_STEPS,
            help_text=_("Optional. The default takes minutes."),
        )
    )

    def prepare(self) -> None:
        self.initial = {"detector": max(CATALOGUE, key=lambda key: dataset.reviewed(self.subject, key).count())}

    def save(self) -> str:
        asked = self.given("detector", "split", "name", "steps")
        self.next = reverse(
            "candidate", args=[candidates.request_training(self.subject, self.request.user, **asked).pk]
        )
        return ""


class Import(Action):
    key, role, title, button = "import", Role.MANAGER, _("Import a model"), _("Import")
    intro = _("It is checked, and compared with the model in use on this project's held-out reviews.")

    file = file(_("The ZIP that another installation exported"), required=True)

    def save(self) -> str:
        candidate = candidates.import_model(self.subject, self.request.user, self.cleaned_data["file"])
        self.next = reverse("candidate", args=[candidate.pk])
        return ""


class RollBack(Action):
    key, role, is_button = "roll-back", Role.MANAGER, True

    detector = choice(_("Detector"), _DETECTORS)

    def save(self) -> str:
        model = in_use.roll_back(self.subject, self.cleaned_data["detector"], self.request.user)
        return _now_using(model.name)


class RerunOutdated(Action):
    key, role, is_button = "rerun", Role.MANAGER, True

    detector = choice(_("Detector"), _DETECTORS)

    def save(self) -> str:
        queued = candidates.rerun_outdated(self.subject, self.cleaned_data["detector"])
        return ngettext(
            "{count:,} survey will be run again. Reviews are kept.",
            "{count:,} surveys will be run again. Reviews are kept.",
            len(queued),
        ).format(count=len(queued))


class Promote(Action):
    key, role, is_button, button = "promote", Role.MANAGER, True, _("Promote it for this project")

    anyway = forms.BooleanField(required=False)

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.status == Status.DONE and subject.model != in_use.current_model(
            subject.project, subject.detector
        )

    def save(self) -> str:
        in_use.promote(self.subject, self.request.user, anyway=self.cleaned_data["anyway"])
        self.next = reverse("models", args=[self.subject.project_id])
        return _now_using(str(self.subject))


class CompareAgain(Action):
    key, role, is_button, button = "compare", Role.MANAGER, True, _("Compare again")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.is_finished

    def prepare(self) -> None:
        if self.subject.status == Status.FAILED:
            self.button = gettext("Try again")

    def save(self) -> str:
        candidates.compare_again(self.subject)
        return ""


class DiscardModel(Action):
    key, role, is_button, button = "discard", Role.MANAGER, True, _("Discard")
    confirm = _("Discard this model? The reviews stay.")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return not subject.promotions.exists()

    def save(self) -> str:
        candidates.discard(self.subject)
        self.next = reverse("models", args=[self.subject.project_id])
        return gettext("{name} was discarded.").format(name=self.subject)
