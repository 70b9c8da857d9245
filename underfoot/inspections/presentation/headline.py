"""What a manager should know first, in a few sentences."""

from underfoot import units
from underfoot.analyses.registry import SEARCHES
from underfoot.inspections.formatting.wording import counted, metres, sentence, share, unseen
from underfoot.inspections.models import Asset, Change, ModelVersion, Project, Rating, Span
from underfoot.inspections.presentation import rows
from underfoot.inspections.presentation.rows import Summary
from underfoot.inspections.presentation.scopes import ReportScope


def piece(asset: Asset) -> str:
    return "segment" if asset.is_linear else "cell"


def subject(asset: Asset, part: ReportScope) -> str:
    """What a file is about, for a title."""
    flag = " (simulated data)" if rows.is_simulated(asset) and "simulated" not in asset.name.lower() else ""
    return asset.name + (part.title and f", {part.title}") + flag


def job(project: Project) -> str:
    """Blank if it has neither a client nor a job number."""
    named = (("Client", project.client), ("Job", project.job_number))
    return " · ".join(f"{title}: {text}" for title, text in named if text)


def verdict(asset: Asset, summary: Summary) -> str:
    """The headline of a report. It never says that all is well of more than was assessed."""
    said, count = _by_segments(asset, summary), summary.unsegmented_urgent
    if not count:
        return said
    return f"{counted(count, 'defect')} in no {piece(asset)} {'needs' if count == 1 else 'need'} action now. {said}"


def _by_segments(asset: Asset, summary: Summary) -> str:
    for rating, singular, plural in (
        (Rating.ACT_NOW, "needs action now", "need action now"),
        (Rating.VERIFY, "has findings to verify", "have findings to verify"),
        (Rating.PLAN, "needs work planned", "need work planned"),
        (Rating.MONITOR, "is to be monitored", "are to be monitored"),
    ):
        if count := summary.segments[rating]:
            return f"{counted(count, piece(asset))} {singular if count == 1 else plural}."
    if summary.possible and not summary.defects + summary.spans:
        return f"{sentence(unseen(summary.possible))}, so this ground is not known to be clear."
    if not summary.has_ground:
        if summary.defects:
            return f"{counted(summary.defects, 'defect')} found. This asset has no geometry yet, so no ground is rated."
        return "This asset has no geometry yet, so nothing is rated."
    if found := summary.defects + summary.spans:
        return f"{counted(found, 'defect')} found, in no {piece(asset)} of this asset."
    if not summary.coverage and summary.inventory > summary.unsegmented:
        return "Pipes, bars or conductors were found, but no ground could be assessed for defects."
    if not summary.coverage:
        return f"No part of {summary.title or 'this asset'} is known to have been assessed."
    if summary.unassessed or summary.coverage < 1:
        return f"No defect was found in the {share(summary.coverage)} that was assessed."
    return "No defect was found."


def remarks(asset: Asset, summary: Summary) -> list[str]:
    unrated = summary.unsegmented if summary.has_ground else 0
    astray = "between segments, off this asset" if summary.between_m else "off this asset"
    rated = summary.unassessed - summary.segments[Rating.NOT_ASSESSED]
    rated_too = (
        f" That includes {rated:,} rated for what was found in part of {'it' if rated == 1 else 'them'}."
        if rated
        else ""
    )
    counts = [
        (summary.defects - summary.unreviewed, "defect", " confirmed on review."),
        (summary.unreviewed, "suspected defect", ", not yet reviewed."),
        (summary.possible, "possible finding", " that nobody has looked at: too doubtful to rate, and not ruled out."),
        (summary.overdue, "defect", " overdue."),
        (summary.spans, "span", " shallower than designed, or not detected."),
        (summary.inventory, "pick", " of pipes, bars or conductors: inventory, and not rated."),
        (summary.rejected, "finding", " rejected on review, and not counted."),
        (summary.repaired, "defect", " repaired, and not counted."),
        (unrated, "finding", f" {astray} or with no position, which no {piece(asset)}'s rating reflects."),
        (summary.unassessed, piece(asset), f" not assessed, which does not mean healthy.{rated_too}"),
        (summary.unplaced, "radar line", " with no position, which no coverage includes."),
        (summary.unplaced_photos, "photo", " with no footprint, which no coverage includes."),
        (summary.unsearched_photos, "photo", " not searched, or only in part."),
        (summary.unread, "file", " could not be read."),
    ]
    said = [f"{metres(summary.affected_m)} affected in all."] if summary.affected_m else []
    said += [counted(count, noun) + rest for count, noun, rest in counts if count]
    if summary.between_m:
        said.append(f"{metres(summary.between_m)} lies in no segment, so no rating speaks for it.")
    if changes := [
        f"{summary.changes[key]:,} {title.lower()}" for key, title in Change.choices if key in summary.changes
    ]:
        said.append(f"Of the open defects, by the latest survey: {', '.join(changes)}.")
    if unseen := rows.spans(asset).filter(kind=Span.Kind.NOT_SURVEYED).count():
        said.append(f"No line crossed {counted(unseen, 'span')} of the asset's design, so no rating speaks for them.")
    said += [f"Not everything could be assessed. {reason}." for reason in summary.reasons]
    if summary.not_sought:
        said.append(f"Not looked for, and so not ruled out: {'; '.join(summary.not_sought).lower()}.")
    return said


def trust(model: ModelVersion) -> str:
    """The level alone would promise too much."""
    level = f"{SEARCHES[model.detector].title}: the detector was {model.evidence}."
    return " ".join([level, *map(units.converted, model.gravest_limits)])


def cautions(asset: Asset) -> list[str]:
    """The level of evidence behind each model that ran, and what follows from it."""
    said = list(dict.fromkeys(map(trust, rows.models(asset))))
    seen = {"radar echoes": rows.lines(asset), "photos": rows.photos(asset)}
    if read := " and ".join(name for name, some in seen.items() if some.exists()):
        said.append(f"Findings are a machine's reading of {read}. Check on site before acting, or deciding not to.")
    return said
