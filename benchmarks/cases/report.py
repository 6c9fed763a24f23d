"""The report, on the tables of a real run. No peer writes one, so these cases have times and no ratio."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene
from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.registry import Registry
from vicinal.pipeline.store import Folder, Tables, load
from vicinal.report.chapter import Context
from vicinal.report.geopackage import write_geopackage
from vicinal.report.maps.outline import draw_outline
from vicinal.report.publish import Report
from vicinal.report.results import Results
from vicinal.report.stored import Shapes, reader

CHAPTERS = report_chapters(Registry(), {"skipped": {}})
VARIABLES = 14
REGIONS_ACROSS = 10
LEAST_PER_REGION = 50


def cases(scene: Scene) -> Iterator[Case]:
    file = io.BytesIO()
    scene.frame.sort_index().to_parquet(file)
    shapes = Shapes(file)
    yield Case("Report: simplified map", Call(lambda: draw_outline(shapes)))
    outline = draw_outline(shapes)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables, provenance = _analyse(scene, folder)
        regions = _regions(outline.anchors)
        regional = tables | {"units": tables["units"].assign(region=regions)}
        work = {
            "page": lambda: Report(Results(tables, provenance), outline, CHAPTERS).write_pages(folder),
            f"page and {len(set(regions))} regions": (
                lambda: Report(Results(regional, provenance), outline, CHAPTERS).write_pages(folder)
            ),
            "PDF and figures": lambda: Report(Results(tables, provenance), outline, CHAPTERS).write_print(
                folder
            ),
            "GeoPackage": lambda: write_geopackage(
                Context(Results(tables, provenance), CHAPTERS), shapes, folder / "units.gpkg"
            ),
        }
        for title, function in work.items():
            yield Case(f"Report: {title}", Call(function), variables=VARIABLES)


def _analyse(scene: Scene, folder: Path) -> tuple[dict[str, pd.DataFrame], dict]:
    """Few shuffles of the slower tests: they change the cost of the analysis, and not the report's."""
    data = scene.data(VARIABLES)
    scene.frame.join(data).reset_index().to_file(folder / "map.gpkg")
    study = {
        "boundaries": {"source": "map.gpkg", "id": "id"},
        "variables": list(data),
        "autocorrelation": {"other_permutations": 19},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    command = [Path(sys.executable).with_name("vicinal"), "run", "study.yaml", "--output", "out"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    jobs, provenance = ([*map(Folder, folder.glob(f"out/work/{rule}-*"))] for rule in ("*", "provenance"))
    return dict(Tables(jobs, reader(chapter.columns for chapter in CHAPTERS))), load(provenance, "provenance")


def _regions(anchors: np.ndarray) -> np.ndarray:
    """Up to a hundred compact blocks of equal size."""
    across = int(np.clip(np.sqrt(len(anchors) / LEAST_PER_REGION), 1, REGIONS_ACROSS))
    x, y = pd.Series(anchors[:, 0]), pd.Series(anchors[:, 1])
    strips = np.ceil(across * x.rank(pct=True))
    return (across * strips + np.ceil(across * y.groupby(strips).rank(pct=True))).astype(str).to_numpy()
