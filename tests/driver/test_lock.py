import os
import shutil
import signal
import subprocess

import pytest

from vicinal.driver.launch import Execution
from vicinal.driver.leftovers import TOKEN_VARIABLE
from vicinal.driver.lock import LockOwner, holding
from vicinal.errors import InputError
from vicinal.release.folders import OutputFolder
from vicinal.release.pruning import prune_work


def job_of(token):
    return subprocess.Popen(["sleep", "60"], env=os.environ | {TOKEN_VARIABLE: token})


def test_the_next_owner_kills_only_the_dead_runs_processes(tmp_path):
    outdir, dead = OutputFolder(tmp_path), LockOwner(tmp_path.stat().st_ino)
    dead.save(outdir)
    with job_of(dead.token) as orphan, job_of("another") as other, holding(outdir):
        assert (orphan.wait(10), other.poll()) == (-signal.SIGKILL, None)
        other.kill()


def test_a_copy_of_a_folder_in_use_leaves_the_originals_jobs_alone(tmp_path):
    with holding(OutputFolder(tmp_path / "out")) as owner, job_of(owner.token) as job:
        with holding(OutputFolder(shutil.copytree(tmp_path / "out", tmp_path / "copy"))):
            assert job.poll() is None
        job.kill()


@pytest.mark.parametrize("name", ["work", "status.json", "latest"])
def test_a_folder_with_someone_elses_files_under_our_names_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name), holding(OutputFolder(tmp_path)):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_clearing_up_spares_the_users_files(tmp_path):
    outdir = OutputFolder(tmp_path)
    outdir.claim()
    outdir.work.mkdir()
    theirs = [outdir.work / "report-2024", tmp_path / ".draft-letter.md"]
    ours = [outdir.work / ("report-" + "a" * 16), outdir.work / (".draft-" + "a" * 32)]
    for path in theirs + ours:
        path.touch()
    with holding(outdir):
        prune_work(outdir, "report")
    assert [path.exists() for path in theirs + ours] == [True, True, False, False]


@pytest.mark.parametrize("argument", ["--config", "-C", "--configfile=a.yaml", "--directory"])
def test_arguments_that_would_run_another_study_are_refused(argument):
    with pytest.raises(InputError, match="Edit the study"):
        Execution(arguments=["--dry-run", argument])
