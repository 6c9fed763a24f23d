"""Layouts that `vicinal init` must not mistake for a plain table of places."""

import numpy as np
import pandas as pd
import pytest
from support.ingest import squares

from vicinal.analyses.registry import load_study
from vicinal.errors import InputError
from vicinal.ingest.check import read_study
from vicinal.ingest.propose.study import propose_study

CODES = [f"0{1000 + 7 * i}" for i in range(30)]
RNG = np.random.default_rng(2)
A, B = RNG.lognormal(8, 1, (2, len(CODES))).round().astype(int)


@pytest.fixture
def read(files):
    def read(table):
        content = table if isinstance(table, str) else table.to_csv(index=False)
        text = propose_study(files.write(squares(CODES), "m.gpkg"), [files.write(content, "t.csv")])
        return read_study(load_study(files.write(text, "study.yaml")), files.locate)[2].dataset.values

    return read


def rows(**columns):
    return pd.DataFrame({"code": CODES, **columns})


def test_fixed_width_text_is_refused_as_such(read):
    lines = [f"{c}   {'Vale, North':<16}{a:>10,}{b:>10,}" for c, a, b in zip(CODES, A, B, strict=True)]
    with pytest.raises(InputError, match="fixed width"):
        read("\n".join(["Herds, by place", "code    name                 cows     sheep", *lines]))


def test_padded_cells_are_still_delimited(read):
    lines = [f"{c}   ,Vale  of  Ash,{a:>10}" for c, a in zip(CODES, A, strict=True)]
    assert read("\n".join(["code,name,cows", *lines]))["cows"].tolist() == A.tolist()


VILLAGES = [rows(village=[f"Ash {c}" for c in CODES], cows=A), rows(village="Newton", cows=B)]


def test_namesakes_among_smaller_places_are_no_variable(read):
    values = read(pd.concat([rows(village="Whole parish", cows=A + B), *VILLAGES]))
    assert values.to_dict("list") == {"cows": (A + B).tolist()}


def test_smaller_places_without_their_whole_are_refused(read):
    with pytest.raises(InputError, match="smaller places"):
        read(pd.concat([*VILLAGES, rows(village="Upton", cows=B + 7)]))
