"""What the map asks of mosaics: which there are, their sheets, and a tile of one."""

from io import BytesIO
from typing import Any

from underfoot.analyses.mosaic import ANALYSIS, DRAPED
from underfoot.geo.raster_layers import Window
from underfoot.inspections.models import AnalysisResult, Asset, Status
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.presentation.rasters import StoredRaster
from underfoot.messages import Message, phrase
from underfoot.pipeline.mosaics.sheets import read_sheet

# By the kind of its sheets. Of one survey's, the first is shown unasked.
_TITLES = {
    "visible": phrase("{} {}, orthomosaic"),
    DRAPED: "{} {}",
    "thermal": phrase("{} {}, thermal orthomosaic"),
    "multispectral": phrase("{} {}, one band of an orthomosaic"),
}


def listing(asset: Asset) -> dict[str, Any]:
    """It reads no sheets, of which a patrol has hundreds each day."""
    surveys = surveys_in_order(asset)
    results = AnalysisResult.objects.filter(survey__in=list(surveys), analysis=ANALYSIS.key)
    mosaics = []
    for kind, title in _TITLES.items():
        made = results.filter(status=Status.DONE, rasters__contains=[{"metadata": {"kind": kind}}])
        for pk, survey, is_simulated in made.values_list("pk", "survey", "survey__is_simulated"):
            said = str(Message("mosaic", title, surveys[survey].when, surveys[survey].name))
            mosaics.append({"result": pk, "survey": survey, "kind": kind, "title": said, "is_simulated": is_simulated})
    failed = results.filter(status=Status.FAILED).only("survey", "error")
    return {
        "mosaics": sorted(mosaics, key=lambda one: surveys[one["survey"]].order, reverse=True),
        "waiting": list(results.filter(status__in=UNDER_WAY).values_list("survey", flat=True)),
        "failed": [
            str(Message("no_mosaic", "No mosaic of {}: {}", surveys[one.survey_id], one.error)) for one in failed
        ],
    }


def sheets(result: AnalysisResult) -> list[dict[str, Any]]:
    return [one.for_the_map() | {"kind": one.facts["kind"]} for one in StoredRaster.all_of([result])]


def tile(sheet: StoredRaster, level: int, window: Window) -> bytes:
    read_sheet(sheet.path, level, window).save(webp := BytesIO(), "WEBP", quality=88, method=1)
    return webp.getvalue()
