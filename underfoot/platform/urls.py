from django.http import HttpRequest, JsonResponse
from django.urls import include, path

from underfoot.inspections.jobs.health import readiness
from underfoot.platform.metrics import metrics


def healthz(request: HttpRequest) -> JsonResponse:
    parts = readiness()
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)


urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", include("underfoot.inspections.api.urls")),
    path("", include("underfoot.frontend.urls")),
]
