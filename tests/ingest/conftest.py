import pytest
from support.ingest import Files


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)
