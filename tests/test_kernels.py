"""The kernel cache, as separate jobs on unlike machines meet it."""

import os
import subprocess
import sys

MODULE = """
from vicinal.kernels import kernel

@kernel()
def double(value):
    return 2 * value

assert double(21) == 42
print(sum(double.stats.cache_hits.values()))
"""


def test_a_kernel_is_compiled_once_per_kind_of_cpu_and_outside_the_installation(tmp_path):
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed/module.py").write_text(MODULE)

    def hits(**variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), **variables}
        return int(
            subprocess.check_output([sys.executable, tmp_path / "installed/module.py"], env=environment)
        )

    assert [hits(), hits(NUMBA_CPU_NAME="generic"), hits()] == [0, 0, 1]
    assert len(list((tmp_path / "cache").iterdir())) == 2
    assert [path.name for path in (tmp_path / "installed").iterdir()] == ["module.py"]
