"""`confidential`: small counts, and what gives them back, are not in the dataset."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.linalg import null_space
from support.ingest import squares

from vicinal.data.series import flags_table, series_table
from vicinal.ingest.check import check_study

N = 80
CODES = [f"P{at:02d}" for at in range(N)]
CELLS = ["young_men", "old_men", "young_women", "old_women"]
SUMS = {
    "men": [1, 1, 0, 0],
    "women": [0, 0, 1, 1],
    "young": [1, 0, 1, 0],
    "old": [0, 1, 0, 1],
    "people": [1] * 4,
}
POOR = {"poverty": {"count": "poor", "per": "people", "scale": 100}}


def delivery(seed=0, low=20, **first):
    """`first` sets cells of the first place."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(low, low + 200, (N, 4)), pd.Index(CODES, name="code"), CELLS)
    table["poor"], table["rich"] = rng.integers(10, 35, (2, N))
    table["income"], table["error"] = rng.uniform(10, 30, (2, N)).round(2)
    for name, value in first.items():
        table.loc["P00", name] = value
    return table.assign(**{name: table[CELLS] @ parts for name, parts in SUMS.items()})


def study(files, table, variables, keys=None, **more):
    files.write(squares(CODES), "m.gpkg")
    files.write(table.to_csv())
    return yaml.safe_dump(
        {
            "boundaries": {"source": "m.gpkg", "id": "code"},
            "tables": [{"source": "t.csv", "id": "code", **(keys or {})}],
            "population": "people",
            "variables": variables,
            "confidential": {"min_count": 5},
            **more,
        },
        sort_keys=False,
    )


def formed(files, *arguments, **more):
    return files.run(study(files, *arguments, **more))[2]


def hidden(dataset):
    """The withheld variables of the first place. No other place may lose any."""
    flagged = dataset.flagged("confidential")
    assert flagged.equals(dataset.values.isna())
    assert not flagged.iloc[1:].any().any()
    return set(flagged.columns[flagged.iloc[0]])


@pytest.mark.parametrize(
    ("poor", "is_hidden"), [(0, False), (1, True), (4, True), (5, False), (396, True), (395, False)]
)
def test_a_count_or_its_complement_takes_along_what_is_formed_from_it(files, poor, is_hidden):
    variables = {
        "poverty": POOR["poverty"] | {"margin": "error"},
        "plain": {"value": "poor"},
        "logged": {"formula": "log(poverty + 1)"},
        "earnings": {"value": "income"},
    }
    dataset = formed(files, delivery(poor=poor, **dict.fromkeys(CELLS, 100)), variables).dataset
    assert hidden(dataset) == ({"poverty", "plain", "logged"} if is_hidden else set())
    for part in (dataset.counts, dataset.bases, dataset.errors):
        assert np.isnan(part.loc["P00", "poverty"]) == is_hidden
    assert dataset.variables.loc["poverty", "n"] == N - is_hidden


def test_a_place_of_three_shows_nothing(files):
    table = delivery(poor=12, **dict(zip(CELLS, (3, 0, 0, 0), strict=True)))
    result = formed(files, table, POOR | {"earnings": {"value": "income"}}, rules=["poor <= people"])
    assert hidden(result.dataset) == {"poverty", "earnings"}
    assert np.isnan(result.dataset.population["P00"])
    assert result.set_aside.empty
    assert result.broken.empty


def test_a_ready_made_rate_goes_with_its_count_or_by_itself(files):
    table = delivery(poor=3)
    table["rate"] = (100 * table["poor"] / table["men"]).round(1)
    assert hidden(formed(files, table, ["poor", "men", "rate", "income"]).dataset) == {"poor", "rate"}
    table["rate"] = (1000 * table["poor"] / table["people"]).round(1)
    assert hidden(formed(files, table, {"poverty": {"value": "rate", "unit": "per 1,000"}}).dataset) == {
        "poverty"
    }


def test_a_small_remainder_that_is_no_variable_is_not_given_back(files):
    shares = {f"{name}_share": {"count": name, "per": "people"} for name in CELLS[:3]}
    assert hidden(formed(files, delivery(old_women=2), shares).dataset) == set(shares)


def test_a_small_column_that_is_not_published_is_not_given_back(files):
    assert hidden(formed(files, delivery(old_men=2), ["men", "young_men", "poor"]).dataset) == {"young_men"}


def test_a_breakdown_leaves_the_other_breakdowns_alone(files):
    table = delivery(young_men=1, young_women=2)
    assert hidden(formed(files, table, list(SUMS)).dataset) == {"young", "old"}


@pytest.mark.parametrize(
    "said", [{"rules": ["poor + rich == error"]}, {"compositions": {"all": ["poor", "rich"]}}]
)
def test_a_stated_tie_counts_although_the_figures_do_not_show_it(files, said):
    assert hidden(formed(files, delivery(poor=2), ["poor", "rich", "income"], **said).dataset) == {
        "poor",
        "rich",
    }


@pytest.mark.parametrize("seed", range(6))
def test_least_squares_on_the_totals_recovers_no_cell(files, seed):
    """No rule tells of the sums, and one row is wrong."""
    rng = np.random.default_rng(seed)
    table = delivery(seed)
    table[CELLS] = table[CELLS].mask(rng.random((N, 4)) < 0.2, rng.integers(0, 5, (N, 4)))
    table = table.assign(**{name: table[CELLS] @ parts for name, parts in SUMS.items()})
    forms = dict(zip(CELLS, np.eye(4), strict=True)) | SUMS
    names = [*rng.permutation([*forms][:-1])[: 8 - seed % 3].tolist(), "people"]
    table.loc["P79", "men"] += 50
    shown = formed(files, table, names).dataset.values
    assert shown.notna().all(axis=1).sum() > N / 4
    tried = 0
    for code, row in shown.iloc[:-1].iterrows():
        known = np.array([[0] * 4, *(forms[name] for name in row.dropna().index)], float)
        for name in (it for it in names if 0 < table.loc[code, it] < 5):
            tried += 1
            # Least squares fixes just those sums of cells that no free direction moves.
            assert np.abs(forms[name] @ null_space(known)).max(initial=0) > 1e-6
    assert tried > 10


def test_deliveries_that_differ_only_in_withheld_cells_give_the_same_tables_in_every_period(files):
    def tables(young, old):
        first = delivery(young_men=young, old_men=old)
        both = pd.concat([first.assign(year=2020), delivery(1).assign(year=2021)])
        variables = {f"{name}_share": {"count": name, "per": "men"} for name in CELLS[:2]}
        result = formed(files, both, variables, {"period": "year"}, rules=["young_men <= old_men"])
        assert hidden(result.dataset.earlier[0]) == set(variables)
        dataset = result.dataset
        parts = (
            series_table(dataset),
            flags_table(dataset),
            dataset.variables,
            result.broken,
            result.set_aside,
        )
        return [it.to_csv() for it in parts]

    assert tables(1, 90) == tables(88, 3)


def test_a_review_neither_publishes_a_small_count_nor_quotes_one(files):
    table = delivery(poor=3)
    both = table.loc["P01", ["poor", "rich"]].sum()
    lines = [
        "id,variable,value,decision,new_value,note",
        "P00,poor,3,correct,30,was 3",
        f"P01,both,{both},correct,2,",
    ]
    files.write("\n".join(lines), "reviewed.csv")
    variables = {"poor": {"count": "poor"}, "both": {"count": "poor + rich"}}
    dataset = formed(files, table, variables, reviewed="reviewed.csv").dataset
    assert dataset.values.loc["P00", "poor"] == 30
    assert dataset.values.loc["P01"].isna().all()
    assert dataset.decisions["id"].tolist() == ["P00", "P01"]
    assert dataset.decisions[["value", "new_value"]].isna().all().all()
    assert set(dataset.decisions["note"]) == {""}


def test_check_counts_the_cells(files):
    variables = POOR | {"plain": {"value": "poor"}}
    for confidential, told in ((None, "Small counts: 2 published"), ({}, "Confidential: 2 cells")):
        text = study(files, delivery(poor=3), variables, confidential=confidential)
        assert told in check_study(files.study(text), files.locate)


def test_check_says_when_variables_are_too_many_to_search(files, monkeypatch):
    monkeypatch.setattr("vicinal.ingest.check.MOST_SEARCHED", 1)
    variables = POOR | {"plain": {"value": "poor"}}
    for confidential, told in ((None, "Small counts: not looked for"), ({}, "Confidential: 2 cells")):
        text = study(files, delivery(poor=3), variables, confidential=confidential)
        assert told in check_study(files.study(text), files.locate)
