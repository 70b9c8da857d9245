"""What a comparison means, in words: on a page, at the command line, and on the candidate's card."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext, ngettext

from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import DETECTORS
from underfoot.inspections.formatting import wording
from underfoot.inspections.models.learning import Candidate
from underfoot.messages import phrase, shipped
from underfoot.training.adapting.comparison import Verdict
from underfoot.training.adapting.training_examples import Subset, TrainingExample, of_subset, sizes

TITLES = {
    Verdict.BETTER: phrase("Better"),
    Verdict.WORSE: phrase("Worse"),
    Verdict.ALIKE: phrase("No clear difference"),
    Verdict.TOO_FEW: phrase("Too few reviews to tell"),
}


def title(comparison: dict[str, Any]) -> str:
    return str(TITLES[comparison["verdict"]])


def sample_in_words(sample: dict[str, Any], detector_key: str) -> str:
    count = sample["checked"]
    if sample["checked_m"]:
        checked = gettext("{length:.3g} km of checked line").format(length=sample["checked_m"] / 1000)
    elif detector_key in DETECTORS:
        checked = ngettext("{count:,} checked stretch", "{count:,} checked stretches", count).format(count=count)
    else:
        checked = ngettext("{count:,} checked photo", "{count:,} checked photos", count).format(count=count)
    said = gettext("{confirmed} confirmed and {rejected} rejected findings, and {checked}")
    return said.format(confirmed=sample["confirmed"], rejected=sample["rejected"], checked=checked)


def verdict_in_words(comparison: dict[str, Any]) -> list[str]:
    """The verdict, and then whatever should make a reader doubt it."""
    sample, current, candidate = comparison["sample"], comparison["current"], comparison["candidate"]
    if not (sample["confirmed"] or sample["rejected"] or sample["checked"]):
        alone = gettext("{verdict}. None lies on held-out ground, so the two models could not be compared.")
        return [alone.format(verdict=title(comparison))]
    first = ngettext(
        "{verdict}. On the held-out ground it makes {count:,} error against {other}: "
        "it puts right {fixed} and adds {broken}.",
        "{verdict}. On the held-out ground it makes {count:,} errors against {other}: "
        "it puts right {fixed} and adds {broken}.",
        candidate["errors"],
    )
    changed = {key: comparison[key] for key in ("fixed", "broken")}
    said = [first.format(verdict=title(comparison), count=candidate["errors"], other=current["errors"], **changed)]
    if not sample["checked"]:
        said.append(gettext("None of that ground was marked as checked, so a new false alarm would go unseen."))
    if not sample["confirmed"]:
        said.append(gettext("Nothing on that ground was confirmed, so a new miss would go unseen."))
    if comparison["verdict"] in (Verdict.ALIKE, Verdict.TOO_FEW) and sample["checked"] and sample["confirmed"]:
        said.append(gettext("A difference this small could be chance. Review more, and compare again."))
    if candidate["missed"] > current["missed"]:
        more = gettext("It misses more than the other model does: {count} against {other}.")
        said.append(more.format(count=candidate["missed"], other=current["missed"]))
    if comparison["general"]["is_worse"]:
        said.append(
            gettext("It is clearly worse on simulated ground of other kinds, so keep it to ground like this project's.")
        )
    if comparison["has_simulated"]:
        said.append(
            gettext("All of the held-out ground is simulated.")
            if comparison["is_simulated"]
            else gettext("Some of the held-out ground is simulated.")
        )
    return said


def summary(candidate: Candidate) -> list[str]:
    return verdict_in_words(candidate.comparison) if candidate.comparison else []


def table(candidate: Candidate) -> list[tuple[str, str, str]]:
    """Each row has a title, the figure of the model that it was compared with, and the candidate's."""
    if not (comparison := candidate.comparison):
        return []
    sample, general, is_radar = comparison["sample"], comparison["general"], candidate.detector in DETECTORS
    rate = "per_km" if is_radar else "per_photo"
    per_checked = (
        gettext("False alarms per km of checked line") if is_radar else gettext("False alarms per checked photo")
    )
    targets = general["current"]["targets"]
    own = {
        gettext("Missed, of {count} confirmed").format(count=sample["confirmed"]): "missed",
        gettext("Found, but given the wrong class"): "misnamed",
        gettext("False alarms"): "false_alarms",
        per_checked: f"false_alarms_{rate}",
        gettext("Errors in all"): "errors",
    }
    other = {
        gettext("Simulated ground of other kinds: missed, of {count}").format(count=targets): "missed",
        gettext("Simulated ground of other kinds: false alarms"): "false_alarms",
    }
    return [
        (heading, _figure(figures["current"][key]), _figure(figures["candidate"][key]))
        for figures, rows in ((comparison, own), (general, other))
        for heading, key in rows.items()
    ]


def _figure(value: float | None) -> str:
    return gettext("not measured") if value is None else wording.figure(value) if value % 1 else f"{value:.0f}"


def card_with_results(
    card: Card, candidate: Candidate, examples: list[TrainingExample], comparison: dict[str, Any]
) -> Card:
    """The figures of the model that it started from are not its own, and are left off."""
    start, sample = candidate.start, comparison["sample"]
    count = sample["confirmed"] + sample["rejected"]
    held = f"{count:,} held-out finding" if count == 1 else f"{count:,} held-out findings"  # A card is kept in English.
    if comparison["verdict"] == Verdict.TOO_FEW:
        evidence = "fine-tuned on one project's reviews, and not tested on enough of them to judge it"
    elif comparison["has_simulated"]:
        evidence = f"fine-tuned on one project's reviews, and tested on {held}, " + (
            "in simulation only" if comparison["is_simulated"] else "partly in simulation"
        )
    else:
        evidence = f"fine-tuned on one project's reviews, and tested on {held} from that project's field data"
    taught = of_subset(examples, Subset.TRAIN)
    simulated = ", some or all of it simulated" if any(example.is_simulated for example in taught) else ""
    return replace(
        card,
        name=candidate.name,
        evidence=evidence,
        training=card.training | {"started_from": start.sha256, "held_out_by": candidate.split},
        data=(
            f"One project's reviews: {sample_in_words(sizes(taught), card.detector)}{simulated}",
            *(f"Before that: {source}" for source in start.card["data"]),
        ),
        figures={"held-out reviews": comparison},
        limits=(
            f"Compared with the model then in use: {' '.join(verdict_in_words(comparison))}",
            shipped("It was judged by reviewers' verdicts, not by digging, and on no real ground but that project's."),
            *(f"Of the model that it started from: {limit}" for limit in start.card["limits"]),
        ),
    )
