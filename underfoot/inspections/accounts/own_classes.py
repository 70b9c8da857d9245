"""The classes that a project defines for marking on photos, beside those that every project has."""

import re
from collections.abc import Sequence

from django.db import transaction

from underfoot.analyses.labels import FAMILIES, MARKED, ON_PHOTOS, OWN, TITLES, is_own
from underfoot.errors import InputError
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Project

MOST_CLASSES, LONGEST_TITLE = 12, 40
_UNFIT = re.compile(r'^\W|[,;"]')  # Lists of classes are parted by commas, and a spreadsheet takes "=" for a formula.


@transaction.atomic
def set_own_classes(project: Project, titles: Sequence[str]) -> None:
    """A class that is left out can no longer be marked. What has been marked as one keeps it, and its rules."""
    known = {title.casefold() for title in TITLES.values()}
    spelled = {title.casefold(): title for title in project.own_classes}
    kept: dict[str, str] = {}
    for title in filter(None, (" ".join(typed.split()) for typed in titles)):
        if len(title) > LONGEST_TITLE or _UNFIT.search(title) or not title.isprintable():
            raise InputError(
                "A class's name starts with a letter or a digit, has no comma, semicolon or quotation mark, and has at "
                "most {} characters. “{}” does not fit that.",
                LONGEST_TITLE,
                title[: 2 * LONGEST_TITLE],
            )
        if title.casefold() in known:
            raise InputError("Every project already has the class “{}”.", title)
        kept.setdefault(title.casefold(), spelled.get(title.casefold(), title))  # Another spelling is another class.
    if len(kept) > MOST_CLASSES:
        raise InputError("A project may have at most {} classes of its own.", MOST_CLASSES)
    project.own_classes = list(kept.values())
    project.save(update_fields=["own_classes"])
    audit.record("project.changed", project, own_classes=", ".join(project.own_classes))


def photo_labels(asset_id: int) -> tuple[str, ...]:
    """Every class that can be marked on an asset's photos."""
    return *ON_PHOTOS, *MARKED, *_own_labels(Project.objects.only("own_classes").get(assets=asset_id))


def rule_labels(project: Project) -> tuple[str, ...]:
    """Every class that its rules may name. One that it has dropped stays while any version of them names it."""
    named = (label for saved in project.rule_sets.all() for rule in saved.rules for label in rule["labels"])
    return tuple(dict.fromkeys((*FAMILIES, *MARKED, *_own_labels(project), *filter(is_own, named))))


def _own_labels(project: Project) -> list[str]:
    return [OWN + title for title in project.own_classes]
