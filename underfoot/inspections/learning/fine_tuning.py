"""A candidate's job: train it, set its threshold, and compare it with the model in use."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

from underfoot.detectors import devices
from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import Entry
from underfoot.errors import InputError
from underfoot.inspections import model_versions, storage
from underfoot.inspections.jobs import leases
from underfoot.inspections.learning import candidates, comparison_text, dataset
from underfoot.inspections.models import ModelVersion
from underfoot.inspections.models.learning import Candidate
from underfoot.training import exchange
from underfoot.training.adapting import comparison, rehearsal
from underfoot.training.adapting.training_examples import (
    Subset,
    TrainingExample,
    of_subset,
    sizes,
    spans_taught,
    untaught,
)

TRAINING_SHARE = 0.85  # of the job


def train_and_compare(lease: leases.Lease) -> None:
    candidate: Candidate = lease.job
    examples = dataset.examples_of(candidate.project, candidate.detector, candidate.split)
    baseline = model_versions.current_model(candidate.project, candidate.detector)
    if baseline == candidate.model:
        baseline = model_versions.shipped_model(candidate.detector)
    rival = getattr(baseline, "candidate", None)
    judging = [untaught(untaught(example, candidate.taught), rival.taught if rival else {}) for example in examples]
    if candidate.model:
        entry = model_versions.entry_of(candidate.model)
        if candidate.is_imported:
            exchange.try_out(entry.model_folder)
        with lease.settling(baseline=baseline, comparison=_compared(entry, baseline, judging, lease, 0)):
            return
    with storage.Scratch() as folder:
        entry = _trained(candidate, examples, folder, lambda share: lease.report(TRAINING_SHARE * share))
        result = _compared(entry, baseline, judging, lease, TRAINING_SHARE)
        card = comparison_text.card_with_results(entry.card, candidate, examples, result)
        card.save(folder)
        with lease.settling(baseline=baseline, comparison=result, taught=spans_taught(examples)):
            Candidate.objects.filter(pk=candidate.pk).update(**candidates.stored(folder, card.evidence, card.name))


def _trained(
    candidate: Candidate, examples: list[TrainingExample], folder: Path, report: Callable[[float], None]
) -> Entry:
    if not all(map(find_spec, ("torch", "ultralytics"))):
        raise InputError(candidates.NO_TRAINER)
    from underfoot.training.adapting.tuning import fine_tune  # Only now: a process that has torch must not fork.

    candidates.require_enough(examples, candidate.split)
    start, taught = model_versions.entry_of(candidate.start), of_subset(examples, Subset.TRAIN)
    device, began_s = "cuda" if devices.device() == "cuda" else "cpu", time.process_time()
    card = fine_tune(start, taught, candidate.steps, folder, device, report)
    training = card.training | {"cpu_seconds": round(time.process_time() - began_s), "taught": sizes(taught)}
    card = replace(
        card, training=training, threshold=start.card.threshold, possible_threshold=start.card.possible_threshold
    )
    card.save(folder)
    entry, tuning = replace(start, folder=folder), of_subset(examples, Subset.TUNE)
    guesses = comparison.guess_all(entry, tuning, -min(comparison.SHIFTS), lambda: report(1))
    _shifted(card, comparison.best_shift(entry, tuning, guesses)).save(folder)
    return replace(start, folder=folder)


def _shifted(card: Card, shift: float) -> Card:
    def moved(threshold: float) -> float:
        return round(min(max(threshold + shift, 0.1), 0.96), 2)

    return replace(
        card,
        threshold=moved(card.threshold),
        possible_threshold=card.possible_threshold and moved(card.possible_threshold),
    )


def _compared(
    entry: Entry, baseline: ModelVersion, examples: list[TrainingExample], lease: leases.Lease, begun: float
) -> dict[str, Any]:
    judging, both, done = of_subset(examples, Subset.JUDGE), (model_versions.entry_of(baseline), entry), count(1)

    def report() -> None:
        lease.report(begun + (1 - begun) * next(done) / (2 * len(judging) + 2))

    errors, general = [], []
    for one in both:
        errors.append(comparison.count_errors(one, judging, comparison.guess_all(one, judging, report=report)))
        general.append(rehearsal.examine(one))
        report()
    return comparison.compare(entry, judging, *errors) | {
        "is_simulated": bool(judging) and all(example.is_simulated for example in judging),
        "has_simulated": any(example.is_simulated for example in judging),
        "general": {"current": general[0], "candidate": general[1], "is_worse": comparison.has_forgotten(*general)},
    }
