"""What a manager should know first, in a few sentences."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext, ngettext

from underfoot import units
from underfoot.analyses.layers import LayerTracking
from underfoot.analyses.registry import MEASUREMENTS, SEARCHES
from underfoot.inspections.formatting.wording import marked_if_simulated, metres, share
from underfoot.inspections.models import Asset, Change, ModelVersion, Project, Rating, SegmentFigure, Span
from underfoot.inspections.presentation import rows
from underfoot.inspections.presentation.asset_totals import Summary
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.messages import reworded


def subject(asset: Asset, part: ReportScope) -> str:
    """What a file is about, for a title."""
    return marked_if_simulated(asset.name + (part.title and f", {part.title}"), rows.is_simulated(asset))


def job(project: Project) -> str:
    """Blank if it has neither a client nor a job number."""
    named = ((gettext("Client"), project.client), (gettext("Job"), project.job_number))
    return " · ".join(gettext("{title}: {text}").format(title=title, text=text) for title, text in named if text)


def verdict(asset: Asset, summary: Summary) -> str:
    """The headline of a report. It never says that all is well of more than was assessed."""
    said, count = _by_segments(asset, summary), summary.unsegmented_urgent
    if not count:
        return said
    if asset.is_linear:
        return ngettext(
            "{count:,} defect in no segment needs action now. {said}",
            "{count:,} defects in no segment need action now. {said}",
            count,
        ).format(count=count, said=said)
    return ngettext(
        "{count:,} defect in no cell needs action now. {said}",
        "{count:,} defects in no cell need action now. {said}",
        count,
    ).format(count=count, said=said)


def _worst_segments(rating: str, count: int) -> str:
    if rating == Rating.ACT_NOW:
        return ngettext("{count:,} segment needs action now.", "{count:,} segments need action now.", count).format(
            count=count
        )
    if rating == Rating.VERIFY:
        return ngettext(
            "{count:,} segment has findings to verify.", "{count:,} segments have findings to verify.", count
        ).format(count=count)
    if rating == Rating.PLAN:
        return ngettext("{count:,} segment needs work planned.", "{count:,} segments need work planned.", count).format(
            count=count
        )
    return ngettext("{count:,} segment is to be monitored.", "{count:,} segments are to be monitored.", count).format(
        count=count
    )


def _worst_cells(rating: str, count: int) -> str:
    if rating == Rating.ACT_NOW:
        return ngettext("{count:,} cell needs action now.", "{count:,} cells need action now.", count).format(
            count=count
        )
    if rating == Rating.VERIFY:
        return ngettext(
            "{count:,} cell has findings to verify.", "{count:,} cells have findings to verify.", count
        ).format(count=count)
    if rating == Rating.PLAN:
        return ngettext("{count:,} cell needs work planned.", "{count:,} cells need work planned.", count).format(
            count=count
        )
    return ngettext("{count:,} cell is to be monitored.", "{count:,} cells are to be monitored.", count).format(
        count=count
    )


def _by_segments(asset: Asset, summary: Summary) -> str:
    for rating in rows.NEEDING_WORK:
        if count := summary.segments[rating]:
            return (_worst_segments if asset.is_linear else _worst_cells)(rating, count)
    if summary.possible and not summary.defects + summary.spans:
        return ngettext(
            "Nobody has looked at {count:,} possible finding, so this ground is not known to be clear.",
            "Nobody has looked at {count:,} possible findings, so this ground is not known to be clear.",
            summary.possible,
        ).format(count=summary.possible)
    if not summary.has_ground:
        if summary.defects:
            return ngettext(
                "{count:,} defect found. This asset has no geometry yet, so no ground is rated.",
                "{count:,} defects found. This asset has no geometry yet, so no ground is rated.",
                summary.defects,
            ).format(count=summary.defects)
        return gettext("This asset has no geometry yet, so nothing is rated.")
    if found := summary.defects + summary.spans:
        if asset.is_linear:
            return ngettext(
                "{count:,} defect found, in no segment of this asset.",
                "{count:,} defects found, in no segment of this asset.",
                found,
            ).format(count=found)
        return ngettext(
            "{count:,} defect found, in no cell of this asset.",
            "{count:,} defects found, in no cell of this asset.",
            found,
        ).format(count=found)
    if not summary.coverage and summary.inventory > summary.unsegmented:
        return gettext("Pipes, bars or conductors were found, but no ground could be assessed for defects.")
    if not summary.coverage and summary.title:
        return gettext("No part of {part} is known to have been assessed.").format(part=summary.title)
    if not summary.coverage:
        return gettext("No part of this asset is known to have been assessed.")
    if summary.unassessed or summary.coverage < 1:
        return gettext("No defect was found in the {share} that was assessed.").format(share=share(summary.coverage))
    return gettext("No defect was found.")


def _on_findings(summary: Summary) -> Iterator[str]:
    if count := summary.defects - summary.unreviewed:
        yield ngettext("{count:,} defect confirmed on review.", "{count:,} defects confirmed on review.", count).format(
            count=count
        )
    if count := summary.unreviewed:
        yield ngettext(
            "{count:,} suspected defect, not yet reviewed.", "{count:,} suspected defects, not yet reviewed.", count
        ).format(count=count)
    if count := summary.possible:
        yield ngettext(
            "{count:,} possible finding that nobody has looked at: too doubtful to rate, and not ruled out.",
            "{count:,} possible findings that nobody has looked at: too doubtful to rate, and not ruled out.",
            count,
        ).format(count=count)
    if count := summary.overdue:
        yield ngettext("{count:,} defect overdue.", "{count:,} defects overdue.", count).format(count=count)
    if count := summary.spans:
        yield ngettext(
            "{count:,} span shallower than designed, or not detected.",
            "{count:,} spans shallower than designed, or not detected.",
            count,
        ).format(count=count)
    if count := summary.inventory:
        yield ngettext(
            "{count:,} pick of pipes, bars or conductors: inventory, and not rated.",
            "{count:,} picks of pipes, bars or conductors: inventory, and not rated.",
            count,
        ).format(count=count)
    if count := summary.rejected:
        yield ngettext(
            "{count:,} finding rejected on review, and not counted.",
            "{count:,} findings rejected on review, and not counted.",
            count,
        ).format(count=count)
    if count := summary.repaired:
        yield ngettext(
            "{count:,} defect repaired, and not counted.", "{count:,} defects repaired, and not counted.", count
        ).format(count=count)


def _in_no_segment(asset: Asset, summary: Summary) -> str:
    count = summary.unsegmented
    if not asset.is_linear:
        return ngettext(
            "{count:,} finding off this asset or with no position, which no cell's rating reflects.",
            "{count:,} findings off this asset or with no position, which no cell's rating reflects.",
            count,
        ).format(count=count)
    if summary.between_m:
        return ngettext(
            "{count:,} finding between segments, off this asset or with no position, which no segment's rating "
            "reflects.",
            "{count:,} findings between segments, off this asset or with no position, which no segment's rating"
            " reflects.",
            count,
        ).format(count=count)
    return ngettext(
        "{count:,} finding off this asset or with no position, which no segment's rating reflects.",
        "{count:,} findings off this asset or with no position, which no segment's rating reflects.",
        count,
    ).format(count=count)


def _not_assessed(asset: Asset, summary: Summary) -> Iterator[str]:
    count = summary.unassessed
    if asset.is_linear:
        yield ngettext(
            "{count:,} segment not assessed, which does not mean healthy.",
            "{count:,} segments not assessed, which does not mean healthy.",
            count,
        ).format(count=count)
    else:
        yield ngettext(
            "{count:,} cell not assessed, which does not mean healthy.",
            "{count:,} cells not assessed, which does not mean healthy.",
            count,
        ).format(count=count)
    if rated := count - summary.segments[Rating.NOT_ASSESSED]:
        yield ngettext(
            "That includes {count:,} rated for what was found in part of it.",
            "That includes {count:,} rated for what was found in part of them.",
            rated,
        ).format(count=rated)


def _on_inputs(summary: Summary) -> Iterator[str]:
    if count := summary.unplaced:
        yield ngettext(
            "{count:,} radar line with no position, which no coverage includes.",
            "{count:,} radar lines with no position, which no coverage includes.",
            count,
        ).format(count=count)
    if count := summary.unplaced_photos:
        yield ngettext(
            "{count:,} photo with no footprint, which no coverage includes.",
            "{count:,} photos with no footprint, which no coverage includes.",
            count,
        ).format(count=count)
    if count := summary.unsearched_photos:
        yield ngettext(
            "{count:,} photo not searched, or only in part.", "{count:,} photos not searched, or only in part.", count
        ).format(count=count)
    if count := summary.unread:
        yield ngettext("{count:,} file could not be read.", "{count:,} files could not be read.", count).format(
            count=count
        )


def _unchecked(asset: Asset) -> Iterator[str]:
    """What a grounding grid was not checked for, since its design does not say."""
    design = asset.design or {}
    if not (design.get("drawing") or design.get("spacing_m") or design.get("spacing_along_x_m")):
        yield gettext("No design spacing or drawing was entered, so a missing conductor would not show.")
    if not (design.get("depth_m") or asset.minimum_cover_m):
        yield gettext("No design depth was entered, so a shallow conductor would not show.")


def remarks(asset: Asset, summary: Summary) -> list[str]:
    said = (
        [gettext("{length} affected in all.").format(length=metres(summary.affected_m))] if summary.affected_m else []
    )
    said += _on_findings(summary)
    if summary.unsegmented and summary.has_ground:
        said.append(_in_no_segment(asset, summary))
    if summary.unassessed:
        said.append(" ".join(_not_assessed(asset, summary)))
    said += _on_inputs(summary)
    if summary.between_m:
        said.append(
            gettext("{length} lies in no segment, so no rating speaks for it.").format(length=metres(summary.between_m))
        )
    if changes := [
        f"{summary.changes[key]:,} {title.lower()}" for key, title in Change.choices if key in summary.changes
    ]:
        said.append(gettext("Of the open defects, by the latest survey: {changes}.").format(changes=", ".join(changes)))
    if unseen := rows.spans(asset).filter(kind=Span.Kind.NOT_SURVEYED).count():
        said.append(
            ngettext(
                "No line crossed {count:,} span of the asset's design, so no rating speaks for them.",
                "No line crossed {count:,} spans of the asset's design, so no rating speaks for them.",
                unseen,
            ).format(count=unseen)
        )
    if asset.kind == "substation" and summary.coverage:
        said += _unchecked(asset)
    said += [gettext("Not everything could be assessed. {reason}.").format(reason=reason) for reason in summary.reasons]
    if summary.not_sought:
        said.append(
            gettext("Not looked for, and so not ruled out: {kinds}.").format(
                kinds="; ".join(map(str, summary.not_sought)).lower()
            )
        )
    if asset.kind == "embankment":
        said.append(gettext("No detector looks for cracks, slides, erosion or burrows. Only people's marks show them."))
    return said


def trust(model: ModelVersion) -> str:
    """The level alone would promise too much."""
    level = gettext("{title}: the detector was {evidence}.").format(
        title=SEARCHES[model.detector].title, evidence=reworded(model.evidence)
    )
    return " ".join([level, *(units.converted(str(reworded(limit))) for limit in model.gravest_limits)])


def trust_in_layers(assets: QuerySet) -> Iterator[str]:
    """Of each kind of layer that was measured on these assets, since its figures can rate a segment."""
    for analysis in MEASUREMENTS.values():
        of_layers = SegmentFigure.objects.filter(
            survey__asset__in=assets, measure__in=[one.key for one in analysis.measures]
        )
        if isinstance(analysis, LayerTracking) and of_layers.exists():
            level = gettext("{title}: the depths of its layers were {evidence}.")
            yield " ".join(
                [
                    level.format(title=reworded(analysis.title), evidence=reworded(analysis.evidence)),
                    str(reworded(analysis.limits[0])),
                ]
            )


def cautions(asset: Asset) -> list[str]:
    """The level of evidence behind each model that ran, and what follows from it."""
    said = [*dict.fromkeys(map(trust, rows.models(asset))), *trust_in_layers(Asset.objects.filter(pk=asset.pk))]
    has_lines, has_photos = rows.lines(asset).exists(), rows.photos(asset).exists()
    if has_lines and has_photos:
        said.append(
            gettext(
                "Findings are a machine's reading of radar echoes and photos. Check on site before acting, or "
                "deciding not to."
            )
        )
    elif has_lines:
        said.append(
            gettext(
                "Findings are a machine's reading of radar echoes. Check on site before acting, or deciding not to."
            )
        )
    elif has_photos:
        said.append(
            gettext("Findings are a machine's reading of photos. Check on site before acting, or deciding not to.")
        )
    return said
