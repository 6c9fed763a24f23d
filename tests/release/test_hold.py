"""Deliveries one after another: what the last release tells of the next, and what holds that back."""

import copy
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import vicinal
from vicinal.analyses.registry import BUILT_IN_ONLY
from vicinal.analyses.suspects.findings import probable_errors
from vicinal.data.conform import conformed
from vicinal.data.dataset import Dataset, decision_rows
from vicinal.data.input_tables import BROKEN_RULES
from vicinal.data.series import series_table
from vicinal.errors import InputError
from vicinal.files import write_json
from vicinal.pipeline.hold import check_errors, new_errors
from vicinal.pipeline.suspects import suspects_of
from vicinal.release.csv_tables import write_csv
from vicinal.release.definitions import redefined
from vicinal.release.folders import Release
from vicinal.weights.ground import ground_points

FORMAT_1 = Release(next(Path(__file__).with_name("format-1").glob("releases/*")))
IDS = pd.Index([f"p{number:03}" for number in range(400)], name="id")
POINTS = pd.DataFrame(np.c_[np.divmod(np.arange(400), 20)] * 1e3, IDS, ["x", "y"]).assign(z=0.0)
PLACE = "p210"
STUDY = {"population": "people", "variables": None, "rules": [], "tables": []}


def delivery(year=0, period=""):
    """Neighbours differ far more than years do. Populations vary tenfold, so only the past shows a slip."""
    lasting, passing = np.random.default_rng(1), np.random.default_rng(100 + year)
    levels = {
        "people": (5000, 1),
        "income": (2e4, 0.1),
        "poverty": (15, 0.2),
        "rent": (700, 0.1),
        "wealth": (5e4, 1),
    }
    table = pd.DataFrame(
        {
            name: usual * np.exp(lasting.normal(0, spread, 400) + passing.normal(0.02 * year, 0.01, 400))
            for name, (usual, spread) in levels.items()
        },
        IDS,
    ).round(2)
    return replace(Dataset.of(table.drop(columns="people"), table["people"].round()), period=period)


def more_people(dataset):
    return replace(dataset, population=dataset.population.mask(IDS == PLACE, 10 * dataset.population))


def times(dataset, factor, variable="income"):
    values = dataset.values.copy()
    values.loc[PLACE, variable] *= factor
    return replace(dataset, values=values)


class Office:
    def __init__(self, folder):
        self.folder, self.latest = folder, None

    def tables(self, dataset, broken=(), study=STUDY):
        broken = pd.DataFrame(broken, columns=BROKEN_RULES.names).astype({"left": float, "right": float})
        return {
            "units": dataset.table().reset_index(),
            "broken_rules": broken,
            "decisions": dataset.decisions,
            "neighbours": pd.DataFrame({"id": ["p211"], "neighbour": [PLACE], "weight": [1.0]}),
            "suspects": suspects_of(dataset, POINTS.loc[dataset.ids], broken, study, self.latest),
        } | ({"series": series_table(dataset)} if dataset.period else {})

    def publish(self, dataset, broken=(), study=STUDY):
        tables = self.tables(dataset, broken, study)
        self.latest = Release(self.folder / str(len(list(self.folder.iterdir()))))
        (self.latest.folder / "tables").mkdir(parents=True)
        for name, table in tables.items():
            write_csv(conformed(BUILT_IN_ONLY.tables[name], table), self.latest.path_of(name))
        write_json(self.latest.folder / "provenance.json", {"format_version": 1, "study": study})
        return tables["suspects"].query("probability >= 0.9")[["id", "variable"]].to_numpy().tolist()

    def held(self, *delivered):
        return new_errors(self.latest, self.tables(*delivered))[["id", "kind"]].to_numpy().tolist()


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path)
    assert office.publish(delivery()) == []
    return office


def test_a_sound_delivery_passes(office):
    assert office.held(delivery()) == office.held(delivery(1)) == []


def test_a_tenfold_population_is_held_with_its_place_and_the_remedy(office):
    wrong = more_people(delivery(1))
    with pytest.raises(InputError, match=f"1 probable error.*{PLACE}: 'population' is .*validate.*--accept"):
        check_errors(office.latest, office.tables(wrong))


def test_a_stale_row_is_held_and_once_accepted_stays_a_suspect(office):
    stale = delivery(1)
    stale.values.loc[PLACE], stale.population[PLACE] = (
        delivery().values.loc[PLACE],
        delivery().population[PLACE],
    )
    assert office.held(stale) == [[PLACE, "copied_row"]]
    [listed] = office.publish(stale)
    assert office.held(stale) == []
    assert office.publish(stale) == office.publish(stale) == [listed]
    assert office.publish(delivery(1)) == []


def test_an_error_that_only_the_last_release_shows_stays_until_it_changes(office):
    wrong = more_people(delivery(1))
    assert office.held(wrong) == [[PLACE, "wrong_base"]]
    assert office.publish(wrong) == office.publish(wrong) == [[PLACE, "population"]]
    assert office.held(wrong) == office.held(delivery(1)) == []


def test_a_suspect_that_stays_does_not_give_back_a_withdrawn_value(office):
    wrong, other = delivery(1), "p037"
    wrong.values.loc[[PLACE, other]] = wrong.values.loc[[other, PLACE]].to_numpy()
    withdrawn, repairs = wrong.values.loc[other].to_numpy(), ["expected", "suggested_value"]

    def shows(dataset):
        rows = office.tables(dataset)["suspects"].query("id == @PLACE")
        assert len(rows)
        return np.isclose(rows[repairs].to_numpy(float)[..., None], withdrawn, 1e-9, 0).any()

    office.publish(wrong)
    assert shows(wrong)
    assert not shows(replace(wrong, values=wrong.values.drop(index=other).reindex(IDS)))


def test_a_first_release_lists_an_error_in_its_history_which_then_stays(tmp_path):
    years = [delivery(at, str(2020 + at)) for at in range(3)]
    dated, office = replace(years[2], earlier=(years[0], times(years[1], 10))), Office(tmp_path)
    assert office.publish(dated) == office.publish(dated) == [[PLACE, "income"]]
    assert office.held(dated) == []
    shapes = gpd.GeoSeries.from_xy(POINTS["x"], POINTS["y"], index=IDS)
    found = vicinal.suspects(dated, shapes, threshold=0.9)
    assert found[["id", "period"]].to_numpy().tolist() == [[PLACE, "2021"]]


def test_a_confirmed_value_holds_nothing(office):
    wrong = times(delivery(1), 10)
    assert office.held(wrong) == [[PLACE, "decimal_slip"]]
    decided = decision_rows([(PLACE, "", "income", wrong.values.loc[PLACE, "income"], "confirm", np.nan, "")])
    assert office.tables(replace(wrong, decisions=decided))["suspects"]["decision"][0] == "confirm"
    assert office.held(replace(wrong, decisions=decided)) == []


def test_a_rule_holds_new_figures_and_not_old_ones(office):
    old = delivery().values.loc[PLACE, "poverty"]
    assert office.held(delivery(), [(PLACE, "", "poverty <= 1", old, 1, "poverty")]) == []
    wrong, broken = (
        times(delivery(), 121 / old, "poverty"),
        [(PLACE, "", "poverty <= 100", 121, 100, "poverty")],
    )
    assert [place for place, _ in office.held(wrong, broken)] == [PLACE]
    office.publish(wrong, broken)
    assert office.held(wrong, broken) == []


def test_a_rule_about_unpublished_columns_holds(office):
    study = STUDY | {"rules": ["a == b"]}
    office.publish(delivery(), (), study)
    assert office.held(delivery(), [(PLACE, "", "a == b", 1, 2, "")], study) == [[PLACE, "broken_rule"]]


def test_a_new_period_and_a_revised_one_are_held(tmp_path):
    def dated(*periods):
        return replace(periods[-1], earlier=periods[:-1])

    years, office = [delivery(year, str(2020 + year)) for year in range(5)], Office(tmp_path)
    office.publish(dated(*years[:4]))
    assert office.held(dated(*years)) == []
    assert office.held(dated(*years[:4], times(years[4], 10))) == [[PLACE, "decimal_slip"]]
    assert office.held(dated(years[0], times(years[1], 10), *years[2:])) == [[PLACE, "decimal_slip"]]


def test_a_place_that_absorbed_its_neighbour_is_not_compared_with_its_past(office):
    merged = more_people(delivery(1))
    assert office.held(merged)
    assert office.held(merged.at(IDS.drop("p211"))) == []


def test_a_variable_that_the_study_redefines_is_not_compared_with_its_past(office):
    study = STUDY | {"population": "adults"}
    assert office.held(more_people(delivery(1)), (), study) == []


@pytest.mark.parametrize(
    ("edit", "names"),
    [
        (lambda study: study["variables"]["income"].update(label="Pay", formula=None), []),
        (lambda study: study["variables"]["seniors"].update(scale=1), ["seniors"]),
        (lambda study: study.update(population="adults"), ["population"]),
        (lambda study: study["tables"][0].update(where={"sex": "F"}), ["population", "seniors", "income"]),
    ],
)
def test_what_an_edit_redefines(edit, names):
    edit(study := copy.deepcopy(FORMAT_1.provenance["study"]))
    assert redefined(FORMAT_1.provenance["study"], study, ["population", "seniors", "income"]) == names


def test_a_release_of_format_1_is_compared_with():
    units = pd.read_csv(FORMAT_1.path_of("units"), index_col="id")
    points = pd.DataFrame(np.c_[np.divmod(np.arange(81), 9)] * 1e3, units.index).assign(z=0.0)
    broken, study = pd.DataFrame(columns=BROKEN_RULES.names), FORMAT_1.provenance["study"]
    units.loc["u000020", "income"] //= 10
    dataset = Dataset.of(units[["seniors", "income", "noise"]], units["population"])
    suspects = suspects_of(dataset, points, broken, study, FORMAT_1)
    assert {"u000020", "u000040"} <= set(suspects["id"])
    tables = {"units": units.reset_index(), "suspects": suspects, "broken_rules": broken}
    assert new_errors(FORMAT_1, tables)["id"].tolist() == ["u000020"]


def test_a_tenth_of_namurs_income_is_the_one_probable_error(shared):
    dataset = vicinal.load(shared / "studies/belgium.yaml")
    dataset.values.loc["92094", "income_per_resident"] /= 10
    broken = pd.DataFrame(columns=BROKEN_RULES.names)
    errors = probable_errors(suspects_of(dataset, ground_points(dataset.geometry), broken, {}, None))
    assert errors[["id", "kind"]].to_numpy().tolist() == [["92094", "decimal_slip"]]


def test_an_error_that_a_new_period_repeats_is_held_and_not_expected(tmp_path):
    first, second = (times(delivery(year, str(2020 + year)), 1000) for year in range(2))
    (office := Office(tmp_path)).publish(first)
    errors = new_errors(office.latest, office.tables(replace(second, earlier=(first,))))
    assert errors[["id", "period"]].to_numpy().tolist() == [[PLACE, "2021"]]
    assert errors["expected"].item() < errors["value"].item() / 5
