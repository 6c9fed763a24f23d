"""A file, zip member or URL for each period."""

import json
import shutil
from datetime import date
from zipfile import ZipFile

import pandas as pd
import pytest
import yaml
from support.ingest import CODES, squares
from support.server import Page, serving
from support.studies import command, write_project

import vicinal
from vicinal.analyses.registry import is_dated, parse_study
from vicinal.driver.previews import audit
from vicinal.errors import FetchError, InputError
from vicinal.ingest.sources.gather import gather, public_study, remember
from vicinal.pipeline.plan import _making
from vicinal.release.ownership import resembles


def rows(first):
    return "code,x\n" + "".join(f"{code},{first + at}\n" for at, code in enumerate(CODES))


def keys(source, periods=None, **table):
    tables = [{"source": source, "id": "code", **table}]
    return {"boundaries": {"source": "m.gpkg", "id": "code"}, "tables": tables, "periods": periods}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "a [b]").mkdir()
    squares().to_file(folder / "m.gpkg")
    return folder


@pytest.fixture
def load(folder):
    """The first place's value in each period."""

    def run(source, periods=None, files=(), **table):
        for name in files:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(rows(files[name]) if isinstance(files[name], int) else files[name])
        (folder / "s.yaml").write_text(yaml.safe_dump(keys(source, periods, **table)))
        data = vicinal.load(folder / "s.yaml")
        return {it.period: it.values["x"].iloc[0] for it in (*data.earlier, data)}

    return run


@pytest.fixture
def server():
    with serving() as running:
        running.pages = {f"/t{year}.csv": Page(rows(year).encode()) for year in (2019, 2020)}
        yield running


@pytest.fixture
def kept(server, folder):
    """The periods that a successful run keeps."""

    def run(periods, again=False, path="/t{period}.csv", proved=True):
        gathered = gather(parse_study(keys(server.url + path, periods), "s"), folder, folder / "in", again)
        remember(gathered.downloads if proved else {}, folder / "in")
        return [role.removeprefix("tables.1.") for role in gathered.inputs if role != "boundaries"]

    return run


def test_files_are_found_by_their_pattern(load):
    files = {"t_2021.csv": 30, "t_2015.csv": 10, "t_2020.csv": 20, "t_old.csv": 0, "t_2020_men.csv": 0}
    assert load("t_{period}.csv", files=files) == {"2015": 10, "2020": 20, "2021": 30}
    assert load("t_{period}.csv", {"to": "2020"}) == {"2015": 10, "2020": 20}
    folders = {"Q4 2019/t.csv": 1, "Q1 2020/t.csv": 2}
    assert load("{period}/t.csv", files=folders) == {"2019-Q4": 1, "2020-Q1": 2}


def test_a_years_file_may_hold_months(load):
    files = {
        f"t{year}.csv": "code,when,x\n"
        + "".join(f"{it},{year}-0{n},{year}{n}\n" for it in CODES for n in (1, 7))
        for year in (2019, 2020)
    }
    found = load("t{period}.csv", {"from": "2019-07"}, files, period="when")
    assert found == {"2019-07": 20197, "2020-01": 20201, "2020-07": 20207}
    with pytest.raises(InputError, match=r"t2021\.csv: 2020-01 is also in t2020\.csv"):
        load("t{period}.csv", files={"t2021.csv": files["t2020.csv"]}, period="when")


def test_members_are_found_by_their_pattern(load, folder):
    with ZipFile(folder / "t2020.zip", "w") as archive:
        for name, first in (("in/t2020.csv", 2), ("in/t2019.csv", 1), ("notes.csv", 0)):
            archive.writestr(name, rows(first))
    assert load("t2020.zip", member="t{period}.csv") == {"2019": 1, "2020": 2}
    assert load("t{period}.zip", member="in/t{period}.csv") == {"2020": 2}
    with pytest.raises(InputError, match=r"no file in it fits.*notes\.csv"):
        load("t2020.zip", member="u{period}.csv")


@pytest.mark.parametrize(
    ("files", "more", "message"),
    [
        ({}, {}, "no file has such a name"),
        ({"t2020Q1.csv": 1, "t2020-Q1.csv": 1}, {}, "both .* are of 2020-Q1"),
        ({"t2020Q1.csv": 1, "t2020.csv": 1}, {}, "several kinds"),
        ({"t2020.csv": 1}, {"periods": ["2010"]}, "files are of '2020'"),
        ({"t2020.csv": 1}, {"sha256": "a" * 64}, "pins one file"),
        ({"t2019.csv": "<html>", "t2020.csv": 1}, {}, r"t2019\.csv: this is a web page"),
    ],
)
def test_faults_name_the_file(load, files, more, message):
    with pytest.raises(InputError, match=message):
        load("t{period}.csv", files=files, **more)


def test_rules_hold_in_every_period(load, folder):
    load("t{period}.csv", files={"t2019.csv": 9, "t2020.csv": 1})
    (folder / "s.yaml").write_text(yaml.safe_dump(keys("t{period}.csv") | {"rules": ["x <= 10"]}))
    assert "broken (1): '01003 in 2019: 11 against 10'" in audit(folder / "s.yaml")


def test_urls_need_periods(load, server):
    assert load(server.url + "/t{period}.csv", {"from": "2019"}) == {"2019": 2019, "2020": 2020}
    for periods in (None, {"to": "2020"}, {"from": "2020-01-01"}):
        with pytest.raises(InputError, match="Give the study `periods`"):
            load(server.url + "/t{period}.csv", periods)


def test_only_a_refresh_looks_for_the_next_period(server, kept):
    assert kept({"from": "2019"}) == ["2019", "2020"]
    assert server.statuses == [200, 200, 404]
    server.pages["/t2021.csv"] = Page(rows(2021).encode())
    assert kept({"from": "2019"}) == ["2019", "2020"]
    assert len(server.statuses) == 3
    assert kept({"from": "2019"}, again=True, proved=False) == ["2019", "2020", "2021"]
    assert kept({"from": "2019"}) == ["2019", "2020"]
    assert kept({"from": "2019"}, again=True) == kept({"from": "2019"}) == ["2019", "2020", "2021"]


def test_only_an_awaited_period_may_be_absent(server, kept):
    for periods in ({"from": "2018"}, {"from": "2019", "to": "2021"}, ["2019", "2021"]):
        with pytest.raises(FetchError, match=r"t20(18|21)\.csv.*404"):
            kept(periods)
    kept({"from": "2019"})
    server.pages["/t2021.csv"] = Page(status=403)
    with pytest.raises(FetchError, match="403"):
        kept({"from": "2019"}, again=True)
    del server.pages["/t2020.csv"]
    with pytest.raises(FetchError, match=r"t2020\.csv.*404"):
        kept({"from": "2019"}, again=True)


def test_a_server_that_answers_for_any_period_is_not_followed_for_ever(server, kept):
    year = date.today().year
    server.services["/any"] = lambda query, _: Page(rows(int(query["y"])).encode())
    assert kept({"from": str(year - 1)}, path="/any?y={period}") == [str(year - 1), str(year)]
    server.services["/last"] = lambda query, _: Page(min(query["y"], "2020-Q1").encode())
    assert kept({"from": "2019-Q4"}, path="/last?y={period}") == ["2019-Q4", "2020-Q1"]


def test_a_release_shows_the_pattern_and_no_secret(server, kept, monkeypatch):
    monkeypatch.setenv("period", "hush")
    server.pages["/t?key=hush&y=2020"] = Page(rows(1).encode())
    assert kept(["2020"], path="/t?key=${period}&y={period}") == ["2020"]
    for source in (server.url + "/t?key=hush&y={period}", "/home/hush/{period}/t.csv"):
        shown = public_study(parse_study(keys(source), "s"))
        assert is_dated(shown)
        assert "hush" not in str(shown)
        assert public_study(parse_study(shown, "s")) == shown
    assert not is_dated(public_study(parse_study(keys(server.url + "/${period}.csv"), "s")))


def test_a_further_file_is_no_sign_of_another_study(load, folder):
    load("t{period}.csv", files={"t2019.csv": 1})
    study = parse_study(keys("t{period}.csv"), "s")
    inputs = gather(study, folder, folder / "in").inputs
    old = {
        "study": public_study(study),
        "inputs": [{"role": k, "sha256": v.sha256} for k, v in inputs.items()],
    }
    renamed = study.model_copy(update={"title": "Other"})
    load("t{period}.csv", files={"t2020.csv": 2})
    assert resembles(old, _making(renamed, folder))
    load("t{period}.csv", files={"t2019.csv": 3})
    assert not resembles(old, _making(renamed, folder))


def test_a_new_years_file_is_guarded_read_alone_and_reproduced(tmp_path):
    project = write_project(tmp_path)
    money = pd.read_csv(tmp_path / "money.csv")
    # Repeated in a new year, the tenfold income would hold the refresh.
    money.loc[money["income"].idxmax(), "income"] //= 10
    money.to_csv(tmp_path / "money2019.csv", index=False)

    def dated(study):
        study["tables"][1]["source"] = "money{period}.csv"
        del study["boundaries"]["region"]

    project.edit(dated)
    project.vicinal("run")
    [first] = project.output.glob("work/table-2.2019-*")
    read = first.stat().st_mtime_ns
    later = money.assign(income=money["income"] + 100)
    later.iloc[3:].to_csv(tmp_path / "money2020.csv", index=False)
    assert "money2020.csv: coverage fell" in project.vicinal("refresh", expect=2).stderr
    later.to_csv(tmp_path / "money2020.csv", index=False)
    project.vicinal("refresh")
    assert first.stat().st_mtime_ns == read
    assert [*project.output.glob("work/table-2.2019-*")] == [first]
    assert project.table("series").groupby("period")["income"].sum().diff().iloc[-1] == 100 * len(money)
    inputs = json.loads((project.latest / "provenance.json").read_text())["inputs"]
    assert [it["role"] for it in inputs if "money" in it["name"]] == ["tables.2.2019", "tables.2.2020"]

    command("vicinal", "prune", project.output, "--keep", 1)
    shutil.move(tmp_path / "money2019.csv", tmp_path / "gone.csv")
    command("vicinal", "reproduce", project.latest, "--output", tmp_path / "again")


def test_a_crosswalk_carries_only_the_files_before_a_merger(load):
    files = {
        "t2019.csv": rows(1) + "01009,5\n",
        "t2020.csv": 7,
        "w.csv": "old,new\n01001,01001\n01009,01001\n",
    }
    crosswalk, columns = (
        {"source": "w.csv", "from": "old", "to": "new"},
        {"x": {"column": "x", "combine": "sum"}},
    )
    assert load("t{period}.csv", files=files, crosswalk=crosswalk, columns=columns) == {"2019": 6, "2020": 7}
