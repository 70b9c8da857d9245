"""A defect from survey to survey, and two surveys side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from underfoot.errors import InputError
from underfoot.inspections import bulk
from underfoot.inspections.models import Change, Defect, Observation, State, Survey
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.placing.ground import AssetGround
from underfoot.inspections.placing.matching import ObservationRow, has_grown
from underfoot.inspections.placing.searched import searched


@dataclass(frozen=True)
class Step:
    survey: Survey
    change: str
    observation: Observation | None


@dataclass(frozen=True)
class Compared:
    defect: Defect
    change: str
    before: Observation | None
    after: Observation | None
    was_searched: bool = True  # by the earlier survey. If not, a new defect may be an old one.


def timeline(defect: Defect, surveys: Mapping[int, Survey] | None = None) -> list[Step]:
    """Oldest first, from the survey that first showed it. Others of the same day that went elsewhere are left out.

    For many defects, give the asset's `surveys_in_order`.
    """
    seen = {one.survey_id: one for one in defect.observations.all()}
    steps: list[Step] = []
    for survey in (surveys or surveys_in_order(defect.asset)).values():
        if observation := seen.get(survey.pk):
            steps.append(Step(survey, observation.change, observation))
        elif steps and survey.is_analysed and (survey.pk in defect.missed_by or survey.day > steps[-1].survey.day):
            steps.append(Step(survey, _unseen(defect, survey), None))
    return steps


def compare(earlier: Survey, later: Survey) -> list[Compared]:
    """Every defect that either survey showed, in order along the asset, and no possible one.

    The surveys may be given in either order.
    """
    if earlier == later or earlier.asset_id != later.asset_id:
        raise InputError("Choose two surveys of the same asset.")
    surveys = list(surveys_in_order(later.asset).values())
    earlier, later = (one for one in surveys if one in (earlier, later))
    before, after = (
        {one.defect_id: one for one in survey.observations.defer("extent", "plan")} for survey in (earlier, later)
    )
    rows = later.observations.exclude(defect__observations__survey=earlier)
    new = [one for row in rows.values_list(*ObservationRow._fields) if (one := ObservationRow(*row)).is_comparable]
    was_searched = {
        one.pk for one, was in zip(new, searched(earlier, new, AssetGround(later.asset)), strict=True) if was
    }
    defects = later.asset.defects.reported().filter(pk__in=bulk.ids(before.keys() | after.keys())).defer("extent")
    compared, known = [], _last_seen(rows, surveys[: surveys.index(earlier)])
    for defect in defects.order_by("along_from_m", "x_m", "y_m", "number"):
        was, now = before.get(defect.pk), after.get(defect.pk)
        if now and (last := was or known.get(defect.pk)):
            is_clear = not (last.is_unsupported or now.is_unsupported)
            change = Change.GROWN if is_clear and has_grown(last.length_m, now.length_m) else Change.PERSISTING
        else:
            change = Change.NEW if now else _unseen(defect, later)
        compared.append(Compared(defect, str(change), was, now, bool(was or (now and now.pk in was_searched))))
    return compared


def _last_seen(observations: QuerySet, surveys: Sequence[Survey]) -> dict[int, Observation]:
    """Each defect's last observation in these surveys. One that a survey missed is not new after it."""
    rank = {survey.pk: index for index, survey in enumerate(surveys)}
    older = Observation.objects.filter(survey__in=list(rank), defect__in=observations.values("defect"))
    return {one.defect_id: one for one in sorted(older.defer("extent", "plan"), key=lambda one: rank[one.survey_id])}


def _unseen(defect: Defect, survey: Survey) -> str:
    if defect.state == State.REPAIRED and survey.day >= defect.last_seen_on:
        return str(Change.REPAIRED)
    return str(Change.NOT_SEEN_AGAIN if survey.pk in defect.missed_by else Change.NOT_RESURVEYED)
