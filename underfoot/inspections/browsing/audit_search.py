"""Searching the audit trail, for the page and the API alike."""

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy
from django_filters import CharFilter, ChoiceFilter, DateFilter, FilterSet

from underfoot.inspections.accounts.audit import TOPICS
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models.audit import AuditEntry

_DAY = forms.DateInput({"type": "date"})


class AuditFilter(FilterSet):
    project = IdFilter("project_id", widget=forms.HiddenInput)
    topic = ChoiceFilter(
        "action",
        "startswith",
        choices=list(TOPICS.items()),
        label=gettext_lazy("About"),
        empty_label=gettext_lazy("Anything"),
    )
    search = CharFilter(method="naming", label=gettext_lazy("Names or details"), max_length=200)
    since = DateFilter("at", "date__gte", label=gettext_lazy("From"), widget=_DAY)
    until = DateFilter("at", "date__lte", label=gettext_lazy("To"), widget=_DAY)

    def naming(self, entries: QuerySet, name: str, text: str) -> QuerySet:
        return entries.filter(Q(username__icontains=text) | Q(subject__icontains=text) | Q(detail__icontains=text))


def address_for(reader: User, entry: AuditEntry) -> str | None:
    """Anyone may start a project, and so be a manager. That does not show them where its members are."""
    is_theirs = entry.username == reader.username or (
        entry.action == "sign_in.failed" and entry.subject_id == reader.pk
    )
    return entry.address if reader.is_superuser or is_theirs else None
