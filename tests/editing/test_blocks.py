from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.provinces import POINTS, delivery, figures, probable, spoilt

from vicinal.editing.bases import find_wrong_bases
from vicinal.editing.block_candidates import best_run
from vicinal.editing.blocks import find_blocks
from vicinal.editing.detection import find_suspects
from vicinal.editing.repeats import find_copied_rows

pytestmark = pytest.mark.filterwarnings("error")
LAST, NOW, IDS = delivery(0), delivery(1), POINTS.index
PROVINCE, EVERY = IDS[IDS.str.startswith("15")], list(NOW.values)
FILED = pd.Series(np.random.default_rng(3).permutation(len(IDS)), IDS)
BLOCKS = {"province": PROVINCE, "codes": IDS[50:130], "file": FILED.sort_values().index[200:240]}


def test_the_best_run_is_that_of_brute_force():
    for gains in np.random.default_rng(0).normal(size=(50, 12)):
        start, stop = best_run(gains)
        assert gains[start:stop].sum() == max(gains[a:b].sum() for a in range(13) for b in range(a, 13))


@pytest.mark.parametrize("seed", range(5))
def test_sound_tables_raise_no_alarm(seed):
    now = delivery(1, seed)
    for before in (None, figures(now), figures(delivery(0, seed))):
        assert probable(find_blocks(now, POINTS, None, FILED, before)).empty
        assert probable(find_copied_rows(now, before)).empty
        assert probable(find_wrong_bases(now, POINTS, before)).empty


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("factor", [1e-3, 100, 12])
def test_columns_in_another_unit_are_one_finding_and_are_mended(block, factor):
    wrong = spoilt(NOW, BLOCKS[block], ["income", "rent"], lambda it: it * factor)
    found = find_blocks(wrong, POINTS, None, FILED, figures(LAST) if factor == 12 else None)
    rows = probable(found, 0.9)
    assert sorted(rows["id"]) == sorted([*BLOCKS[block]] * 2)
    assert rows["group"].nunique() == 1
    assert set(rows["kind"]) == {"wrong_unit"}
    np.testing.assert_allclose(found[1].values, NOW.values)


def test_a_currency_shows_against_last_time():
    wrong = spoilt(NOW, PROVINCE, ["rent"], lambda it: it * 1.95583)
    rows = probable(find_blocks(wrong, POINTS, before=figures(LAST)), 0.9)
    np.testing.assert_allclose(rows["suggested_value"], NOW.values["rent"][PROVINCE], rtol=0.02)


@pytest.mark.parametrize(("factor", "rows"), [(1000, len(IDS)), (0.1, len(IDS)), (1.3, 0), (2.2, 0)])
def test_a_whole_column_in_another_unit_is_a_block_and_a_general_rise_is_not(factor, rows):
    wrong = spoilt(NOW, IDS, ["rent"], lambda it: it * factor)
    assert len(probable(find_blocks(wrong, POINTS, before=figures(LAST)), 0.9)) == rows


def test_an_island_with_one_variable():
    points = POINTS.copy()
    points.loc[PROVINCE] += 1e6
    alone = NOW.select(["rent"])
    assert probable(find_blocks(spoilt(alone, PROVINCE, ["rent"], lambda it: it / 2), points)).empty
    wrong = spoilt(alone, PROVINCE, ["rent"], lambda it: it / 1000)
    assert list(probable(find_blocks(wrong, points))["id"]) == list(PROVINCE)


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("way", [1, -1])
def test_a_shift_is_found_with_its_extent(block, way):
    wrong = spoilt(NOW, BLOCKS[block], EVERY, lambda it: np.roll(it, way, axis=0))
    alone = set(probable(find_blocks(wrong, POINTS, None, FILED), 0.9)["id"])
    assert len(alone ^ set(BLOCKS[block])) <= 2
    found = find_blocks(wrong, POINTS, None, FILED, figures(LAST))
    assert set(probable(found, 0.99)["id"]) == set(BLOCKS[block])
    assert found[1].values.dropna().equals(NOW.values.drop(BLOCKS[block][-1 if way == 1 else 0]))


@pytest.mark.parametrize("change", [lambda it: it / 1000, lambda it: np.roll(it, 1, axis=0)])
def test_a_correction_is_no_suspect_but_a_fault_that_stays_is(change):
    before = figures(spoilt(LAST, PROVINCE, EVERY, change))
    assert probable(find_blocks(NOW, POINTS, before=before)).empty
    again = spoilt(NOW, PROVINCE, EVERY, change)
    assert set(probable(find_blocks(again, POINTS, before=before))["id"]) == set(PROVINCE)


@pytest.mark.parametrize("fill", [np.nan, 0, 7])
@pytest.mark.parametrize("columns", [["rent"], EVERY])
def test_columns_that_say_nothing(fill, columns):
    blank = spoilt(NOW, IDS, columns, lambda it: np.full(it.shape, fill))
    for before in (None, figures(blank)):
        assert probable(find_blocks(blank, POINTS, before=before)).empty
        assert probable(find_copied_rows(blank, before)).empty
        assert probable(find_wrong_bases(blank, POINTS, before)).empty


@pytest.mark.parametrize("columns", [EVERY, ["income", "rent", "area"]])
def test_a_stale_row_or_part_of_one(columns):
    stale = spoilt(NOW, IDS[[7]], columns, lambda _: LAST.values.loc[IDS[[7]], columns])
    rows = probable(find_copied_rows(stale, figures(LAST)), 0.9)
    assert rows[["id", "kind", "group"]].to_numpy().tolist() == [[IDS[7], "copied_row", ""]]


def test_a_stale_province_is_one_finding():
    stale = spoilt(NOW, PROVINCE, EVERY, lambda _: LAST.values.loc[PROVINCE])
    rows = probable(find_copied_rows(stale, figures(LAST)), 0.9)
    assert list(rows["id"]) == list(PROVINCE)
    assert set(rows["group"]) == {"copy: 1500 to 1555"}


def test_stale_counts_over_fresh_bases():
    counted = ["old", "young"]
    stale = spoilt(NOW, PROVINCE, counted, lambda _: (100 * LAST.counts / NOW.bases).loc[PROVINCE])
    assert list(probable(find_copied_rows(stale.select(counted), figures(LAST)))["id"]) == list(PROVINCE)


def test_rounded_figures_and_slight_revisions_repeat_by_right():
    last, now = (replace(it, values=it.values.round(-1)).select(["area"]) for it in (LAST, NOW))
    assert probable(find_copied_rows(now, figures(last))).empty
    revised = spoilt(NOW, IDS[::3], EVERY, lambda it: it * 1.01)
    assert probable(find_copied_rows(revised, figures(NOW))).empty


def with_people(dataset, factor, rates):
    by = pd.Series(1.0, IDS).mask(IDS[7] == IDS, factor)
    dataset = spoilt(dataset, IDS[[7]], ["old", "young"], lambda it: it * rates)
    return replace(dataset, population=dataset.population * by, bases=dataset.bases.mul(by, axis=0))


@pytest.mark.parametrize(("factor", "before"), [(10, LAST), (2, LAST), (0.001, None), (100, None)])
def test_a_wrong_population_is_one_finding(factor, before):
    found = find_wrong_bases(with_people(NOW, factor, 1 / factor), POINTS, before and figures(before))
    assert probable(found, 0.9)[["id", "variable"]].to_numpy().tolist() == [[IDS[7], "population"]]
    np.testing.assert_allclose(found[1].table().iloc[:, 2:], NOW.table().iloc[:, 2:], rtol=0.03)


def test_mergers_breaks_cities_and_corrections_are_no_wrong_bases():
    assert probable(find_wrong_bases(with_people(NOW, 2.5, 1), POINTS, figures(LAST))).empty
    assert probable(find_wrong_bases(with_people(NOW, 100, 1), POINTS, None)).empty
    assert probable(find_wrong_bases(NOW, POINTS, figures(with_people(LAST, 10, 0.1)))).empty
    grown = replace(with_people(NOW, 10, 1).select(["rent"]), flags=pd.DataFrame({"rent": ""}, IDS))
    assert len(probable(find_wrong_bases(grown, POINTS, figures(LAST)), 0.9)) == 1
    grown.flags.loc[IDS[7], "rent"] = "break"
    assert probable(find_wrong_bases(grown, POINTS, figures(LAST))).empty


@pytest.mark.parametrize("before", [(), (LAST,)])
def test_a_province_counted_in_thousands_is_one_finding(before):
    by = pd.Series(1.0, IDS).mask(IDS.isin(PROVINCE), 1e-3)
    wrong = spoilt(NOW, PROVINCE, ["old", "young"], lambda it: it * 1000)
    wrong = replace(wrong, population=NOW.population * by, bases=NOW.bases.mul(by, axis=0), earlier=before)
    rows = find_suspects(wrong, POINTS)
    assert sorted(rows["id"]) == list(PROVINCE)
    assert set(zip(rows["variable"], rows["group"], strict=True)) == {("population", "unit: 15*")}


@pytest.mark.parametrize("with_people", [False, True])
def test_a_slipped_paste_incriminates_no_base_and_no_neighbour(with_people):
    def slipped(figures):
        figures = figures.copy()
        figures.iloc[50:130] = figures.iloc[51:131].to_numpy()
        return figures

    parts = ["values", "counts", "bases", *["population"] * with_people]
    wrong = replace(NOW, earlier=(LAST,), **{it: slipped(getattr(NOW, it)) for it in parts})
    rows = find_suspects(wrong, POINTS)
    assert set(rows["kind"]) == {"shifted_rows"}
    assert set(IDS[50:130]) <= set(rows["id"]) <= set(IDS[50:131])


def test_one_wrong_cell_on_an_island_does_not_incriminate_the_rest():
    points = POINTS.copy()
    points.loc[PROVINCE] += 1e6
    for place in PROVINCE[[0, -1]]:
        wrong = spoilt(NOW, PROVINCE, ["rent"], lambda it: it * 3)
        before = figures(spoilt(LAST, PROVINCE, ["rent"], lambda it: it * 3))
        wrong = spoilt(wrong, [place], ["rent"], lambda it: it / 10)
        assert probable(find_blocks(wrong, points, before=before)).empty
