"""Releases made without running the pipeline, and what a release's files give away."""

import base64
import json
import re
import subprocess
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from vicinal.analyses.registry import Registry, parse_study
from vicinal.ingest.sources.gather import public_study
from vicinal.release.csv_tables import write_tables
from vicinal.release.datapackage import write_datapackage
from vicinal.release.naming import named
from vicinal.release.provenance import provenance_of
from vicinal.release.publish import publish

IDS = [f"{number:03d}" for number in range(40)]
DECLARED = Registry().tables


def making(day=1, previous=None, table="a", shapes="b", software="c", coverage=1.0, **keys):
    study = {
        "boundaries": {"source": "m.gpkg", "id": "c"},
        "tables": [{"source": "t.csv", "id": "c"}],
        **keys,
    }
    plan = {
        "study": public_study(parse_study(study, "study")),
        "inputs": {
            "boundaries": {"label": "m.gpkg", "sha256": shapes * 64},
            "tables.1": {"label": "t.csv", "sha256": table * 64},
        },
        "software": software,
        "fingerprint": "f",
        "release": f"2030010{day}T000000Z-f",
        "previous": previous,
    }
    return named(provenance_of(plan, [{}, {"coverage": coverage}], {"vicinal": "1"}), plan["release"])


def results():
    units = pd.DataFrame({"id": IDS, "name": [f"=Town {code}" for code in IDS], "region": ""})
    outliers = pd.DataFrame({"id": IDS, "method": "conditional", "status": "ordinary", "driver": "income"})
    outliers.loc[1, "status"] = "outlier"
    return {
        "units": units.assign(population=np.nan, income=np.arange(40) / 3, age=40.0),
        "outliers": outliers,
        "verdicts": pd.DataFrame(
            {"variable": ["age", "income"], "verdict": "clustered", "strength": "strong"}
        ),
        "local_moran": pd.DataFrame(
            {"id": IDS, "variable": "income", "rank_cluster": ["low-low"] * 10 + ["none"] * 30}
        ),
    }


def shelve(outdir, provenance, tables=None, declared=DECLARED):
    outdir.work.mkdir(parents=True, exist_ok=True)
    tables = tables or results()
    paths = {name: [outdir.work / name] for name in tables}
    for name, table in tables.items():
        table.to_parquet(paths[name][0])
    files = Path(tempfile.mkdtemp(prefix="files-", dir=outdir.work))
    write_tables(paths, files)
    write_datapackage(provenance["study"]["title"], [declared[name] for name in sorted(paths)], files)
    publish(outdir, provenance, [files])
    return outdir.latest()


def page_data(page):
    """The packed data of a page, read as assets/data.js does."""
    packed = re.search(r'id="data"[^>]*>([^<]*)', page.read_text(encoding="utf-8"))[1]
    header, _, planes = zlib.decompress(base64.b64decode(packed)).partition(b"\0")
    data, offset = json.loads(header), 0
    for name, kind, length in data["arrays"]:
        width = np.dtype(kind).itemsize
        part = np.frombuffer(planes, np.uint8, width * length, offset)
        data[name], offset = part.reshape(width, length).T.copy().view(kind).ravel(), offset + width * length
    return data


def holds(path, number):
    """Whether a file has this whole number: written in any of our ways, packed, or as a float's bytes."""
    content = path.read_bytes()
    if path.suffix == ".pdf":
        content = subprocess.check_output(["pdftotext", path, "-"])
    if path.suffix == ".html":
        content += repr(
            {
                key: part.tolist() if isinstance(part, np.ndarray) else part
                for key, part in page_data(path).items()
            }
        ).encode()
    written = r"(?<![\w.])" + f"{number:,}".replace(",", r"(\W|\\u202f)?") + r"(?!\w)"
    stored = (np.array(number, kind).tobytes() for kind in ("<f8", ">f8"))
    return bool(re.search(written, content.decode(errors="replace"))) or any(it in content for it in stored)
