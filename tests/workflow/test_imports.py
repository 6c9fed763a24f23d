"""The hash of a job's code follows every form of import."""

import subprocess
import sys

import pytest

from vicinal.pipeline.imports import library_files
from vicinal.pipeline.installed import PACKAGE


def reached(tmp_path, code):
    (tmp_path / "code.py").write_text(code)
    return library_files([tmp_path / "code.py"])


@pytest.mark.parametrize(
    "code",
    [
        "import vicinal; vicinal.local_moran",
        "import os, vicinal as v; v.local_moran",
        "import vicinal.errors; vicinal.local_moran",
        "from vicinal import (\n    local_moran as moran,\n)",
    ],
)
def test_the_public_names_lead_to_the_modules_that_python_loads(tmp_path, code):
    show = (
        "import sys; print(*(m.__file__ for n, m in sys.modules.items() if n[:8] == 'vicinal.'), sep='\\n')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}\n{show}"], text=True).splitlines()
    modules = {path for path in loaded if not path.endswith("__init__.py")}
    assert str(PACKAGE / "dependence/api.py") in modules
    assert modules <= set(map(str, reached(tmp_path, code)))


def test_one_public_name_does_not_lead_to_the_others(tmp_path):
    assert PACKAGE / "covariance/api.py" not in reached(tmp_path, "from vicinal import neighbours")
