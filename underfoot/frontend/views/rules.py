"""The rules by which an asset is rated, and their earlier versions."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext

from underfoot.analyses.labels import MARKED
from underfoot.frontend.forms.own_classes import SetOwnClasses
from underfoot.frontend.forms.rules import EditRule, RemoveRule, RestoreRules
from underfoot.frontend.views.page import about, show
from underfoot.geo.records import from_json, to_json
from underfoot.inspections.models import Asset, RuleSet
from underfoot.inspections.rating.rules import OWN_RULES, Rule, defaults, rule_set, rules_for


@about(Asset)
def rules(request: HttpRequest, asset: Asset) -> HttpResponse:
    """The rules page. `version` shows an earlier set, and `rule` the form for one rule."""
    saved = asset.project.rule_sets.filter(kind=asset.kind).select_related("user")
    versions = [*saved, RuleSet(version=0, rules=to_json(defaults(asset.kind)), note=gettext("The defaults"))]
    shown = next((one for one in versions if str(one.version) == request.GET.get("version")), versions[0])
    return show(
        request,
        "rules",
        asset,
        [EditRule, RemoveRule, RestoreRules, SetOwnClasses],
        asset=asset,
        marked_rules=_marked_rules(asset) if asset.is_patrolled else (),
        versions=versions,
        shown=shown,
        is_in_force=shown is versions[0],
        rules=[(rule, rule.description) for rule in from_json(list[Rule], shown.rules)],
    )


def _marked_rules(asset: Asset) -> list[Rule]:
    """Those that stand in for marked classes which the rules in force do not name."""
    in_force = from_json(list[Rule], rule_set(asset.project, asset.kind).rules)
    return [*(rule for rule in rules_for(asset) if set(rule.labels) & set(MARKED) and rule not in in_force), *OWN_RULES]
