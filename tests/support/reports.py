"""Small studies that exercise the report, and reading back what it wrote."""

import html
import io
import re
import subprocess
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import yaml
from support.maps import grid
from support.studies import Project

from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.history.chapter import HistoryChapter
from vicinal.analyses.registry import Registry
from vicinal.data.dataset import Dataset
from vicinal.pipeline.store import Folder, Tables, load
from vicinal.regional.api import regional_figures
from vicinal.report.chapter import CellNote, Chapter, Comparison, Field, PlaceNotes
from vicinal.report.document import Heading, Paragraph, Section
from vicinal.report.long_tables import RunTables
from vicinal.report.maps.layer import Layer
from vicinal.report.maps.outline import draw_outline
from vicinal.report.publish import Report
from vicinal.report.results import Results
from vicinal.report.stored import Shapes

CHAPTERS = report_chapters(Registry(), {"skipped": {}})
SIDE = 12
WILD, WILD_NAME = "u000065", "Écaussinnes"
GAP, ISLAND = "u000100", "u000143"
MARKUP = '</script><img src=x onerror="window.ran=1"> #panic() $x^2$ {0} *b* &amp;'
ODD_REGION = "../<b>North</b>"
SCRIPT_NAMES = {"u000001": "東京", "u000002": "Київ", "u000003": "القاهرة"}
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30" onload="window.ran=1">
<script>window.ran=1</script><rect width="90" height="30" fill="teal"/></svg>"""


def _project(folder, frame, **study):
    frame.to_file(folder / "map.gpkg")
    quick = {"permutations": 999, "other_permutations": 99} | study.pop("autocorrelation", {})
    boundaries = {"source": "map.gpkg", "id": "code"} | study.pop("boundaries", {})
    study |= {"boundaries": boundaries, "autocorrelation": quick}
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return Project(folder)


def rich_study(folder):
    """Regions, a tenfold error, a gap, an island, small counts, and users' text that looks like markup."""
    rng = np.random.default_rng(7)
    shapes = grid(SIDE).translate(150_000, 150_000)
    shapes[ISLAND] = shapely.affinity.translate(shapes[ISLAND], 1500, 1500)
    north, east = np.divmod(np.arange(SIDE**2), SIDE)
    names = pd.Series([f"Town {number}" for number in range(SIDE**2)], shapes.index)
    names.update(
        pd.Series({WILD: WILD_NAME, "u000000": MARKUP, "u000010": "Twin", "u000011": "Twin"} | SCRIPT_NAMES)
    )
    regions = np.where(north > 8, ODD_REGION, np.where(east < 7, "Île de l'Ouest", "East"))
    frame = gpd.GeoDataFrame(
        {"code": shapes.index, "town": names, "area": regions}, geometry=shapes, crs=31370
    )
    residents = rng.integers(2000, 9000, SIDE**2)
    table = pd.DataFrame(
        {
            "residents": residents,
            "deaths": rng.poisson(residents / 1000),
            "income": 20_000.0 + 900 * east + rng.integers(0, 900, SIDE**2),
            "age": (35 + north + rng.normal(0, 0.5, SIDE**2)).round(1),
            "noise": rng.integers(100, 200, SIDE**2),
            "flat": 5,
        },
        shapes.index.rename("code"),
    )
    table.loc[WILD, "income"] *= 10
    table.loc[GAP] = np.nan
    table.loc["nowhere"] = table.iloc[0]
    table.to_csv(folder / "table.csv")
    (folder / "logo.svg").write_text(LOGO)
    return _project(
        folder,
        frame,
        title="Twelve by twelve " + MARKUP,
        organisation="Office & <Co>",
        logo="logo.svg",
        data_date="2024",
        boundaries={"name": "town", "region": "area"},
        tables=[{"source": "table.csv", "id": "code"}],
        population="residents",
        variables={
            "income": {"value": "income", "label": "Income", "unit": "€"},
            "age": {"value": "age", "label": "Mean age"},
            "deaths": {"count": "deaths", "per": "residents", "scale": 1000, "unit": "per 1000 residents"},
            "../Noise": {"value": "noise", "label": MARKUP},
            "flat": {"value": "flat"},
        },
    )


def noise_study(folder):
    """No pattern, no outlier, no names and no population; magnitudes that no font has room for."""
    rng = np.random.default_rng(1)
    shapes = grid(8).translate(150_000, 150_000)
    columns = {"huge": rng.normal(10, 1, 64) * 1e150, "tiny": rng.normal(10, 1, 64) * 1e-150}
    return _project(
        folder,
        gpd.GeoDataFrame({"code": shapes.index, **columns}, geometry=shapes.to_numpy(), crs=31370),
        variables=list(columns),
        weights={"rule": "knn", "k": 4, "style": "binary"},
        autocorrelation={"tests": ["dray_negative", "mm"], "alpha": 0.01, "correction": "holm"},
        outliers={"methods": ["conditional"]},
        covariance={"method": "rie", "screen": False},
    )


def tiny_study(folder):
    """Three points, on which nothing can be tested."""
    columns = {"code": list("abc"), "some": [1.0, 2.0, np.nan], "tied": [4, 4, 4]}
    frame = gpd.GeoDataFrame(columns, geometry=shapely.points([[4, 50], [5, 50], [5, 51]]), crs=4326)
    return _project(folder, frame, variables=["some", "tied"], weights={"rule": "knn", "k": 1})


@dataclass(frozen=True)
class Run:
    """A finished run. `report` builds on its stored tables, so that variants need no other run."""

    project: Project

    @property
    def release(self) -> Path:
        return self.project.latest

    def _folders(self, rule):
        return [Folder(path) for path in (self.project.output / "work").glob(f"{rule}-*")]

    def margins(self, **by_variable):
        """A margins.csv for `report`."""
        return self.report().results.tables["units"][["id", "population"]].assign(period="", **by_variable)

    def report(self, study=None, provenance=None, chapters=CHAPTERS, **tables) -> Report:
        made = load(self._folders("provenance"), "provenance") | (provenance or {})
        made["study"] |= study or {}
        whole = Tables(self._folders("*"))
        results = Results({**RunTables(whole, whole.paths, (it.columns for it in chapters)), **tables}, made)
        return Report(results, load(self._folders("outline"), "outline"), chapters)


class Gaps(Chapter):
    """As an outside author would write one."""

    WIDEST = 987_654
    messages = {"en": {"title": "Gaps", "widest": "Widest in {place}."}, "fr": {"title": "Écarts"}}

    def findings(self, area):
        widest = self.results.tables["gaps"].nlargest(1, "gap")["id"].item()
        yield 100, Paragraph(self.say("widest", place=self.results.name_of(widest)), self.say("title"))

    def sections(self, area):
        yield Section("gaps", self.say("title"), [Paragraph(MARKUP + "<b>")])

    def layers(self):
        yield Layer("gaps", self.say("title"), self.results.column("gaps", "gap"))

    def profile(self):
        yield PlaceNotes(np.where(self.results.ids == WILD, "Mind the gap.", ""))
        yield Comparison("Gap", self.results.column("gaps", "gap"))
        yield CellNote("wide", self.results.column("gaps", "gap") == self.WIDEST)

    def fields(self):
        yield Field("gap", self.results.column("gaps", "gap")[0])


def gaps_report(rich, **study):
    ids = rich.project.table("units")["id"]
    gaps = pd.DataFrame(
        {"id": ids, "variable": "income", "gap": np.where(ids == WILD, Gaps.WIDEST, ids.index)}
    )
    return rich.report(study, chapters=[*CHAPTERS, Gaps], gaps=gaps)


def stored(geometry):
    file = io.BytesIO()
    gpd.GeoDataFrame(geometry=geometry).to_parquet(file)
    return Shapes(file)


def outline_of(geometry):
    return draw_outline(stored(geometry))


def section_text(path, key):
    """What a reader sees in one section of a page, with plain spaces."""
    markup = re.search(rf'<section id="{key}".*?</section>', path.read_text(encoding="utf-8"), re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def under(report, title, area=None):
    """The blocks under one of page one's headings, with columns laid end to end."""
    blocks = report.on_page(area).summary.blocks
    own = takewhile(lambda it: it.kind != "heading", blocks[blocks.index(Heading(title)) + 1 :])
    return [it for block in own for it in (chain(*block.columns) if block.kind == "beside" else [block])]


def pdf_text(path):
    return " ".join(subprocess.check_output(["pdftotext", path, "-"], encoding="utf-8").split())


YEARS = ("2016", "2020", "2021", "2022")
BROKEN, LATE = "u000030", "u000031"


def dated_report(rich, **study):
    """The rich study with a past: incomes rose by a tenth each period, and by a fifth in the east."""
    units = rich.report().results.tables["units"].set_index("id")
    names = list(units.columns[3:])
    growth = np.where(units["region"] == "East", 1.2, 1.1)
    past = [units.assign(income=units["income"] / growth**back) for back in (3, 2, 1, 0)]
    past[1].loc[LATE, "income"] = np.nan
    datasets = [
        replace(Dataset.of(it[names], it["population"]), period=year, places=it[["name", "region"]])
        for year, it in zip(YEARS, past, strict=True)
    ]
    series = pd.concat(past, keys=YEARS, names=["period"]).reset_index()
    flags = [(BROKEN, "2021", "income", "break"), (BROKEN, "2020", "income", "provisional")]
    return rich.report(
        study,
        chapters=[*CHAPTERS, HistoryChapter],
        series=series[["id", "period", "population", *names]],
        margins=series[["id", "period", "population"]].assign(income=series["period"].astype(float) - 2000),
        flags=pd.DataFrame(flags, columns=["id", "period", "variable", "flag"]),
        regions=regional_figures(replace(datasets[-1], earlier=tuple(datasets[:-1]))),
    )
