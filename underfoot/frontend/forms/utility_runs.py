"""Describing, reviewing, joining and deleting utility runs, and signing off their plan."""

from typing import Any

import shapely
from django import forms
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from underfoot.frontend.forms.action import Action, choice, length, shown, text
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Role, State, UtilityRun
from underfoot.inspections.models.utility_runs import DETAILS
from underfoot.inspections.presentation.sign_off_state import plan_hash
from underfoot.inspections.reviewing import sign_offs, utility_runs

_MOST_OFFERED = 200


class _RunForm(Action):
    role = Role.INSPECTOR

    version = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def prepare(self) -> None:
        self.initial = {"version": self.subject.version}


class DescribeRun(_RunForm):
    key = "describe"

    type = choice(_("Type"), UtilityRun.Type.choices)
    owner = text(_("Owner"))
    quality_level = text(_("Quality level"), _("On your own scale, such as QL-B."), max_length=20)
    entered_depth_m = length(
        _("Depth to top"), _("Leave it empty to use the picks' depths."), min_value=0, max_value=utility_runs.DEEPEST_M
    )
    note = shown(
        forms.CharField(label=_("Note"), required=False, max_length=2000, widget=forms.Textarea({"rows": 2})), wide=True
    )

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return not subject.is_removed

    def prepare(self) -> None:
        self.initial = {name: getattr(self.subject, name) for name in (*DETAILS, "version")}

    def save(self) -> str:
        changed = {name: self.cleaned_data[name] for name in self.changed_data if name in DETAILS}
        utility_runs.change(self.subject, self.request.user, version=self.cleaned_data["version"], **changed)
        return ""


class ReviewRun(_RunForm):
    key, is_button = "review", True

    verdict = choice(_("Verdict"), [(one, one) for one in utility_runs.VERDICTS])

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return not subject.is_deleted and subject.joined_into_id is None

    def save(self) -> str:
        utility_runs.review(self.subject, self.request.user, **self.cleaned_data)
        return ""


class JoinRuns(_RunForm):
    key = "join"

    other = forms.TypedChoiceField(label=_("Join to"), coerce=int)

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return not subject.is_removed and subject.asset.utility_runs.on_plan().count() > 1

    def prepare(self) -> None:
        def ends(run: UtilityRun) -> shapely.MultiPoint:
            return shapely.MultiPoint([run.plan[0][:2], run.plan[-1][:2]])

        super().prepare()
        others = self.subject.asset.utility_runs.on_plan().exclude(pk=self.subject.pk)
        gaps = sorted((ends(self.subject).distance(ends(run)), run.pk, run.reference) for run in others)
        title = gettext("{reference}, {distance} away")
        self.fields["other"].choices = [
            (pk, title.format(reference=reference, distance=wording.metres(gap_m)))
            for gap_m, pk, reference in gaps[:_MOST_OFFERED]
        ]

    def save(self) -> str:
        other = self.subject.asset.utility_runs.get(pk=self.cleaned_data["other"])
        utility_runs.join(self.subject, other, self.request.user, version=self.cleaned_data["version"])
        return ""


class FollowPicks(_RunForm):
    key, is_button, button = "follow", True, _("Follow its picks again")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return bool(subject.drawn_points and subject.is_detected and not subject.is_removed)

    def save(self) -> str:
        utility_runs.change(self.subject, self.request.user, points=[], **self.cleaned_data)
        return ""


class DeleteRun(_RunForm):
    key, is_button, button = "delete", True, _("Delete")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return not subject.is_removed

    def save(self) -> str:
        utility_runs.delete(self.subject, self.request.user, **self.cleaned_data)
        return ""


class RestoreRun(_RunForm):
    key, is_button, button = "restore", True, _("Restore")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.is_deleted or subject.joined_into_id is not None

    def save(self) -> str:
        utility_runs.restore(self.subject, self.request.user, **self.cleaned_data)
        return ""


class ConfirmRuns(Action):
    key, role, title, button = (
        "confirm",
        Role.INSPECTOR,
        _("Confirm the rest at once"),
        _("Confirm all unreviewed runs"),
    )
    intro = _("Their picks are confirmed with them. Look at them on the map first.")

    type = choice(
        _("Type of those that have none"), [("", _("Leave unknown")), *UtilityRun.Type.choices[:-1]], required=False
    )

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.utility_runs.on_plan().filter(state=State.UNREVIEWED).exists()

    def save(self) -> str:
        count = utility_runs.confirm_unreviewed(self.subject, self.request.user, self.cleaned_data["type"])
        return ngettext("Confirmed {count:,} run.", "Confirmed {count:,} runs.", count).format(count=count)


class SignOff(Action):
    key, role, title, button, look = "sign", Role.INSPECTOR, _("Sign off the plan"), _("Sign off"), "primary"
    intro = _("Reports then carry your name, until a run, a finding or the position of a line changes.")

    name = text(_("Your name, as it is to be printed"), required=True)
    note = text(_("Note"))
    plan_sha256 = forms.CharField(widget=forms.HiddenInput, required=False)

    def prepare(self) -> None:
        self.initial = {"name": self.request.user.get_username(), "plan_sha256": plan_hash(self.subject)}

    def save(self) -> str:
        sign_offs.sign_off(self.subject, self.request.user, **self.cleaned_data)
        return ""
