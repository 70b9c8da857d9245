"""A deck's figures and maps, as the pages, the API and the reports give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import pairwise
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext
from PIL import Image, ImageColor

from underfoot import units
from underfoot.analyses.deck_maps import ANALYSIS
from underfoot.geo.raster_layers import BLANK, Window, open_layer
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import AnalysisResult, Asset, LineBars, Survey
from underfoot.inspections.models.decks import bar_values
from underfoot.inspections.presentation.features import Style
from underfoot.inspections.presentation.rasters import StoredRaster, analysis_results
from underfoot.messages import Message, joined, phrase
from underfoot.pipeline.decks.detector import KEY
from underfoot.pipeline.decks.figures import MEASURES, BarValues, lengths_m

TITLES = {"attenuation_db": Message("measure", "Attenuation"), "cover_m": Message("measure", "Cover")}
# From the least value to the greatest. The worse is the darker, so that both can be read in grey.
COLOURS = {
    "attenuation_db": ("#cfe3ee", "#fee08b", "#f46d43", "#b2182b", "#4d0019"),
    "cover_m": ("#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#fde725"),
}
THRESHOLDS = (0.5, 1, 1.5, 2)
COVERS_M = (0.03, 0.04, 0.05, 0.06, 0.08, 0.1)
_VELOCITIES = {
    "calibrated": phrase("{}, calibrated on a known depth"),
    "entered": phrase("{}, entered"),
    "fitted": phrase("{}, fitted to the bars' hyperbolas"),
    "assumed": phrase("{}, assumed, so cover may be wrong by a fifth"),
}


class DeckRaster(StoredRaster):
    """One raster of a result: both maps of one antenna. `facts` are a `DeckMap`, with its `grid`."""

    @property
    def share(self) -> float:
        """Of its area, that is at the threshold or past it."""
        return self.facts["deteriorated_m2"] / (self.facts["area_m2"] or 1)

    def title(self, measure: str) -> str:
        survey = self.result.survey
        said = phrase("{}: {}, {:g} MHz (simulated)") if survey.is_simulated else phrase("{}: {}, {:g} MHz")
        return str(Message("deck_map", said, TITLES[measure], survey.name, self.facts["antenna_mhz"]))

    def key(self, measure: str) -> list[Style]:
        limits = [
            f"{edge:g} dB" if measure == "attenuation_db" else wording.depth(edge) for edge in self._edges(measure)
        ]
        between = (Message("class", "{} to {}", low.split()[0], high) for low, high in pairwise(limits))
        titles = [Message("class", "Under {}", limits[0]), *between, Message("class", "{} or more", limits[-1])]
        classes = [Style(str(title), "band", colour, 9) for title, colour in zip(titles, COLOURS[measure], strict=True)]
        return [*classes, Style(str(Message("class", "Blank: not assessed")), "band", "#ffffff", 9, dashed=True)]

    def png(self, measure: str, level: int, window: Window | None = None) -> bytes:
        with open_layer(self.path) as layer:
            (values,) = layer.read(level, window, [MEASURES.index(measure)])
        colours = np.array([ImageColor.getcolor(colour, "RGBA") for colour in COLOURS[measure]], np.uint8)
        pixels = colours[np.digitize(values, self._edges(measure))] * (values != BLANK)[..., None]
        Image.fromarray(pixels).save(png := BytesIO(), "PNG")
        return png.getvalue()

    def _edges(self, measure: str) -> Sequence[float]:
        return edges(measure, self.facts["threshold_db"])


def edges(measure: str, threshold_db: float) -> Sequence[float]:
    """The values at which its colour changes."""
    return COVERS_M if measure == "cover_m" else [threshold_db * times for times in THRESHOLDS]


def results_of(asset: Asset) -> QuerySet:
    return analysis_results(asset, ANALYSIS.key)


def surveys_of(asset: Asset) -> list[Survey]:
    """Those in which bars were looked for, latest first."""
    shown = LineBars.objects.filter(item__run__survey__asset=asset, item__is_placed=True)
    surveys = asset.surveys.filter(pk__in=shown.values("item__run__survey"))
    return sorted(surveys, key=lambda survey: survey.order, reverse=True)


@dataclass(frozen=True, eq=False)
class Deck:
    """What one survey measured. The figures are the radar's alone: no review changes them."""

    survey: Survey
    lines: dict[int, BarValues]

    @classmethod
    def of(cls, survey: Survey) -> "Deck":
        return cls(survey, bar_values(survey))

    @cached_property
    def result(self) -> AnalysisResult | None:
        return results_of(self.survey.asset).filter(survey=self.survey).first()

    @property
    def rasters(self) -> list[DeckRaster]:
        return DeckRaster.all_of([self.result] if self.result else [])

    @property
    def why_no_map(self) -> str:
        if self.result is None:
            return str(Message("no_area", "A map needs two or more positioned lines, side by side."))
        reasons = [self.result.error, *(gap["reason"] for gap in self.result.not_assessed)]
        return "" if self.rasters else wording.sentence(next(filter(None, reasons), ""))

    @cached_property
    def figures(self) -> dict[str, Any]:
        values = list(self.lines.values())
        assessed_m, deteriorated_m = lengths_m([one.bars for one in values])
        cover_m = np.concatenate([[], *(one.cover_m[one.bars.is_pick] for one in values)])
        covers_m = np.quantile(cover_m, [0, 0.1, 0.5]).round(4).tolist() if len(cover_m) else [None] * 3
        gaps = (gap for some in self.survey.lines.values_list("not_assessed", flat=True) for gap in some)
        unassessed_m = [gap["end_m"] - gap["start_m"] for gap in gaps if gap["detector"] == KEY and gap["end_m"]]
        return {
            "threshold_db": self.survey.asset.deterioration_db,
            "bars": len(cover_m),
            "assessed_m": round(assessed_m, 3),
            "deteriorated_m": round(deteriorated_m, 3),
            "share": round(deteriorated_m / assessed_m, 4) if assessed_m else None,
            "not_assessed_m": round(sum(unassessed_m), 3),
            **dict(zip(("least_cover_m", "thinnest_tenth_m", "median_cover_m"), covers_m, strict=True)),
        }

    def facts(self) -> list[tuple[str, str]]:
        figures = self.figures
        if figures["share"] is None:
            return [(gettext("Deterioration"), gettext("Not assessed: no mat of bars could be judged on any line."))]
        of_area = [
            Message("deck", "{} of the {} that was mapped", wording.share(one.share), _area(one.facts["area_m2"]))
            for one in self.rasters
        ]
        of_length = wording.share(figures["share"]), wording.metres(figures["assessed_m"])
        covers = (wording.depth(figures[name]) for name in ("median_cover_m", "thinnest_tenth_m", "least_cover_m"))
        speeds = {(one.velocity_source, wording.speed(one.velocity_m_per_ns)) for one in self.lines.values()}
        facts = {
            gettext("Deterioration"): joined(
                [*of_area, Message("deck", "{} of the {} of line that was assessed", *of_length)]
            ),
            gettext("Threshold"): Message(
                "deck", "{:g} dB of attenuation, corrected for depth", figures["threshold_db"]
            ),
            gettext("No bar picks"): figures["not_assessed_m"]
            and Message(
                "deck", "{} of line, which is not known to be sound", wording.metres(figures["not_assessed_m"])
            ),
            gettext("Bar picks"): f"{figures['bars']:,}",
            gettext("Cover"): Message("deck", "Median {}; a tenth is under {}; the least is {}", *covers),
            gettext("Velocity"): joined(
                Message("deck", _VELOCITIES[source], speed) for source, speed in sorted(speeds)
            ),
        }
        return [(title, str(text)) for title, text in facts.items() if text]


def _area(area_m2: float) -> str:
    return f"{units.of(units.of(area_m2)):,.1f} {units.current().symbol}²"
