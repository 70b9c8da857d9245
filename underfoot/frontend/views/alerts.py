"""A user's own alerts, a project's webhooks with their log, and the pages to which links in e-mails lead."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from underfoot.errors import InputError
from underfoot.frontend.forms import alerts as forms
from underfoot.frontend.views.page import about, paged, show
from underfoot.inspections.alerts import account_links, deliveries
from underfoot.inspections.models import Project, Role
from underfoot.inspections.models.alerts import Delivery


@never_cache
@login_required
def own_alerts(request: HttpRequest) -> HttpResponse:
    sent = deliveries.for_the_log(request.user.deliveries.exclude(status=Delivery.Progress.DROPPED))
    context = {"page": paged(request, sent), "has_mail": bool(settings.EMAIL_HOST)}
    return show(request, "own_alerts", request.user, [forms.Subscribe, forms.SetAddress], **context)


@never_cache
@login_required
def confirm_address(request: HttpRequest) -> HttpResponse:
    try:
        account_links.confirm_address(request.user, request.GET.get("key", ""))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("own-alerts")


@never_cache
def lost_password(request: HttpRequest) -> HttpResponse:
    return show(request, "lost_password", None, [forms.AskForReset]) if settings.EMAIL_HOST else redirect("sign-in")


@never_cache
def new_password(request: HttpRequest) -> HttpResponse:
    if user := account_links.user_of_reset(request.GET.get("user", ""), request.GET.get("key", "")):
        return show(request, "lost_password", user, [forms.SetNewPassword])
    messages.error(request, gettext("This link has been used, or is too old. Ask for a new one."))
    return redirect("lost-password")


@about(Project, Role.MANAGER)
def project_alerts(request: HttpRequest, project: Project) -> HttpResponse:
    return show(
        request,
        "project_alerts",
        project,
        [forms.AddWebhook, forms.TryWebhook, forms.RemoveWebhook, forms.RetryDelivery],
        project=project,
        page=paged(request, deliveries.for_the_log(project.deliveries.all())),
        new_secret=request.session.pop("new_secret", ""),
    )


urlpatterns = [
    path("account/alerts/", own_alerts, name="own-alerts"),
    path("account/address/", confirm_address, name="confirm-address"),
    path("sign-in/lost/", lost_password, name="lost-password"),
    path("sign-in/new-password/", new_password, name="new-password"),
    path("projects/<int:pk>/alerts/", project_alerts, name="project-alerts"),
]
