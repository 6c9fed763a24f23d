import os
import shutil
import signal
import subprocess

import pytest

from vicinal.driver.launch import Execution
from vicinal.driver.leftovers import TOKEN_VARIABLE
from vicinal.driver.lock import Holder, holding
from vicinal.errors import InputError
from vicinal.release.pruning import prune_work
from vicinal.release.shelf import Shelf


def job_of(token):
    return subprocess.Popen(["sleep", "60"], env=os.environ | {TOKEN_VARIABLE: token})


def test_the_next_holder_kills_only_the_dead_runs_processes(tmp_path):
    shelf, dead = Shelf(tmp_path), Holder(tmp_path.stat().st_ino)
    dead.save(shelf)
    with job_of(dead.token) as orphan, job_of("another") as other, holding(shelf):
        assert (orphan.wait(10), other.poll()) == (-signal.SIGKILL, None)
        other.kill()


def test_a_copy_of_a_folder_in_use_leaves_the_originals_jobs_alone(tmp_path):
    with holding(Shelf(tmp_path / "out")) as holder, job_of(holder.token) as job:
        with holding(Shelf(shutil.copytree(tmp_path / "out", tmp_path / "copy"))):
            assert job.poll() is None
        job.kill()


@pytest.mark.parametrize("name", ["work", "status.json", "latest"])
def test_a_folder_with_someone_elses_files_under_our_names_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name), holding(Shelf(tmp_path)):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_clearing_up_spares_the_users_files(tmp_path):
    shelf = Shelf(tmp_path)
    shelf.claim()
    shelf.work.mkdir()
    theirs = [shelf.work / "report-2024", tmp_path / ".draft-letter.md"]
    ours = [shelf.work / ("report-" + "a" * 16), shelf.work / (".draft-" + "a" * 32)]
    for path in theirs + ours:
        path.touch()
    with holding(shelf):
        prune_work(shelf, {"report": []})
    assert [path.exists() for path in theirs + ours] == [True, True, False, False]


@pytest.mark.parametrize("argument", ["--config", "-C", "--configfile=a.yaml", "--directory"])
def test_arguments_that_would_run_another_study_are_refused(argument):
    with pytest.raises(InputError, match="Edit the study"):
        Execution(arguments=["--dry-run", argument])
