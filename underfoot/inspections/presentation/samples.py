"""The samples from trial pits, the indices that they calibrate, and their residuals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan

from django.utils.translation import gettext

from underfoot.analyses.layers import SampleKind
from underfoot.inspections.formatting import wording
from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.models import Asset
from underfoot.inspections.models.layers import Core
from underfoot.inspections.presentation.tables import Column, lines
from underfoot.messages import Message
from underfoot.pipeline.layers.samples import FEWEST, IndexFit, fit_index

USED = Message("sample_used", "Calibrates")
UNTRACKED = Message("sample_untracked", "Not used: no pass gave this index here")
TOO_FEW = Message("sample_too_few", "Not used yet: it takes {} samples, from better and worse places", FEWEST)
UNSOUND = Message("sample_unsound", "Not used: the index does not follow the samples")
HOW_TO_READ = Message(
    "samples",
    "A straight line is fitted from the index to the samples. A residual is its value less the sample's, in percentage "
    "points. That with the other samples is the error to expect elsewhere. The charts still show the relative index.",
)


@dataclass(frozen=True)
class SampleResidual:
    core: Core
    kind: SampleKind
    use: Message
    index: float | None = None
    fit: IndexFit | None = None  # of the samples that it is one of
    held_out: float | None = None  # the line through the other samples, less this one

    @property
    def percent(self) -> float:
        return self.core.samples[self.kind.key]

    @property
    def residual(self) -> float | None:
        return None if self.fit is None or self.index is None else self.fit.percent(self.index) - self.percent


def residuals(asset: Asset) -> list[SampleResidual]:
    analysis = analysis_for(asset)
    cores = list(asset.cores.exclude(samples={})) if analysis and analysis.sample_kinds else []
    found = [one for kind in (analysis.sample_kinds if analysis else ()) for one in _of_kind(kind, cores)]
    return sorted(found, key=lambda one: (one.core.chainage_m, one.core.pk))


def _of_kind(kind: SampleKind, cores: Sequence[Core]) -> Iterator[SampleResidual]:
    groups: dict[int | None, list[Core]] = defaultdict(list)
    for core in (one for one in cores if kind.key in one.samples):
        if not (reading := core.readings.get(kind.measure)):
            yield SampleResidual(core, kind, UNTRACKED)
        elif kind.within_days is not None and reading["days_apart"] > kind.within_days:
            stale = Message("sample_stale", "Not used: taken over {} days from the survey", kind.within_days)
            yield SampleResidual(core, kind, stale, reading["index"])
        else:
            groups[_survey_of(core, kind)].append(core)
    for some in groups.values():
        indices = [one.readings[kind.measure]["index"] for one in some]
        fit = fit_index(indices, [one.samples[kind.key] for one in some])
        use = TOO_FEW if fit is None else USED if fit.is_sound else UNSOUND
        for at, core in enumerate(some):
            held_out = None if fit is None or isnan(fit.held_out[at]) else fit.held_out[at]
            yield SampleResidual(core, kind, use, indices[at], fit, held_out)


def _survey_of(core: Core, kind: SampleKind) -> int | None:
    """That which the sample can calibrate; or None for all."""
    return None if kind.within_days is None else core.readings[kind.measure]["survey"]


class Calibrations:
    """The sound fits of an asset's indices."""

    def __init__(self, asset: Asset) -> None:
        used = (one for one in residuals(asset) if one.use is USED)
        self._fits = {(one.kind.measure, _survey_of(one.core, one.kind)): one.fit for one in used}

    def of(self, measure: str, survey: int) -> IndexFit | None:
        return self._fits.get((measure, survey)) or self._fits.get((measure, None))


def _signed(points: float | None) -> str:
    return "" if points is None else f"{points:+z.1f}"


def columns(asset: Asset) -> tuple[Column, ...]:
    def place(one: SampleResidual) -> str:
        return lines(wording.chainage(asset, one.core.chainage_m), wording.offset(one.core.offset_m))

    return (
        Column(gettext("Core or pit"), "text", lambda one: lines(one.core.name, str(one.core.taken_on))),
        Column(gettext("Where"), "whole", place),
        Column(gettext("Measure"), "text", lambda one: one.kind.title),
        Column(gettext("In the sample"), "number", lambda one: f"{one.percent:g}%"),
        Column(gettext("Relative index"), "number", lambda one: "" if one.index is None else f"{one.index:.2f}"),
        Column(gettext("Residual"), "number", lambda one: _signed(one.residual)),
        Column(gettext("With the other samples"), "number", lambda one: _signed(one.held_out)),
        Column(gettext("Use"), "prose", lambda one: one.use),
    )
