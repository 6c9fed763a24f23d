import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vicinal import InputError
from vicinal.data import transforms
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables

N = 300


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def amounts(rng):
    return pd.DataFrame(rng.lognormal(3, 0.5, (N, 4)), columns=list("abcd"))


def chosen(values, variables=None, **options):
    return joint_variables(Dataset.of(values, variables=variables, **options))


def reasons(*arguments):
    table = chosen(*arguments).variables
    return table["reason"][table["reason"] != ""].to_dict()


@pytest.mark.parametrize(("power", "name"), [(0, "log"), (0.5, "power 0.5"), (1, "none")], ids=str)
def test_the_power_that_made_the_data_is_found_despite_wrong_cells(power, name):
    normal = stats.norm.ppf((np.arange(N) + 0.5) / N)
    values = np.exp(normal) if power == 0 else (1 + 0.33 * normal) ** (1 / power)
    values[:3] /= 1000
    values[-3:] *= 1000
    assert transforms.best_power(values).name == name


def test_left_skew_gets_a_power_above_one(rng):
    values = 100 - rng.lognormal(2, 0.6, N)
    transformed = transforms.best_power(values).forward(values)
    assert stats.skew(values) < -1
    assert abs(stats.skew(transformed)) < 0.5


def test_a_power_agrees_with_scipy_and_keeps_a_wild_cell_wild(rng):
    values = np.append(rng.lognormal(size=N), 1e9)
    transformed = transforms.shifted_power(values, 0.25).forward(values)
    np.testing.assert_allclose(transformed, stats.boxcox(values / np.median(values), 0.25))
    assert transformed[-1] > 20 * transformed[:-1].max()


@given(st.lists(st.floats(-1e150, 1e150), min_size=2, max_size=40, unique=True))
def test_any_values_get_a_finite_increasing_transform(values):
    values = np.sort(values)
    for transform in (transforms.best_power(values), transforms.shifted_power(values, 0.0)):
        transformed = transform.forward(values)
        assert np.isfinite(transformed).all()
        assert (np.diff(transformed) >= 0).all()


@pytest.mark.parametrize("fill", [-9999, -1e300])
def test_a_fill_value_changes_the_transform_of_no_other_unit(rng, fill):
    values = rng.lognormal(size=300)
    transform = transforms.best_power(np.append(values, fill))
    np.testing.assert_allclose(transform.forward(values), np.log(values / np.median(values)))
    assert -np.inf < transform.forward(np.array([fill]))[0] < -1000


def test_declared_shares_get_the_empirical_logit(rng):
    bases = pd.DataFrame({"old": rng.integers(5, 50, N)}, dtype=float)
    counts = pd.DataFrame({"old": rng.binomial(bases["old"].astype(int), 0.15)}, dtype=float)
    variables = pd.DataFrame({"model": "share", "scale": 100.0}, index=["old"])
    joint = chosen(100 * counts / bases, variables, bases=bases)
    assert (counts["old"] == 0).any()
    pd.testing.assert_frame_equal(joint.values, np.log((counts + 0.5) / (bases - counts + 0.5)))


@pytest.mark.parametrize("transform", ["auto", "none", "log", "logit"])
def test_coordinates_lead_back_to_the_users_units(amounts, transform):
    values = amounts.clip(upper=99).assign(e=amounts["a"].mask(amounts["b"] < 10, 0) / 300)
    variables = pd.DataFrame({"transform": transform}, index=values.columns)
    joint = chosen(values, variables, compositions={"whole": ["c", "a", "b"]})
    back = joint.in_user_units(joint.values.to_numpy(), values.to_numpy(), np.arange(N))
    np.testing.assert_allclose(back, values, atol=1e-9)


def test_a_composition_becomes_isometric_log_ratios(amounts):
    shares = amounts.div(amounts.sum(axis=1), axis=0)
    joint = chosen(shares[list("dbca")], compositions={"whole": list("cdab")})
    logs = np.log(amounts)
    expected = np.sqrt(2 / 3) * (logs["c"] - logs[["a", "b"]].mean(axis=1))
    np.testing.assert_allclose(joint.values["c"], expected, atol=1e-12)
    centred = logs.sub(logs.mean(axis=1), axis=0)
    np.testing.assert_allclose((joint.values**2).sum(axis=1), (centred**2).sum(axis=1))
    assert joint.variables["reason"].to_dict() == {"a": "reference_part", "b": "", "c": "", "d": ""}


def test_a_missing_part_leaves_other_variables_alone(amounts):
    amounts.loc[5, "c"] = np.nan
    coordinates = chosen(amounts, compositions={"whole": list("abc")}).values
    assert coordinates.loc[5].isna().to_dict() == {"b": True, "c": True, "d": False}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (["a"], "at least two"),
        (["a", "bb"], "Did you mean 'b'"),
        (["a", "a"], "repeats"),
        (["a", "n"], "negative"),
    ],
)
def test_bad_compositions_are_refused(amounts, parts, message):
    with pytest.raises(InputError, match=message):
        chosen(amounts.assign(n=-1.0), compositions={"whole": parts})


def test_compositions_need_names(amounts):
    with pytest.raises(InputError, match="Give each composition a name"):
        chosen(amounts, compositions=[list(amounts)])


def test_a_logit_of_values_that_are_no_shares_is_refused(amounts):
    with pytest.raises(InputError, match="from 0 to 100"):
        chosen(amounts * 10, pd.DataFrame({"transform": "logit"}, index=["a"]))


def test_each_unusable_column_gets_its_reason(amounts):
    rows = np.arange(N)
    values = amounts.assign(
        empty=np.nan,
        flat=7.0,
        zeros=np.where(rows < N / 2, 0.0, rows),
        sparse=np.where(rows % 3 == 0, np.sin(rows), np.nan),
        few_gaps=np.where(rows % 10 == 0, np.nan, np.cos(rows)),
        total=amounts["a"] + amounts["c"],
    )
    variables = pd.DataFrame({"size_only": [True]}, index=["d"])
    assert reasons(values, variables) == {
        "d": "size_only",
        "empty": "missing",
        "flat": "constant",
        "zeros": "ties",
        "sparse": "gappy",
        "total": "redundant",
    }
    assert chosen(values, variables).variables.loc["total", "detail"] == "a, c"


def test_units_without_any_data_make_no_variable_gappy(amounts):
    amounts.iloc[: N // 2] = np.nan
    assert reasons(amounts) == {}


@pytest.mark.parametrize("factor", [1e-150, 1e150])
def test_redundancy_does_not_depend_on_magnitude(amounts, factor):
    assert reasons(amounts.assign(total=amounts.sum(axis=1)) * factor) == {"total": "redundant"}


def test_rounded_shares_are_redundant(amounts):
    assert reasons((100 * amounts.div(amounts.sum(axis=1), axis=0)).round(1)) == {"d": "redundant"}


def test_close_correlation_or_one_wild_row_is_no_redundancy(amounts, rng):
    amounts["e"] = amounts["a"] + rng.normal(0, 0.1, N)
    amounts.iloc[0] *= 1e9
    assert reasons(amounts) == {}


def test_among_more_columns_than_rows_only_copies_are_redundant(rng):
    values = pd.DataFrame(rng.normal(size=(30, 80)))
    values[80] = 3 * values[70] + 1
    assert reasons(values) == {80: "redundant"}
