"""A released migration has been run on users' databases, and is never run on them again. So it never changes."""

from hashlib import sha256

import pytest

from tests.operations.commands import ROOT

RELEASED = {  # Add each new migration when it is released.
    "0001_initial.py": "13a05db7593d88c4c4c10a646d5d4b2935cfa9cad9298a18e20557630951a8f4",
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_migration_is_unchanged(name):
    text = (ROOT / "underfoot/inspections/migrations" / name).read_text(encoding="utf-8")  # with any line endings
    assert sha256(text.encode()).hexdigest() == RELEASED[name], (
        f"{name} has been released. Put it back, and add a migration instead: underfoot manage makemigrations"
    )
