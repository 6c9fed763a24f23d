"""`vicinal init` maps a column, and labels it, only on what the file shows."""

import numpy as np
import pandas as pd
import pytest
import yaml
from support.ingest import squares

import vicinal
from vicinal.errors import InputError
from vicinal.ingest.propose.study import propose_study

UNITS = 30
CODES = [f"0{1000 + 7 * i}" for i in range(UNITS)]
NAMES = [
    f"{first}{last}"
    for first in ("Al", "Bor", "Cas", "Dun", "Esk")
    for last in ["ton", "by", "wick", "ham", "ley", "mere"]
]
RNG = np.random.default_rng(5)
PEOPLE = RNG.lognormal(9, 1, UNITS).round()
RATE = RNG.uniform(5, 9, UNITS).round(1)


@pytest.fixture
def propose(files, tmp_path):
    def propose(columns, above="", places=None):
        table = above + pd.DataFrame(columns).to_csv(index=False, float_format="%.12g")
        places = squares(CODES) if places is None else places
        text = propose_study(files.write(places, "m.gpkg"), [files.write(table, "t.csv")])
        (tmp_path / "study.yaml").write_text(text)
        return yaml.safe_load(text), text, vicinal.load(tmp_path / "study.yaml")

    return propose


@pytest.mark.parametrize(
    "numbers",
    [
        RNG.choice([418, 450, 819], UNITS) * 10**7 + RNG.integers(10**6, 10**7, UNITS),
        RNG.choice([11, 12, 13, 21, 22], UNITS),
        RNG.choice(np.arange(1, 2400), UNITS, replace=False),
        RNG.integers(1850, 2000, UNITS) * 10_000 + 101,
    ],
    ids=["telephones", "classes", "national ranks", "dates"],
)
def test_whole_numbers_that_nothing_explains_are_only_offered(propose, numbers):
    study, text, _ = propose({"code": CODES, "qx": numbers, "qy": RATE})
    assert list(study["variables"]) == ["qy"] and "  # qx: {value: qx" in text


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("qx", RNG.normal(40_000, 6000, UNITS).round()),
        ("qx", np.arange(UNITS) ** 2 // 90),
        ("parques y jardines", RNG.normal(400_000, 60_000, UNITS)),
        ("median age", RNG.integers(38, 46, UNITS)),
    ],
)
def test_whole_numbers_with_the_spread_or_the_name_of_a_measure_are_mapped(propose, name, numbers):
    assert len(propose({"code": CODES, name: numbers, "qy": RATE})[0]["variables"]) == 2


@pytest.mark.parametrize("name", ["IGEasting", "x_l93", "UTM_Nord", "koord_e"])
def test_metres_on_a_grid_are_left_out(propose, name):
    text = propose({"code": CODES, name: RNG.integers(60_000, 400_000, UNITS), "qy": RATE})[1]
    assert f"{name} looks like a coordinate" in text


def test_a_count_without_a_base_is_never_mapped_in_silence(propose):
    text = propose({"code": CODES, "Votes": RNG.integers(30_000, 60_000, UNITS), "qy": RATE})[1]
    assert "label: Votes}    # CHECK: as published" in text


def test_one_sex_is_not_offered_as_the_population(propose):
    assert "# population: COLUMN" in propose({"code": CODES, "Kvinner": PEOPLE, "qy": RATE})[1]


def test_a_table_of_nothing_but_doubtful_numbers_is_refused(propose):
    with pytest.raises(InputError, match="'qx', 'qy' may be codes or ranks"):
        propose({"code": CODES, "qx": RNG.integers(11, 16, UNITS), "qy": RNG.integers(21, 26, UNITS)})


def test_what_is_called_a_count_is_divided_by_the_population(propose):
    crimes = (PEOPLE**1.4 / 3000).round()
    dataset = propose({"code": CODES, "Population": PEOPLE, "Index Count": crimes})[2]
    scale = dataset.variables["scale"]["index_count"]
    np.testing.assert_allclose(dataset.values["index_count"], scale * crimes / PEOPLE)


@pytest.mark.parametrize(
    ("above", "columns", "label", "unit"),
    [
        (
            "Price of water\nSource: a survey\nUnits: cents\n",
            {"2019": RATE, "2020": RATE + 1},
            "Price of water",
            "cents",
        ),
        ("数据库：年度\n指标：水价\n", {"2019年": RATE, "2020年": RATE + 1}, "水价", ""),
        (
            "",
            {"INDIKATOR_NAME": "Wasser", "INDIKATOR_VALUE": RATE, "EINHEIT_LANG": "Liter"},
            "Wasser",
            "Liter",
        ),
        ("Source: a survey\n", {"Value": RATE}, "Value", ""),
    ],
)
def test_a_column_that_names_no_measure_takes_the_tables_subject(propose, above, columns, label, unit):
    _, text, dataset = propose({"code": CODES, **columns}, above)
    assert dataset.variables[["label", "unit"]].to_numpy().tolist() == [[label, unit]]
    assert ("give it a label" in text) == (label == "Value")


def test_old_dates_are_periods(propose):
    dates = np.repeat([18691231, 18801231, 19910515], UNITS)
    dataset = propose({"code": CODES * 3, "REF_DATE": dates, "rate": np.tile(RATE, 3)})[2]
    assert [it.period for it in (*dataset.earlier, dataset)] == ["1869-12-31", "1880-12-31", "1991-05-15"]


def test_a_place_that_lies_in_two_areas_is_not_cut_to_one(propose):
    areas = ["North"] * 8 + ["South"] * 22 + ["South"] * 2
    with pytest.raises(InputError, match="'01000', '01007' have one for each 'area'"):
        propose({"code": CODES + CODES[:2], "area": areas, "damage": [*PEOPLE, 40, 50]})


def test_a_part_of_the_code_that_is_nearly_unique_does_not_end_the_search(propose):
    states, counties = ["06"] * 28 + ["36"] * 2, [f"{2 * i + 1:03}" for i in [*range(29), 0]]
    places = squares([a + b for a, b in zip(states, counties, strict=True)]).assign(county=counties)
    study, _, dataset = propose({"s": states, "c": counties, "rate": RATE}, places=places)
    assert study["tables"][0]["id"] == ["s", "c"] and dataset.values["rate"]["36001"] == RATE[-1]


def test_namesakes_on_a_map_without_codes_are_not_to_be_dissolved(files):
    places = squares(CODES).assign(name=[*NAMES[:-1], NAMES[0]])[["name", "geometry"]]
    table = files.write(pd.DataFrame({"place": NAMES, "rate": RATE}).to_csv(index=False))
    with pytest.raises(InputError, match="different places: 'Alton'") as error:
        propose_study(files.write(places, "m.geojson"), [table])
    assert "dissolve" not in str(error.value)


def test_iso_codes_meet_bare_ones(propose):
    states = [a + b for a in "ACMNW" for b in "AEILOY"]
    dataset = propose({"iso": [f"US-{it}" for it in states], "rate": RATE}, places=squares(states))[2]
    assert dataset.values["rate"][states].tolist() == RATE.tolist()


def test_footnotes_and_articles_do_not_hide_a_name(propose):
    places = squares(CODES).assign(name=["Los Alton", "La Alby", *NAMES[2:]])
    written = ["Alton (Los)", "Alby, La", "Alwick[1]", "Alham 2/", "Alley (r12345)", *NAMES[5:]]
    assert (
        propose({"place": written, "rate": RATE}, places=places)[2].values["rate"].tolist() == RATE.tolist()
    )


def test_places_may_head_blocks_of_their_age_groups(propose):
    rows = [it for name in NAMES for it in (name, *(f"{age} - {age + 1}" for age in range(0, 90, 2)))]
    table = {"place": rows, "rate": np.column_stack([RATE, np.ones((UNITS, 45))]).ravel()}
    dataset = propose(table, places=squares(CODES).assign(name=NAMES))[2]
    assert dataset.values["rate"].tolist() == RATE.tolist()


@pytest.mark.parametrize(("other", "kept"), [(1, False), (10**7, True)])
def test_a_district_is_not_taken_for_the_town_that_it_is_named_after(propose, other, kept):
    table = {"place": [*NAMES, "Alton (capital)"], "people": [*PEOPLE, other], "rate": [*RATE, 6]}
    dataset = propose(table, places=squares(CODES).assign(name=NAMES))[2]
    assert dataset.values["rate"].notna().tolist() == [kept] + [True] * (UNITS - 1)


def test_bounds_in_rows_go_to_the_estimate_of_their_own_item_and_unit(propose):
    rates = {"Arthritis": RATE, "Asthma": RATE - 0.2, "Diabetes": RATE - 0.4}
    rows = [
        (code, item, f"{part}{unit}", value)
        for width, (item, rate) in enumerate(rates.items(), 1)
        for unit, values in (("percent", rate), ("number of persons", rate * PEOPLE))
        for part, side in (
            ("", 0),
            ("Low 95% confidence interval, ", -1),
            ("High 95% confidence interval, ", 1),
        )
        for code, value in zip(CODES, values * (1 + side * width / 10), strict=True)
    ]
    _, _, dataset = propose(pd.DataFrame(rows, columns=["code", "Indicator", "Characteristic", "Value"]))
    for width, (item, rate) in enumerate(rates.items(), 1):
        errors = dataset.errors[f"{item.lower()}_percent"].loc[CODES]
        np.testing.assert_allclose(errors, rate * width / 10 / 1.959964, rtol=1e-6)


@pytest.mark.parametrize("is_long", [False, True])
def test_a_last_year_of_zeros_is_not_the_current_one(propose, tmp_path, is_long):
    years = {"Population 2018": PEOPLE, "Population 2019": PEOPLE + 9, "Population 2020": 0}
    years |= {"Rate 2018": RATE, "Rate 2019": RATE + 1, "Rate 2020": 0}
    table = pd.DataFrame({"code": CODES, **years})
    long = pd.wide_to_long(table, ["Population", "Rate"], "code", "year", sep=" ").reset_index()
    study, _, dataset = propose(long if is_long else table)
    assert dataset.period == "2019" and dataset.population.loc[CODES].tolist() == list(PEOPLE + 9)
    del study["periods"]
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    with pytest.raises(InputError, match=r"(?s)2020: every figure is zero.*to: 2019"):
        vicinal.load(tmp_path / "study.yaml")


def test_the_terms_of_a_rate_are_no_indicators_beside_it(propose):
    terms = {"Count": (RATE * PEOPLE / 100).round(), "Denominator": PEOPLE}
    study, _, _ = propose({"code": CODES, "Indicator Name": "Asthma", "Value": RATE, **terms})
    assert [it["label"] for it in study["variables"].values()] == ["Asthma"]


def test_a_short_description_under_a_code_is_no_unit(propose):
    study, _, _ = propose(
        {"地域コード": CODES, "合計特殊出生率": RATE, "総人口": PEOPLE}, above="ID,A4103,A1101\n"
    )
    assert study["variables"]["a4103"] == {"value": "A4103", "label": "合計特殊出生率"}
