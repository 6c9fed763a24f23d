import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.releases import DECLARED

from vicinal.data.tables import ID, Table
from vicinal.errors import InputError
from vicinal.release.csv_tables import read_csv, write_csv, write_tables
from vicinal.release.folders import Release

SERIES = Table("series", "", [ID], per_variable="Its value")
(FORMAT_1,) = map(Release, Path(__file__).parent.glob("format-1/releases/*"))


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


@pytest.mark.parametrize("at_once", [3, 40, 10**6])
def test_parts_are_written_by_variable_whatever_the_batches(tmp_path, monkeypatch, at_once):
    for limit in ("CELLS_AT_ONCE", "ROWS_SORTED_AT_ONCE"):
        monkeypatch.setattr(f"vicinal.release.csv_tables.{limit}", at_once)
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"variable": rng.choice(list("aébZc"), 90), "x": rng.normal(size=90)})
    parts = [tmp_path / name for name in "123"]
    for path, rows in zip(parts, (frame[:50], frame[:0], frame[50:]), strict=True):
        rows.to_parquet(path, index=False)
    write_tables({"t": parts}, tmp_path)
    found = pd.read_csv(tmp_path / "tables/t.csv", converters={"x": float})
    expected = frame.sort_values("variable", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


@given(
    st.lists(st.tuples(st.text("'=+-@ \t\n\",aé1", max_size=5), st.floats(allow_infinity=False)), min_size=1),
    st.text("'=-\n\",é", min_size=1, max_size=4),
)
def test_text_and_every_digit_come_back(tmp_path_factory, rows, name):
    frame = pd.DataFrame(rows, columns=["id", name])
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    written(frame, path)
    pd.testing.assert_frame_equal(read_csv(path, SERIES), frame, check_exact=True)


@pytest.mark.parametrize("name", DECLARED)
def test_a_release_of_format_1_is_read_with_the_columns_of_today(name):
    table, path = DECLARED[name], FORMAT_1.path_of(name)
    frame = read_csv(path, table)
    assert list(frame)[: len(table.names)] == table.names
    dtypes = {str: "str", float: "float64", int: "Int64", bool: "boolean"}
    assert frame.dtypes.map(str).tolist() == [dtypes[table[column].plain_type] for column in frame]
    texts = {column: str for column in frame if table[column].plain_type is str}
    plain = pd.read_csv(path, dtype=texts) if path.exists() else pd.DataFrame()
    assert len(frame) == len(plain)
    for column in frame:
        cells = frame[column].replace("", None).dropna()
        expected = plain[column].dropna() if column in plain else cells[:0]
        if column in texts:
            cells, expected = (side.map(lambda text: text.lstrip("'")) for side in (cells, expected))
        pd.testing.assert_series_equal(
            cells, expected, check_dtype=False, check_names=False, rtol=1e-12, atol=0
        )


def test_columns_are_read_as_chosen():
    path, table = FORMAT_1.path_of("units"), DECLARED["units"]
    assert list(read_csv(path, table, ["income", "id"])) == ["income", "id"]
    with pytest.raises(InputError, match=r"no column 'incom'\. Did you mean 'income'"):
        read_csv(path, table, ["incom"])
