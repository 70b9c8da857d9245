"""What every page does: find its record for this user, offer the forms that their role allows, and run one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from underfoot.frontend.forms.action import Action
from underfoot.frontend.forms.previews import Preview
from underfoot.inspections.accounts.access import find
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Project, Role

ROWS_A_PAGE = 200
View = Callable[..., HttpResponse]


def about(model: Any, role: str = Role.VIEWER) -> Callable[[View], View]:
    """Gives a view the record that its URL names. Without the role, the answer is the same as for no such record."""

    def decorate(view: View) -> View:
        @wraps(view)
        def found(request: HttpRequest, pk: int) -> HttpResponse:
            record = find(model, request.user, pk, role)
            project = Project.objects.get(pk__in=model.objects.filter(pk=pk).values(model.project_path))
            with wording.in_units(project):
                return view(request, record)

        return never_cache(login_required(found))

    return decorate


def roles_in(request: HttpRequest, record: Any) -> dict[str, bool]:
    mine = type(record).objects.filter(pk=record.pk)
    return {role: mine.visible_to(request.user, role).exists() for role in Role.values}


def show(
    request: HttpRequest, template: str, subject: Any, actions: Sequence[type[Action]] = (), **context: Any
) -> HttpResponse:
    """The page, with its forms under their keys in `forms`; or, after one of them is sent, what comes of it."""
    roles = roles_in(request, subject) if hasattr(subject, "project_path") else {}
    allowed = [action for action in actions if (not action.role or roles[action.role]) and action.applies_to(subject)]
    forms = {action.key: action(subject, request) for action in allowed}
    if request.method == "POST":
        if (form := forms.get(request.POST.get("action", ""))) is None:
            raise Http404
        if response := _run(request, form):
            return response
    return render(request, f"frontend/{template}.html", {"forms": forms, "is": roles, **context})


def _run(request: HttpRequest, form: Action) -> HttpResponse | None:
    """A script that sends a form gets JSON, so that the page can stay as it is, with its chosen files."""
    by_script = not request.accepts("text/html")
    if isinstance(outcome := form.attempt(), Preview):
        if by_script:
            return JsonResponse({"preview": asdict(outcome)})
        form.add_error(None, gettext("An import is drawn before it replaces anything, which needs JavaScript."))
        return None
    if outcome is None:
        faults = [{"field": name, "text": text} for name, texts in form.errors.items() for text in texts]
        if by_script:
            revised = {name: value for name, value in form.data.items() if value != request.POST.get(name)}
            return JsonResponse({"faults": faults, "revised": revised})
        if not form.is_button:
            return None
        messages.error(request, " ".join(fault["text"] for fault in faults))
    elif outcome:
        messages.success(request, outcome)
    destination = form.next or request.get_full_path()
    return JsonResponse({"next": destination}) if by_script else redirect(destination)


def is_panel(request: HttpRequest, asset_id: int) -> bool:
    """Whether the map asks for a part to put beside it. It names its asset, so that it never shows another's."""
    if request.GET.get("panel", str(asset_id)) != str(asset_id):
        raise Http404
    return "panel" in request.GET


def paged(request: HttpRequest, records: Iterable[Any], name: str = "page", rows: int | None = None) -> Page:
    """`name` is that of its number in the address, for a page with several tables."""
    page = Paginator(records, rows or ROWS_A_PAGE).get_page(request.GET.get(name))
    page.name = name
    return page
