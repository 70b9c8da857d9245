"""Finds the file that kills the process which reads a survey, so that it fails alone like any other bad file.

After a try has been lost, the next notes each file before it opens it. A note that is still there names a suspect.
A worker may die of anything, so only a file that is named twice running is blamed.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from underfoot import walking
from underfoot.archives import Failure
from underfoot.inspections.models import Survey
from underfoot.inspections.models.jobs import TRIES
from underfoot.inspections.surveying.originals import Tree
from underfoot.messages import Message

FATAL = Message(
    "worker_stopped",
    "stopped the worker that was reading it. It may be damaged, or need more memory than the worker has",
)


@contextmanager
def watched(survey: Survey, tree: Tree) -> Iterator[None]:
    """Read the tree within this. The files that were fatal to earlier tries are taken out of it, as failures."""
    row = Survey.objects.filter(pk=survey.pk, attempt=survey.attempt)
    if survey.tries_left == TRIES - 1:
        row.exclude(fatal_files={}).update(fatal_files={})
        yield
        return
    noted = survey.fatal_files
    fatal, suspect = noted.get("fatal", []), noted.get("suspect")
    if "reading" in noted and noted["tries_left"] > survey.tries_left:  # A worker that is shut down costs no try.
        if noted["reading"] == suspect:
            fatal = [*fatal, suspect]
            survey.tries_left = TRIES - 2  # so that there are tries enough for any number of them
        suspect = noted["reading"]

    def note(**reading: Any) -> None:
        noted = {"fatal": fatal, "suspect": suspect, "tries_left": survey.tries_left, **reading}
        row.update(tries_left=survey.tries_left, fatal_files=noted)

    def note_file(path: Path) -> None:
        name = Path(os.path.relpath(path, tree.root)).as_posix()
        note(**{"reading": name} if name in tree.stored_names else {})

    for name in fatal:
        (tree.root / name).unlink(missing_ok=True)
        tree.failures.append(Failure(name, FATAL))
    note()
    try:
        with walking.told_to(note_file):
            yield
    finally:
        note()
