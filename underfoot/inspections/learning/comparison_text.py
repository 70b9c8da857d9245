"""What a comparison means, in words: on a page, at the command line, and on the candidate's card."""

from dataclasses import replace
from typing import Any

from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import DETECTORS
from underfoot.inspections.formatting import wording
from underfoot.inspections.formatting.wording import counted
from underfoot.inspections.models.learning import Candidate
from underfoot.training.adapting.comparison import Verdict
from underfoot.training.adapting.training_examples import Subset, TrainingExample, of_subset, sizes

TITLES = {
    Verdict.BETTER: "Better",
    Verdict.WORSE: "Worse",
    Verdict.ALIKE: "No clear difference",
    Verdict.TOO_FEW: "Too few reviews to tell",
}


def title(comparison: dict[str, Any]) -> str:
    return TITLES[comparison["verdict"]]


def sample_in_words(sample: dict[str, Any], detector_key: str) -> str:
    nouns = ("checked stretch", "checked stretches") if detector_key in DETECTORS else ("checked photo",)
    checked = counted(sample["checked"], *nouns)
    checked = f"{sample['checked_m'] / 1000:.3g} km of checked line" if sample["checked_m"] else checked
    findings = f"{sample['confirmed']} confirmed and {sample['rejected']} rejected findings"
    return f"{findings}, and {checked}"


def verdict_in_words(comparison: dict[str, Any]) -> list[str]:
    """The verdict, and then whatever should make a reader doubt it."""
    sample, current, candidate = comparison["sample"], comparison["current"], comparison["candidate"]
    if not (sample["confirmed"] or sample["rejected"] or sample["checked"]):
        return [f"{title(comparison)}. None lies on held-out ground, so the two models could not be compared."]
    said = [
        f"{title(comparison)}. On the held-out ground it makes {counted(candidate['errors'], 'error')} against "
        f"{current['errors']}: it puts right {comparison['fixed']} and adds {comparison['broken']}."
    ]
    if not sample["checked"]:
        said.append("None of that ground was marked as checked, so a new false alarm would go unseen.")
    if not sample["confirmed"]:
        said.append("Nothing on that ground was confirmed, so a new miss would go unseen.")
    if comparison["verdict"] in (Verdict.ALIKE, Verdict.TOO_FEW) and sample["checked"] and sample["confirmed"]:
        said.append("A difference this small could be chance. Review more, and compare again.")
    if candidate["missed"] > current["missed"]:
        said.append(f"It misses more than the other model does: {candidate['missed']} against {current['missed']}.")
    if comparison["general"]["is_worse"]:
        said.append("It is clearly worse on simulated ground of other kinds, so keep it to ground like this project's.")
    if comparison["has_simulated"]:
        said.append(f"{'All' if comparison['is_simulated'] else 'Some'} of the held-out ground is simulated.")
    return said


def summary(candidate: Candidate) -> list[str]:
    return verdict_in_words(candidate.comparison) if candidate.comparison else []


def table(candidate: Candidate) -> list[tuple[str, str, str]]:
    """Each row has a title, the figure of the model that it was compared with, and the candidate's."""
    if not (comparison := candidate.comparison):
        return []
    sample, general, is_radar = comparison["sample"], comparison["general"], candidate.detector in DETECTORS
    rate = "per_km" if is_radar else "per_photo"
    own = {
        f"Missed, of {sample['confirmed']} confirmed": "missed",
        "Found, but given the wrong class": "misnamed",
        "False alarms": "false_alarms",
        f"False alarms per {'km of checked line' if is_radar else 'checked photo'}": f"false_alarms_{rate}",
        "Errors in all": "errors",
    }
    other = {
        f"Simulated ground of other kinds: missed, of {general['current']['targets']}": "missed",
        "Simulated ground of other kinds: false alarms": "false_alarms",
    }
    return [
        (heading, _figure(figures["current"][key]), _figure(figures["candidate"][key]))
        for figures, rows in ((comparison, own), (general, other))
        for heading, key in rows.items()
    ]


def _figure(value: float | None) -> str:
    return "not measured" if value is None else wording.figure(value) if value % 1 else f"{value:.0f}"


def card_with_results(
    card: Card, candidate: Candidate, examples: list[TrainingExample], comparison: dict[str, Any]
) -> Card:
    """The figures of the model that it started from are not its own, and are left off."""
    start, sample = candidate.start, comparison["sample"]
    held = counted(sample["confirmed"] + sample["rejected"], "held-out finding")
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
            "It was judged by reviewers' verdicts, not by digging, and on no real ground but that project's.",
            *(f"Of the model that it started from: {limit}" for limit in start.card["limits"]),
        ),
    )
