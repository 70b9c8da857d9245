"""The classes of finding, and which of them may be mistaken for each other."""

from underfoot.analyses.registry import LINE_SEARCHES, PHOTO_SEARCHES, SEARCHES

TITLES = {label.key: label.title for search in SEARCHES.values() for label in search.labels}
_ON_LINES = {label.key: label for search in LINE_SEARCHES.values() for label in search.labels}

# Not defects, unless a rule or the asset's minimum cover says so.
INVENTORY = tuple(key for key, label in _ON_LINES.items() if label.is_point)
BODIES = tuple(key for key, label in _ON_LINES.items() if not label.is_point)
ON_PHOTOS = tuple(dict.fromkeys(key for search in PHOTO_SEARCHES.values() for key in search.label_keys))
FAMILIES = {label: family for family in (INVENTORY, BODIES, ON_PHOTOS) for label in family}
