import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.stack", "tests.scenes", "tests.clock", "tests.machines.weed"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real surveys with known answers, which is not part of the project."""
    folder = os.environ.get("UNDERFOOT_TEST_DATA")
    if not folder:
        pytest.skip("UNDERFOOT_TEST_DATA does not name a folder of real surveys")
    return Path(folder).resolve()
