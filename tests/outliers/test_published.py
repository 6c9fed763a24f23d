"""What holds for all five detectors."""

import tracemalloc

import numpy as np
import pytest

from vicinal import kernels
from vicinal.data.codes import Reason
from vicinal.errors import InputError, NotApplicableError
from vicinal.outliers.published import neighbourhoods
from vicinal.outliers.published.catalogue import PUBLISHED

pytestmark = [pytest.mark.parametrize("name", PUBLISHED), pytest.mark.filterwarnings("error")]


def smooth(n, p, seed=1):
    rng = np.random.default_rng(seed)
    points = rng.random((n, 2))
    return np.sin(points @ rng.normal(0, 3, (2, p)) + rng.random(p)) + rng.normal(0, 0.08, (n, p)), points


def test_swapped_rows_are_flagged(name):
    values, points = smooth(400, 4)
    swapped = [values.sum(axis=1).argmin(), values.sum(axis=1).argmax()]
    values[swapped] = values[swapped[::-1]]
    before = values.copy()
    found = PUBLISHED[name](values, points)
    assert found.flagged[swapped].all()
    assert set(np.argsort(found.score)[-2:]) == set(swapped)
    assert found.flagged.mean() < 0.15
    assert found.tested.all()
    np.testing.assert_array_equal(values, before)


def test_order_and_units_do_not_matter(name):
    values, points = smooth(128, 3)
    order = np.random.default_rng(2).permutation(128)
    other = PUBLISHED[name](values[order] * [1e150, 1, 1e-150], points[order] * 1000 + 5)
    np.testing.assert_allclose(other.score, PUBLISHED[name](values, points).score[order], rtol=1e-7)


def test_threads_and_batches_change_no_byte(name, monkeypatch):
    values, points = smooth(300, 3)
    monkeypatch.setattr(kernels, "thread_count", lambda: 1)
    whole = PUBLISHED[name](values, points).score
    monkeypatch.setattr(kernels, "thread_count", lambda: 3)
    monkeypatch.setattr(neighbourhoods, "BATCH_VALUES", 1000)
    assert PUBLISHED[name](values, points).score.tobytes() == whole.tobytes()


def test_memory_is_far_below_one_square_array(name):
    values, points = smooth(6000, 3)
    PUBLISHED[name](values[:100], points[:100])
    tracemalloc.start()
    PUBLISHED[name](values, points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 5


@pytest.mark.parametrize("fault", ["one_place", "two_places", "ties", "wild", "regions", "sum", "constant"])
def test_awkward_data_give_finite_scores(name, fault):
    values, points = smooth(120, 4)
    match fault:
        case "one_place":
            points[:] = 0
        case "two_places":
            points = np.where(np.arange(120)[:, None] < 2, 0.0, np.ones(2))
        case "ties":
            values = values.round()
        case "wild":
            values[::3, 1:3] *= 1e150
        case "regions":
            values = values[(points[:, 0] * 3).astype(int)]
        case "sum":
            values[:, 3] = values[:, :3].sum(axis=1)
        case "constant":
            values[:, 0] = 4
    found = PUBLISHED[name](values, points)
    assert np.isfinite(found.score).all()
    assert not found.flagged.all()


@pytest.mark.parametrize(
    ("n", "p", "refusals"),
    [
        (3, 2, dict.fromkeys(PUBLISHED, Reason.TOO_FEW_UNITS)),
        (10, 2, {"ssmrcd": Reason.TOO_FEW_UNITS}),
        (80, 1, {"harris": Reason.TOO_FEW_VARIABLES}),
        (64, 70, dict.fromkeys(["harris", "filzmoser", "ssmrcd"], Reason.TOO_MANY_VARIABLES)),
    ],
)
def test_a_detector_runs_or_says_why_not(name, n, p, refusals):
    values, points = smooth(n, p)
    if name in refusals:
        with pytest.raises(NotApplicableError, match=f"^{refusals[name]}$"):
            PUBLISHED[name](values, points)
    else:
        values[0] += 30
        score = PUBLISHED[name](values, points).score
        # Filzmoser's score discounts global outliers.
        assert score.argmax() == 0 or (name == "filzmoser" and 0 < score[0] <= 1)


def test_constant_and_missing_values_are_refused(name):
    values, points = smooth(80, 2)
    with pytest.raises(NotApplicableError, match="constant"):
        PUBLISHED[name](np.ones_like(values), points)
    values[3, 1] = np.nan
    with pytest.raises(InputError, match="missing"):
        PUBLISHED[name](values, points)
