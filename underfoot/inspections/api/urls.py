from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from underfoot.inspections.api import (
    accounts,
    alerts,
    assets,
    audit,
    decks,
    defects,
    findings,
    group_roles,
    layers,
    learning,
    lines,
    maps,
    mosaics,
    network,
    overview,
    photos,
    radargrams,
    reports,
    results,
    reviews,
    rules,
    slices,
    status,
    stretches,
    surveys,
    transfers,
    utility_runs,
)
from underfoot.inspections.api.features import views as features

_DOCS = "frontend/api_docs.html"  # The stock page has inline styles, which the content security policy forbids.

router = SimpleRouter()
router.register("tokens", accounts.Tokens)
router.register("users", accounts.Users)
router.register("projects", accounts.Projects)
router.register("projects", network.Summaries, "project-summary")
router.register("memberships", accounts.Memberships)
router.register("group-roles", group_roles.GroupRoles, "group-role")
router.register("webhooks", alerts.Webhooks)
router.register("deliveries", alerts.Deliveries)
router.register("audit", audit.AuditEntries, "audit")
router.register("assets", assets.Assets)
router.register("surveys", surveys.Surveys)
router.register("transfers", transfers.Transfers)
router.register("files", surveys.Files, "file")
router.register("lines", lines.Lines, "line")
router.register("photos", photos.Photos)
router.register("results", results.Results, "result")
router.register("radargrams", radargrams.Radargrams, "radargram")
router.register("findings", findings.Findings)
router.register("defects", defects.Defects)
router.register("reviews", reviews.Reviews)
router.register("checks", reviews.Checks, "check")
router.register("rule-sets", rules.RuleSets, "rule-set")
router.register("linked-lines", findings.LinkedLines, "linked-line")
router.register("utility-runs", utility_runs.UtilityRuns, "utility-run")
router.register("sign-offs", utility_runs.SignOffs, "sign-off")
router.register("spans", findings.Spans)
router.register("maps", maps.Maps, "map")
router.register("layers", layers.Layers, "layer")
router.register("interfaces", layers.Interfaces, "interface")
router.register("layer-corrections", layers.LayerCorrections, "layer-correction")
router.register("cores", layers.Cores, "core")
router.register("slices", slices.SliceSets, "slice")
router.register("mosaics", mosaics.Mosaics, "mosaic")
router.register("decks", decks.Decks, "deck")
router.register("overview", overview.Overview, "overview")
router.register("reports", reports.Reports)
router.register("models", learning.Models, "model")
router.register("learning", learning.Learning, "learning")
router.register("checked-stretches", stretches.CheckedStretches, "checked-stretch")
router.register("review-offers", stretches.Offers, "review-offer")

app_name = "api"
urlpatterns = [
    path("auth/token/", accounts.SignIn.as_view(), name="sign-in"),
    path("auth/password/", accounts.Password.as_view(), name="password"),
    path("detectors/", reports.detectors, name="detectors"),
    path("rules/", reports.rules, name="rules"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema", template_name=_DOCS), name="docs"),
    path("features/", include(features)),
    *network.urlpatterns,
    *status.urlpatterns,
    *router.urls,
]
