"""What the pages need to know to offer layers."""

from django import template

from underfoot.analyses.definition import Measure
from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.models import Asset, RadarLine, SegmentFigure
from underfoot.inspections.models.layers import LineLayers

register = template.Library()


@register.filter
def charted_measures(asset: Asset) -> tuple[Measure, ...]:
    """None until a layer has been tracked somewhere on it."""
    if not (asset.is_linear and (analysis := analysis_for(asset))):
        return ()
    tracked = SegmentFigure.objects.filter(survey__asset=asset, measure__in=analysis.structure.depths)
    return analysis.measures if tracked.exists() else ()


@register.filter
def interfaces(line: RadarLine) -> tuple[Measure, ...]:
    analysis = analysis_for(line.survey.asset)
    return analysis.measures[:2] if analysis and LineLayers.objects.filter(line=line).exists() else ()
