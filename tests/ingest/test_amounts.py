"""What may be added up, and what only measures size."""

import numpy as np
import pandas as pd
import pytest
from support.ingest import listed, places, squares

from vicinal.errors import InputError
from vicinal.ingest.sheets.amounts import has_total, names_a_rate
from vicinal.ingest.variables import form_variables
from vicinal.study.sources import Variable

CODES = [f"0100{at}" for at in range(1, 9)]
ON = places(CODES)
PEOPLE = np.array([120, 340, 560, 780, 910, 1500, 2200, 4000])
CATTLE = np.array([900, 40, 700, 10, 850, 20, 600, 30])


def long(**by_sex):
    parts = [pd.DataFrame({"code": CODES, "sex": sex, **columns}) for sex, columns in by_sex.items()]
    return pd.concat(parts).to_csv(index=False)


def men_and_women(name):
    return long(M={"people": PEOPLE, name: CATTLE}, F={"people": PEOPLE + 7, name: CATTLE + 1})


@pytest.mark.parametrize(
    "name", ["MS_MEDIAN", "MeanAge", "poverty_rate2020", "Taux de chômage", "Arbeitslosenquote", "old (%)"]
)
def test_rows_of_medians_and_rates_are_not_summed(files, name):
    text = men_and_women(name)
    with pytest.raises(InputError, match=r"is a rate or median.*`combine: sum`"):
        files.join(text, ON, aggregate="sum", columns={"x": name})
    forced = files.join(text, ON, aggregate="sum", columns={"x": {"column": name, "combine": "sum"}})
    assert listed(forced.columns["x"]) == list(2 * CATTLE + 1)

    formed = form_variables(ON, [files.join(text, ON, aggregate="sum")], None, None)
    assert list(formed.dataset.variables.index) == ["people"]
    assert formed.left_out.set_index("column")["reason"][name] == "not_summable"


@pytest.mark.parametrize(
    "name", ["MS_POPULATION", "Population par sexe", "Bevolking per leeftijd", "separated", "shareholders"]
)
def test_counts_do_not_pass_for_rates(name):
    assert not names_a_rate([name])


def test_a_rate_that_where_picks_is_not_summed(files):
    table = pd.DataFrame({"code": CODES, "measure": "Median age", "value": CATTLE})
    text = pd.concat([table.assign(sex="M"), table.assign(sex="F", value=PEOPLE)]).to_csv(index=False)
    with pytest.raises(InputError, match="is a rate or median"):
        files.join(text, ON, aggregate="sum", where={"measure": "Median age"}, columns={"x": "value"})


def test_rows_of_rates_are_not_added_to_rows_of_counts(files):
    text = long(**{"Sales": {"x": PEOPLE}, "Average price": {"x": CATTLE}})
    with pytest.raises(InputError, match="'Average price' hold a rate or median"):
        files.column(text, on=ON, aggregate="sum")
    classes = text.replace("Sales", "No income").replace("Average price", "60% of the median or more")
    assert files.column(classes, on=ON, aggregate="sum") == list(PEOPLE + CATTLE)


def test_a_figure_repeated_in_each_row_is_not_multiplied(files):
    text = long(M={"cases": CATTLE, "people": PEOPLE}, F={"cases": CATTLE + 1, "people": PEOPLE})
    with pytest.raises(InputError, match="'x' is repeated in each row of a unit"):
        files.join(text, ON, aggregate="sum", columns={"x": "people"})
    halves = long(**{"1": {"people": PEOPLE}, "2": {"people": PEOPLE}})
    assert files.column(halves, "people", on=ON, aggregate="sum") == list(2 * PEOPLE)


@pytest.mark.parametrize("parts", [{"F": PEOPLE // 2}, {"F": PEOPLE // 2 + 5, "M": PEOPLE // 2}])
def test_totals_beside_rounded_or_missing_parts(files, parts):
    text = long(Total={"x": PEOPLE}, **{sex: {"x": values} for sex, values in parts.items()})
    with pytest.raises(InputError, match="'sex' is 'Total' are totals"):
        files.column(text, on=ON, aggregate="sum")


def with_country():
    table = pd.DataFrame({"code": CODES, "people": PEOPLE, "cattle": CATTLE, "age": CATTLE / 100 + 38})
    table.loc[len(table)] = ["COUNTRY", PEOPLE.sum(), CATTLE.sum(), 41]
    return table.to_csv(index=False)


def test_a_row_of_totals_shows_what_measures_size(files):
    formed = form_variables(ON, [files.join(with_country(), ON)], "people", None)
    assert formed.dataset.variables["size_only"].to_dict() == {"people": True, "cattle": True, "age": False}


def test_a_row_of_totals_shows_what_a_crosswalk_may_sum(files):
    on = places(CODES[1:])
    joined = files.join(with_country(), on, walk="old,new\n01001,01002\n")
    first = form_variables(on, [joined], None, None).dataset.table().iloc[0]
    assert listed(first[["people", "cattle", "age"]]) == [460, 940, None]


def test_one_of_many_other_places_is_no_total():
    assert has_total(CATTLE * 1.0, np.array([CATTLE.sum(), np.nan]))
    assert not has_total(CATTLE * 1.0, np.linspace(0, CATTLE.sum(), 50))


def test_a_ratio_of_medians_is_not_summed_over_a_merger(files):
    on = places(["01002", "01003"])
    text = "code,median_rent,median_income\n01001,5,20\n01002,6,30\n01003,7,40\n"
    joined = files.join(text, on, walk="old,new\n01001,01002\n")
    with pytest.raises(InputError, match="nothing shows that 'median_rent' can be summed"):
        form_variables(on, [joined], None, {"x": Variable(value="median_rent", per="median_income")})


def test_dissolving_sums_neither_sentinels_nor_medians(files):
    frame = squares(["a", "b", "a"], people=[4, 5, 6], gaps=[-9999, 5, 20], median_age=[40, 41, 42])
    united = files.map(frame, dissolve=True, aggregate="sum").columns.loc["a"]
    assert listed(united[["people", "gaps", "median_age"]]) == [10, None, None]
