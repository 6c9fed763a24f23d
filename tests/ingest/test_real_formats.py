"""Real downloads, against plain readings of the same bytes."""

import json
from itertools import product

import pandas as pd
import pytest
from support.grids import grid_of, rows_of
from support.shared import SHARED

DATA = SHARED / "data"
pytestmark = pytest.mark.usefixtures("shared")


@pytest.mark.parametrize("name", ["edat_lfse_22_tabular.tsv.gz", "tgs00010_2019.tsv"])
def test_eurostat_tsv(files, name):
    path = DATA / "europe" / name
    plain = pd.read_csv(path, sep="\t", dtype=str).to_numpy().tolist()
    expected = [[*codes.split(","), *map(str.strip, cells)] for codes, *cells in plain]
    assert rows_of(grid_of(files, path.read_bytes()))[1:] == expected


def test_json_stat_from_pxweb(files):
    content = (DATA / "replies/pxweb2/TAB6471_data.json").read_bytes()
    cube = json.loads(content)
    keys = product(*(cube["dimension"][name]["category"]["index"] for name in cube["id"]))
    header, *rows = rows_of(grid_of(files, content))
    found = pd.DataFrame(rows, columns=header).set_index(cube["id"])["value"].astype(int)
    assert found.to_dict() == dict(zip(keys, cube["value"], strict=True))


def test_pc_axis_from_spain(files):
    content = (DATA / "replies/px/14001.px").read_bytes()
    header, *rows = rows_of(grid_of(files, content))
    assert header[2] == "edad de los cónyuges"
    values = content.split(b"DATA=")[1].decode().replace(";", " ").replace('"', "").split()
    assert [row[-1] for row in rows] == values
