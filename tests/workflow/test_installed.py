"""The demos, from the checkout and from an installed wheel."""

import os
import subprocess
import sys

import pandas as pd
from support.shared import CHECKOUT
from support.studies import command, tables_of

from vicinal.ingest.sources.copies import local_path
from vicinal.pipeline.installed import DEMOS


def table(output, name):
    return pd.read_csv(output / "latest/tables" / f"{name}.csv")


def test_the_demo_runs_from_a_wheel_without_writing_to_it(tmp_path):
    site = tmp_path / "site packages"
    command("python", "-m", "build", "--no-isolation", "--outdir", tmp_path, CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")
    command("python", "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    where = [sys.executable, "-c", "from vicinal.pipeline.installed import SNAKEFILE; print(SNAKEFILE)"]
    assert subprocess.check_output(where, env=environment, cwd=tmp_path, text=True).startswith(str(site))

    before = {path: path.stat().st_mtime_ns for path in site.rglob("*")}
    done = command("vicinal", "demo", cwd=tmp_path, env=environment)
    assert {path: path.stat().st_mtime_ns for path in site.rglob("*")} == before
    assert "once per installation" in done.stderr
    release = (tmp_path / "results/demo/latest").resolve().name
    assert done.stdout.endswith(f"Report: results/demo/releases/{release}/report.html\n")
    assert len(table(tmp_path / "results/demo", "neighbours")) == 2 * 695
    assert table(tmp_path / "results/demo", "neighbourhoods")["neighbours"].min() > 0

    assert {path.name for path in site.glob("vicinal/bundled/config/*")} == {it.name for it in DEMOS.values()}

    # Freshly compiled kernels and cached ones must agree to the last bit.
    again = command("vicinal", "demo", "--output", "again", cwd=tmp_path, env=environment)
    assert "once per installation" not in again.stderr
    assert tables_of(tmp_path / "again/latest") == tables_of(tmp_path / "results/demo/latest")


def test_the_carolina_demo_runs_from_an_environment_with_a_space_in_its_path(tmp_path):
    (tmp_path / "mes études").symlink_to(sys.prefix)
    python = tmp_path / "mes études/bin/python"
    command(
        python,
        "-c",
        "from vicinal.cli import main; main()",
        "demo",
        "--study",
        "carolina",
        "--output",
        tmp_path,
    )
    noise = table(tmp_path, "noise").set_index(["variable", "check"]).sort_index()
    assert noise.loc[("deaths_1974", "too_small_total"), "value"].item() == 92


def test_the_incomes_demo_follows_states_through_the_years(tmp_path):
    command("vicinal", "demo", "--study", "incomes", "--output", tmp_path)
    published = pd.read_csv(local_path("libpysal:us_income/usjoin.csv", tmp_path), index_col="STATE_FIPS")
    series = table(tmp_path, "series").pivot(index="id", columns="period", values="income")
    assert series.columns.tolist() == list(range(1960, 1974))
    assert (series.to_numpy() == published.loc[series.index, "1960":"1973"].to_numpy()).all()
    assert len(series) == 48
