"""The size of report.html, and the time until its map is drawn in Chromium. Fails on a page over its limit.

    python -m benchmarks.page [path/to/report.html ...]

Without a page, it runs a generated study of 589 places, 14 indicators and ten periods, all with margins.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import yaml
from playwright.sync_api import sync_playwright

from benchmarks.whole_run import BIN, generated_study

MOST_MB, MOST_GENERATED_MB = 6, 2
MOST_SECONDS = 2
LOADS = 5
STOPWATCH = """new MutationObserver(() => (window.readyAt ??= performance.now()))
  .observe(document, { subtree: true, attributeFilter: ["data-ready"] })"""


def generated_page(folder: Path) -> Path:
    """Values spread so widely that most of them differ in the digits shown, which compresses worst."""
    path = generated_study(589, 10, folder)
    study, table = yaml.safe_load(path.read_text()), pd.read_csv(folder / "table.csv")
    names, rng = study["variables"], np.random.default_rng(0)
    table[names] = 20_000 * np.exp((table[names] - 50) / 5)
    table[[f"{name}_margin" for name in names]] = table[names] * rng.uniform(0.01, 0.05, table[names].shape)
    table.round().to_csv(folder / "table.csv", index=False)
    study["variables"] = {name: {"value": name, "margin": f"{name}_margin"} for name in names}
    path.write_text(yaml.safe_dump(study | {"confidence": 0.9}))
    subprocess.run([BIN / "vicinal", "run", path, "--output", folder / "out"], check=True)
    return folder / "out/latest/report.html"


def seconds_until_ready(path: Path) -> float:
    """The median of several loads, each with nothing cached."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(LOADS):
            with browser.new_page() as page:
                page.add_init_script(STOPWATCH)
                page.goto(path.resolve().as_uri())
                times.append(page.wait_for_function("window.readyAt").json_value() / 1000)
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path)
    given = parser.parse_args().pages
    most, over = MOST_MB if given else MOST_GENERATED_MB, False
    with tempfile.TemporaryDirectory() as folder:
        for path in given or [generated_page(Path(folder))]:
            megabytes, seconds = path.stat().st_size / 1e6, seconds_until_ready(path)
            print(f"{path}: {megabytes:.2f} MB of {most}, ready in {seconds:.2f} s of {MOST_SECONDS}")
            over |= megabytes > most or seconds > MOST_SECONDS
    sys.exit(over)


if __name__ == "__main__":
    main()
