"""Imports run one way."""

import re
import subprocess
import sys

import pytest
from support.shared import CHECKOUT

BASE = {"errors", "frames", "kernels"}
STATISTICS = BASE | {"weights", "robust"}
METHODS = STATISTICS | {"outliers", "dependence", "covariance", "stein"}
PLUMBING = {"errors", "files", "study", "ingest"}
MAY_IMPORT = {
    "study": {"errors"},
    "ingest": BASE | {"files", "study"},
    "weights": BASE,
    "robust": BASE,
    "dependence": STATISTICS,
    "covariance": STATISTICS,
    "stein": STATISTICS,
    "outliers": STATISTICS | {"dependence"},
    "fragility": METHODS,
    "simulation": METHODS,
    "report": BASE,
    "release": PLUMBING,
    "pipeline": PLUMBING | {"release", "weights"},
    "driver": PLUMBING | {"release", "pipeline"},
}


@pytest.mark.parametrize(
    "package", sorted(path.parent.name for path in CHECKOUT.glob("src/vicinal/*/__init__.py"))
)
def test_a_package_imports_only_from_earlier_ones(package):
    for path in (CHECKOUT / "src/vicinal" / package).rglob("*.py"):
        imported = set(re.findall(r"^\s*(?:from|import) vicinal\.(\w+)", path.read_text(), re.MULTILINE))
        assert imported <= MAY_IMPORT[package] | {package}, path


def test_importing_vicinal_loads_nothing_heavy():
    program = "import sys, vicinal; print(sorted({'numpy', 'pandas'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
