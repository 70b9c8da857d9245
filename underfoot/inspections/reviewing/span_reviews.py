"""Verdicts on spans, from a desk or from site."""

from datetime import date

from django.contrib.auth.models import User

from underfoot.errors import InputError
from underfoot.inspections.models import Defect, Span, SpanReview, State
from underfoot.inspections.rating import ratings, rules
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.shapes import locked
from underfoot.messages import Message, phrase


def picks_of(span: Span) -> list[Defect]:
    return list(Defect.objects.filter(findings__in=span.finding_ids).distinct())


def can_be_reviewed(span: Span) -> bool:
    return span.kind in rules.SPAN_RULES and not span.is_superseded


def review(
    span: Span,
    user: User,
    verdict: str,
    note: str = "",
    *,
    on_site: bool = False,
    repaired_on: date | None = None,
    version: int | None = None,
) -> SpanReview:
    """The picks of a shallow span take its verdict; but not a rejection, since the conductor is there."""
    if verdict not in State.values:
        raise InputError("A verdict is one of {}.", ", ".join(State.values))
    with locked(span.survey.asset_id) as asset:
        _require_seen(span, user, version)
        picks = picks_of(span)
        record = asset.span_reviews.create(
            user=user,
            note=note,
            verdict=verdict,
            on_site=on_site,
            repaired_on=reviews.day_of_repair(verdict, repaired_on, span.survey.day, phrase("The span")),
            defect_ids=[pick.pk for pick in picks],
            **{name: getattr(span, name) for name in ("survey", "kind", "plan", "is_tied")},
        )
        if following := [pick for pick in picks if _follows(pick.state, span.state, verdict)]:
            versions = {pick.pk: pick.version for pick in following}
            reviews.review_many(following, user, verdict, note, repaired_on=repaired_on, versions=versions)
        else:
            ratings.rate(asset, ratings.Scope(set()))
    return record


def _follows(of_pick: str, of_span: str, verdict: str) -> bool:
    """A pick that was repaired by itself stays so, when the rest of its span is confirmed or taken back."""
    if verdict in (State.REJECTED, of_pick):
        return False
    return verdict == State.REPAIRED or of_pick in (State.UNREVIEWED, of_span)


def _require_seen(span: Span, user: User, version: int | None) -> None:
    if not Span.objects.filter(pk=span.pk).exists():
        raise reviews.Conflict("The spans of that survey have been worked out again. Open this one anew.")
    span.refresh_from_db()
    if not can_be_reviewed(span):
        raise InputError("Only a span that is shallow or was not detected, and is not superseded, takes a verdict.")
    if span.version and version != span.version:
        last = SpanReview.objects.get(pk=span.version)
        if version is not None or last.user_id != user.pk:
            raise reviews.Conflict(
                Message(
                    "conflict",
                    "{} has reviewed it meanwhile: it is {!l}. Nothing was changed.",
                    last.user,
                    span.get_state_display(),
                )
            )
