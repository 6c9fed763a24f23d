"""The planted faults are what their names say, and the editing benchmark scores them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from vicinal.data.dataset import Dataset
from vicinal.errors import NotApplicableError
from vicinal.simulation import suspects
from vicinal.simulation.faults import FAULTS, with_fault
from vicinal.simulation.outliers import grid_table
from vicinal.simulation.scores import average_precision

NOW, POINTS = grid_table(np.random.default_rng(1))
DRIFT = np.random.default_rng(2).lognormal(0, 0.02, NOW.values.shape)
DATED = replace(
    NOW, period="2021", earlier=(replace(NOW, values=(NOW.values * DRIFT).round(2), period="2020"),)
)
TRUE = NOW.values.to_numpy()


def planted(fault, dataset=DATED, seed=3):
    faulty, wrong = with_fault(dataset, fault, np.random.default_rng(seed))
    return faulty.values.to_numpy(), wrong


@pytest.mark.parametrize("fault", FAULTS)
def test_the_wrong_cells_are_those_that_changed(fault):
    kept = TRUE.copy()
    values, wrong = planted(fault)
    np.testing.assert_array_equal(wrong, values != kept)
    np.testing.assert_array_equal(DATED.values, kept)
    np.testing.assert_array_equal(planted(fault)[0], values)
    rows = {"exchanged_rows": 16, "wrong_unit": 25, "shifted_rows": 25}
    assert wrong.any(axis=1).sum() == rows.get(fault, 8)


@pytest.mark.parametrize(
    ("fault", "factor"),
    [("times_ten", 10), ("tenth", 0.1), ("doubled", 2), ("zero", 0), ("wrong_unit", 1e-3)],
)
def test_one_cell_of_a_row_takes_the_factor(fault, factor):
    values, wrong = planted(fault)
    np.testing.assert_allclose(values[wrong], factor * TRUE[wrong])
    assert wrong.sum(axis=1).max() == 1


@pytest.mark.parametrize(
    ("value", "results"), [(1234, {2134, 1324}), (-0.0457, {-0.0547, -0.0475}), (12, {21}), (7.73, {7.37})]
)
def test_transposed_digits(value, results):
    values, wrong = planted("transposed_digits", Dataset.of(pd.DataFrame({"x": np.full(1000, float(value))})))
    assert set(values[wrong]) == results


def test_exchanges_keep_the_figures():
    values, wrong = planted("exchanged_columns")
    np.testing.assert_array_equal(np.sort(values, axis=1), np.sort(TRUE, axis=1))
    assert set(np.diff(np.nonzero(wrong)[1].reshape(-1, 2)).ravel()) == {1}
    source = (planted("exchanged_rows")[0][:, None] == TRUE).all(axis=2).argmax(axis=1)
    np.testing.assert_array_equal(source[source], np.arange(len(TRUE)))


def test_a_province_is_shifted_in_the_order_of_its_file():
    order = pd.Series(np.random.default_rng(4).permutation(len(TRUE)), NOW.ids)
    values, wrong = planted("shifted_rows", replace(NOW, order=order))
    rows = [at for at in order.argsort() if wrong[at].any()]
    assert NOW.places["region"].iloc[rows].nunique() == 1
    assert any((values[rows] == np.roll(TRUE[rows], step, axis=0)).all() for step in (-1, 1))


def test_without_regions_a_province_is_a_prefix():
    wrong = planted("wrong_unit", Dataset.of(NOW.values))[1]
    assert NOW.ids[wrong.any(axis=1)].str[:2].value_counts().tolist() == [10]


def test_a_copied_row_is_the_last_periods():
    values, wrong = planted("copied_row")
    rows = wrong.any(axis=1)
    np.testing.assert_array_equal(values[rows], DATED.earlier[0].values[rows])


def test_sizes_zeros_and_gaps_are_left_alone_and_counts_follow():
    values = pd.DataFrame({"size": 5.0, "zero": 0.0, "gap": np.nan, "rate": 4.0}, range(200))
    variables = pd.DataFrame(
        {"size_only": {"size": True}, "model": {"rate": "share"}, "scale": {"rate": 100}}
    )
    dataset = Dataset.of(values, bases=values[["rate"]] * 50, variables=variables)
    faulty, wrong = with_fault(dataset, "doubled", np.random.default_rng(1))
    assert wrong.sum(axis=0).tolist() == [0, 0, 0, 4]
    assert faulty.counts["rate"].value_counts().to_dict() == {8: 196, 16: 4}


@pytest.mark.parametrize("fault", ["exchanged_columns", "copied_row", "wrong_unit"])
def test_a_fault_that_the_table_cannot_have(fault):
    with pytest.raises(NotApplicableError):
        planted(fault, Dataset.of(pd.DataFrame({"x": [1.0, 2.0, 3.0]})))


def test_average_precision_gains_nothing_from_the_order_of_ties():
    truth = np.array([True, True, False, False])
    assert average_precision(truth, np.array([np.nan, 1, 2, 3])) == (1 + 2 / 4) / 2
    assert average_precision(truth, np.ones(4)) == average_precision(truth[::-1], np.ones(4)) == 0.5


def test_the_neighbours_median_passes_over_gaps():
    points = pd.DataFrame(np.random.default_rng(5).random((400, 2)), NOW.ids)
    values = NOW.values.mask(np.random.default_rng(6).random(TRUE.shape) < [0, 0.3, 0.6, 0.9, 1])
    found = suspects.neighbours_median(values, points)
    for place in NOW.ids[:20]:
        near = ((points - points.loc[place]) ** 2).sum(axis=1).nsmallest(11).index[1:]
        np.testing.assert_allclose(found.loc[place], values.loc[near].median())


def test_a_dated_table_is_scored_alone_and_with_its_past():
    rows = pd.DataFrame(suspects.editing_scores(DATED, POINTS, np.random.default_rng(7)))
    scores = rows.set_index([0, 1, 2])[4].sort_index()
    assert len(scores) == 3 * (2 * len(FAULTS) - 1) + 2
    assert scores[:, "times_ten"].min() > 0.95
    assert scores[1, "copied_row", "suspects"] == 1
    assert scores[1, "exchanged_rows", "largest_residual"] > scores[0, "exchanged_rows", "largest_residual"]
    assert scores[:, "none"].max() == 0


def test_a_block_is_one_alarm():
    assert suspects.alarms(with_fault(NOW, "wrong_unit", np.random.default_rng(8))[0], POINTS) == 1
