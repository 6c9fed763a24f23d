import shutil

import pytest
from filelock import FileLock
from support.reports import Run, noise_study, rich_study, tiny_study
from support.studies import Project


def _run(write, tmp_path_factory, worker_id):
    """One run of the pipeline, shared by all workers. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / write.__name__
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "out/latest").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            write(folder).vicinal("run", "--cores", 1)
    return Run(Project(folder))


@pytest.fixture(scope="session")
def rich(tmp_path_factory, worker_id):
    return _run(rich_study, tmp_path_factory, worker_id)


@pytest.fixture(scope="session")
def noise(tmp_path_factory, worker_id):
    return _run(noise_study, tmp_path_factory, worker_id)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, worker_id):
    return _run(tiny_study, tmp_path_factory, worker_id)
