from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from vicinal.data.dataset import Dataset
from vicinal.data.overall import overall_figures


def over_time(*values, people=(10, 20, 70), **fields):
    population = people and pd.Series(people, list("abc"))
    periods = [
        replace(
            Dataset.of(pd.DataFrame({"x": x}, list("abc"), dtype=float), population),
            period=str(2000 + year),
            **fields,
        )
        for year, x in enumerate(values)
    ]
    return replace(periods[-1], earlier=tuple(periods[:-1]))


@pytest.mark.parametrize("totals", [(), ("x",)])
def test_places_that_come_and_go_are_no_change(totals):
    gap = np.nan
    found = overall_figures(over_time([1, 5, gap], [gap] * 3, [gap, 5, 9], [1, 5, 9], totals=totals))
    assert found["n"].tolist() == [2, 0, 2, 3]
    assert found["overall"].nunique() == 3
    level = 15 if totals else 7.4
    np.testing.assert_allclose(found["comparable"], [level, gap, level, level])


def test_a_change_among_the_places_that_stay_is_carried():
    assert overall_figures(over_time([1, 2, np.nan], [2, 4, 6], totals=("x",)))["comparable"].tolist() == [
        6,
        12,
    ]
    balance = overall_figures(over_time([-3, 1, np.nan], [1, 1, 6], totals=("x",)))
    assert balance["comparable"].tolist() == [4, 8]


def test_without_weights_there_is_only_a_median():
    [row] = overall_figures(over_time([1, 2, 9], people=None)).itertuples()
    assert (np.isnan(row.overall), row.median, row.formed_as) == (True, 2, "")
