import numpy as np
import pandas as pd
import pytest

from vicinal.errors import InputError
from vicinal.frames import aligned, numeric_frame


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pd.DataFrame({"a": [1, 2]}, index=["x", "x"]), "repeats 'x'"),
        (pd.DataFrame({"a": [1, 2]}, index=["x", None]), "missing identifiers"),
        (pd.DataFrame({"a": [1]}, index=pd.MultiIndex.from_tuples([("x", 1)])), "several levels"),
        (pd.DataFrame({"a": ["1"]}), "'a' are not numeric"),
        (pd.DataFrame({"a": [1, np.inf]}, index=["x", "y"]), "infinite for 'y'"),
        (np.ones(3), "Expected a DataFrame"),
    ],
)
def test_unusable_data_are_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        numeric_frame(data)


def test_rows_are_sorted_and_matched_by_identifier():
    frame = numeric_frame(pd.Series([2, None, 1], index=["b", "c", "a"], dtype="Int64", name="x"))
    np.testing.assert_array_equal(frame["x"], [1, 2, np.nan])
    assert aligned(pd.Series({"c": 3, "d": 4, "a": 1, "b": 2}), frame.index, "sizes").tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="'c' are not in sizes"):
        aligned(pd.Series({"a": 1, "b": 2}), frame.index, "sizes")
