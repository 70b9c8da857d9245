"""Every route, and the least that a caller must be to use it. A new route must be entered here."""

from dataclasses import dataclass

from django.urls import URLResolver, get_resolver

ROLES = ["nobody", "outsider", "viewer", "inspector", "manager", "administrator"]

# A bare name is a GET. A page's forms have their own roles, and their own test.
_PAGES = {
    "nobody": """healthz metrics lost-password new-password sign-in sign-in-code sign-on sign-on-return POST:sign-out
        POST:language""",
    "outsider": "own-alerts confirm-address projects account second-factor audit source nearby status",
    "viewer": """project-summary
        project members asset segments findings linked gaps surveys compare work rules reports settings segment
        layers
        utility-plan utility-run photo-panel finding span survey line review-panel radargram photo models candidate""",
    "inspector": "review upload draft field-check spot-check",
    "manager": "new-asset geometry project-alerts project-audit",
    "administrator": "users",
}
_API = {
    "nobody": "schema docs POST:sign-in",
    "outsider": """detectors rules status token-list DELETE:token-detail POST:password POST:project-list overview-map
        features-landing features-api features-conformance features-collections features-collection features-types""",
    "viewer": """project-list project-detail membership-list overview-list rule-set-list rule-set-detail
        rule-set-in-force map-place map-sheet map-strip map-tile
        asset-list asset-detail asset-segments asset-structures asset-work-lengths
        survey-list survey-detail survey-compare survey-deletion transfer-detail file-detail file-original
        result-list result-detail result-file map-slices slice-tile slice-overlay slice-nearest
        map-mosaics mosaic-sheets mosaic-tile photo-values finding-views finding-view
        map-decks deck-detail deck-bars deck-tile
        layer-strip layer-figures layer-residuals layer-samples interface-detail layer-correction-list core-list
        line-list line-detail photo-list photo-detail photo-picture
        radargram-detail radargram-neighbour radargram-tile radargram-window
        finding-list finding-detail finding-crop linked-line-list linked-line-detail span-list span-detail
        span-reviews utility-run-list utility-run-detail sign-off-list
        defect-list defect-detail defect-near defect-queue defect-reviews defect-timeline
        review-list review-detail check-list check-detail check-photo check-hit-rates
        report-list report-detail report-file POST:report-list
        model-list model-detail model-file learning-detail learning-data-set
        project-summary-pdf project-summary-csv features-items features-item
        checked-stretch-list review-offer-detail group-role-list""",
    "inspector": """POST:survey-list POST:survey-drafts PATCH:survey-detail POST:survey-read POST:survey-start
        POST:transfer-list PATCH:transfer-detail DELETE:transfer-detail
        POST:survey-cancel POST:survey-retry POST:survey-rerun POST:survey-setup POST:survey-flight
        POST:survey-positioning POST:survey-tie-points POST:survey-track PUT:line-known-depths
        POST:finding-list POST:finding-box POST:finding-velocity
        POST:finding-known-depth POST:review-undo POST:span-reviews
        POST:defect-reviews POST:defect-review-many POST:defect-checks POST:defect-merge POST:defect-split
        POST:defect-assign POST:asset-assign
        POST:utility-run-list PATCH:utility-run-detail DELETE:utility-run-detail POST:utility-run-review
        POST:utility-run-join POST:utility-run-restore POST:sign-off-list
        POST:layer-correction-list DELETE:layer-correction-detail POST:core-list POST:core-table DELETE:core-detail
        POST:checked-stretch-list DELETE:checked-stretch-detail""",
    "manager": """POST:group-role-list DELETE:group-role-detail
        PATCH:project-detail POST:membership-list DELETE:membership-detail POST:rule-set-list audit-list
        DELETE:project-detail POST:project-logo DELETE:project-logo
        POST:asset-list PATCH:asset-detail DELETE:asset-detail POST:asset-design POST:asset-geometry POST:asset-markers
        POST:asset-segments POST:asset-structures PUT:asset-structures DELETE:survey-detail
        PUT:layer-design
        POST:model-list POST:model-import DELETE:model-detail POST:model-promote POST:model-compare
        webhook-list POST:webhook-list DELETE:webhook-detail POST:webhook-test delivery-list POST:delivery-retry
        POST:learning-roll-back POST:learning-rerun""",
    "administrator": "user-list POST:user-list PATCH:user-detail",
}
LEAST_ROLE = {
    (method.lower() or "get", prefix + name): role
    for prefix, table in (("", _PAGES), ("api:", _API))
    for role, words in table.items()
    for method, _, name in (word.rpartition(":") for word in words.split())
}


@dataclass(frozen=True)
class Route:
    method: str
    name: str
    pattern: str
    parameters: tuple[str, ...]


def every_route(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from every_route(entry, f"{entry.namespace}:" if entry.namespace else prefix)
            continue
        pattern, parameters = str(entry.pattern).lstrip("^"), tuple(entry.pattern.regex.groupindex)
        for method in _methods(entry.callback):
            yield Route(method, f"{prefix}{entry.name}", pattern, parameters)


def _methods(view):
    if hasattr(view, "actions"):
        return [method for method in view.actions if method != "head"]
    if hasattr(view, "cls"):
        return [method for method in ("get", "post", "put", "patch", "delete") if hasattr(view.cls, method)]
    return ["get" if "get" in getattr(getattr(view, "view_class", None), "http_method_names", ["get"]) else "post"]
