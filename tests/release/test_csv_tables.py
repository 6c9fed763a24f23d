import csv

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from vicinal.release.csv_tables import read_csv, write_csv


def written(frame, path):
    write_csv(pa.Table.from_pandas(frame, preserve_index=False), path)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_formulas_stay_text_and_other_text_is_untouched(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =A1"]
    safe = ["'s-Hertogenbosch", "-3.5", "NA", "007", "a=b", 'Liège, "ville"']
    rows = written(pd.DataFrame({"=name": risky + safe, "value": -1.5}), tmp_path / "t.csv")
    assert rows[0] == ["'=name", "value"]
    assert [row[0] for row in rows[1:]] == ["'" + text for text in risky] + safe
    assert {row[1] for row in rows[1:]} == {"-1.5"}


def test_undefined_numbers_are_empty(tmp_path):
    write_csv(pa.table({"id": ["a"], "value": [np.nan], "reason": [""]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == '"a",,'


@given(
    st.lists(st.tuples(st.text("'=+-@ \t\n\",aé1", max_size=5), st.floats(allow_infinity=False)), min_size=1)
)
def test_text_and_every_digit_come_back(tmp_path_factory, rows):
    frame = pd.DataFrame(rows, columns=["id", "-value"])
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    written(frame, path)
    pd.testing.assert_frame_equal(read_csv(path, ["id"]), frame, check_exact=True)
