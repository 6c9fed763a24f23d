"""This installation: its workflow files, and its versions."""

import platform
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package. A checkout does not, whatever copy its install left.
WORKFLOW_ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = WORKFLOW_ROOT / "Snakefile"
DEMOS = {
    name: WORKFLOW_ROOT / f"config/{file}.yaml"
    for name, file in (("tokyo", "demo"), ("carolina", "carolina"), ("incomes", "incomes"))
}
# These lock, fetch, schedule and show, or read a study that is hashed as read. None can change a result.
PLUMBING = {
    *("filelock", "platformdirs", "psutil", "pyyaml", "requests"),
    *("rich", "snakemake", "tenacity", "typer", "urllib3"),
}
FONTS = ("manimgx-fonts", "manimgx-fonts-cjk")


@cache
def versions() -> dict[str, str]:
    """Vicinal's version, Python's and those of the libraries that can change a result."""
    required = [line for line in metadata.requires("vicinal") or [] if "extra ==" not in line]
    names = sorted({re.split(r"[^\w-]", line, maxsplit=1)[0] for line in required} - PLUMBING)
    # Installing the fonts that the PDF's notice asks for must make the PDF again.
    names += [name for name in FONTS if any(metadata.distributions(name=name))]
    found = {name: metadata.version(name) for name in ["vicinal", *names]}
    return {**found, "python": platform.python_version()}


def conda_environment(wildcards: object) -> str | None:
    """For `--sdm conda`: jobs need the environment that holds Vicinal, and activate it if it is conda's."""
    return sys.prefix if Path(sys.prefix, "conda-meta").is_dir() else None
