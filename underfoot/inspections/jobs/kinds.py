"""The kinds of job. Every model that derives from Job is one."""

from django.apps import apps
from django.db.models import QuerySet

from underfoot.inspections.jobs import leases
from underfoot.inspections.models import Job, RunItem

JOBS: dict[str, type[Job]] = {model._meta.model_name: model for model in apps.get_models() if issubclass(model, Job)}


def free_jobs() -> list[QuerySet]:
    """The jobs that nobody holds, by kind. Photos and lines, which may be many, are two kinds."""
    items = RunItem.objects.filter(leases.FREE)
    others = [model.objects.filter(leases.FREE) for model in JOBS.values() if model is not RunItem]
    return [items.filter(line=None), items.filter(photo=None), *others]
