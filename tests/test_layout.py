"""Imports run one way."""

import re
import subprocess
import sys

import pytest
from support.shared import CHECKOUT

BASE = {"errors", "frames", "kernels"}
STATISTICS = BASE | {"weights", "robust", "data"}
METHODS = STATISTICS | {"outliers", "dependence", "covariance", "noise", "stein"}
PLUMBING = {"errors", "files", "study", "data", "ingest"}
MAY_IMPORT = {
    "study": {"errors", "data"},
    "weights": BASE,
    "robust": BASE,
    "data": BASE | {"robust"},
    "ingest": BASE | {"files", "study", "data"},
    "dependence": STATISTICS,
    "covariance": STATISTICS,
    "noise": STATISTICS | {"dependence"},
    "stein": STATISTICS | {"noise"},
    "outliers": STATISTICS | {"dependence"},
    "events": STATISTICS,
    "regional": STATISTICS | {"dependence", "fragility"},
    "editing": STATISTICS | {"dependence", "outliers", "events"},
    "zoning": STATISTICS | {"dependence", "trajectories", "regional"},
    "modelling": STATISTICS | {"dependence", "zoning"},
    "similarity": STATISTICS | {"covariance"},
    "scoring": STATISTICS | {"covariance"},
    "fragility": METHODS,
    "trajectories": STATISTICS | {"dependence"},
    "simulation": METHODS | {"editing", "report"},
    "report": BASE | {"data"},
    "analyses": METHODS
    | {"editing", "events", "fragility", "trajectories", "study", "report"}
    | {"regional", "zoning", "modelling", "similarity", "scoring"},
    "release": PLUMBING | {"analyses", "report"},
    "plot": STATISTICS | {"files", "study", "dependence", "regional", "analyses", "report", "release"},
    "pipeline": PLUMBING | {"release", "weights", "analyses", "report"},
    "driver": PLUMBING | {"frames", "release", "weights", "pipeline", "analyses", "report"},
}


@pytest.mark.parametrize(
    "package", sorted(path.parent.name for path in CHECKOUT.glob("src/vicinal/*/__init__.py"))
)
def test_a_package_imports_only_from_earlier_ones(package):
    for path in (CHECKOUT / "src/vicinal" / package).rglob("*.py"):
        imported = set(re.findall(r"^\s*(?:from|import) vicinal\.(\w+)", path.read_text(), re.MULTILINE))
        assert imported <= MAY_IMPORT[package] | {package}, path


def test_the_chapters_load_no_statistics():
    program = (
        "import sys, vicinal.report.publish, vicinal.analyses.chapters as it;"
        "it.report_chapters(it.Registry(), {'skipped': {}}); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "vicinal.analyses.verdicts.chapter" in loaded
    assert not loaded & {"numba", "scipy", "libpysal", "geopandas"}


def test_importing_vicinal_loads_nothing_heavy():
    program = "import sys, vicinal; print(sorted({'numpy', 'pandas'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
