"""Page one leads with no value that rests on one to four cases."""

import numpy as np
import pandas as pd
import pytest

from vicinal.data.dataset import Dataset
from vicinal.data.series import small_counts_table
from vicinal.report.results import Results

IDS = list("abcde")
CASES, PEOPLE = np.array([0, 1, 4, 5, 60]), np.array([900, 700, 2000, 300, 5000])


@pytest.mark.parametrize(
    ("values", "unit", "base", "few"),
    [
        (CASES, "", None, "bc"),
        ((1e5 * CASES / PEOPLE).round(1), "per 100,000", None, "bc"),
        (100 * CASES / 80, "%", 80, "bc"),
        ([-0.1, 0.1, -2, 0.2, 3], "%", None, ""),
        ([1, 2, 3, 4, 5], "", None, ""),
        ([1.5, 2.5, 3, 4, 50], "", None, ""),
    ],
)
def test_counts_and_rates_are_known_but_not_growth_grades_or_amounts(values, unit, base, few):
    frame = pd.DataFrame({"x": values}, pd.Index(IDS, name="id"))
    share = pd.DataFrame({"model": "share", "scale": 100}, ["x"])
    dataset = Dataset.of(frame, bases=frame * 0 + base, variables=share) if base else Dataset.of(frame)
    about = {"variable": "x", "position": 1, "label": "", "unit": unit, "size_only": False, "reason": ""}
    tables = {
        "units": frame.assign(population=PEOPLE).reset_index(),
        "variables": pd.DataFrame([about | {"adjustment": "empirical_bayes_share" if base else ""}]),
        "small_counts": small_counts_table(dataset),
    }
    found = Results(tables, {}).rests_on_few(pd.DataFrame({"id": IDS, "variable": "x"}))
    assert "".join(np.array(IDS)[found]) == few
