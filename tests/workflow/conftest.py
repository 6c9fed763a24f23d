import shutil

import pytest
from filelock import FileLock
from support.server import serving
from support.studies import Project, write_project


@pytest.fixture(scope="session")
def published(tmp_path_factory, worker_id):
    """The small study with its first release, made once for all workers. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "première étude"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "out/latest").exists():
            write_project(folder).vicinal("run", "--cores", 2)
    return Project(folder)


@pytest.fixture
def project(published, tmp_path):
    """A copy of that, to change."""
    return Project(shutil.copytree(published.folder, tmp_path / "deuxième étude", symlinks=True))


@pytest.fixture
def server():
    with serving() as running:
        yield running
