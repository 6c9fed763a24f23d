import os

import pytest
from hypothesis import settings
from support.shared import SHARED

# Tests run side by side, one per core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data; the test is skipped without it."""
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED
