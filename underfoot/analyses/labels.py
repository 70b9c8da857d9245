"""The classes of finding, and which of them may be mistaken for each other."""

from underfoot.analyses import marked
from underfoot.analyses.registry import LINE_SEARCHES, PHOTO_SEARCHES, SEARCHES

_SOUGHT = [label for search in SEARCHES.values() for label in search.labels]
TITLES = {label.key: label.title for label in (*marked.LABELS, *_SOUGHT)}
_ON_LINES = {label.key: label for search in LINE_SEARCHES.values() for label in search.labels}

# Not defects, unless a rule or the asset's minimum cover says so.
INVENTORY = tuple(key for key, label in _ON_LINES.items() if label.is_point)
BODIES = tuple(key for key, label in _ON_LINES.items() if not label.is_point)
ON_PHOTOS = tuple(dict.fromkeys(key for search in PHOTO_SEARCHES.values() for key in search.label_keys))
_ALONE = {label.key for label in _SOUGHT if label.stands_alone}
FAMILIES = {
    label: (label,) if label in _ALONE else tuple(other for other in kind if other not in _ALONE)
    for kind in (INVENTORY, BODIES, ON_PHOTOS)
    for label in kind
}

# Only people mark these, on photos. So they do a project's own classes, whose key is OWN and then the title.
MARKED = tuple(label.key for label in marked.LABELS if label.key not in FAMILIES)
OWN = "own:"


def is_own(label: str) -> bool:
    return label.startswith(OWN)


def is_on_photos(label: str) -> bool:
    return label in ON_PHOTOS or label in MARKED or is_own(label)


def family_of(label: str) -> tuple[str, ...]:
    """The classes that may be one thing. A marked one stands alone, so that a crack never takes a boil's place."""
    return FAMILIES.get(label, (label,))
