import re
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vicinal.errors import InputError
from vicinal.report.wording import Wording
from vicinal.simulation import batches, page
from vicinal.simulation.catalogue import DEFAULT_REPLICATES, experiment_module
from vicinal.simulation.chart_data import chart_data
from vicinal.simulation.experiment import Chart, Experiment
from vicinal.simulation.plots import panel_svg, series_styles
from vicinal.simulation.sites import grid_sites
from vicinal.simulation.summary import summarise

LINES = Chart("loss", "Lines", "Loss by size.", x="n", series="method", log=True, reference=1)
DOTS = Chart("hit", "Dots", "Hits by method.", x="method", panels=("n",), percent=True)
ABSENT = Chart("hit", "Absent", "Only on a study.", x="method", where={"n": (7, 8)})
TOY = Experiment("Toy", ("A toy.",), (LINES, DOTS, ABSENT), labels={"b_b": "<b>$B$</b>", "n": "Size"})


def toy_replicate(sites, rng):
    rows = [
        (method, n, measure, value)
        for method in ("z", "b_b")
        for n in (400, 10)
        for measure, value in (("loss", rng.lognormal()), ("hit", rng.random() < 0.9), ("never", np.nan))
    ]
    return pd.DataFrame(rows, columns=["method", "n", "measure", "value"]).astype({"value": float})


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    module = SimpleNamespace(replicate=toy_replicate, EXPERIMENT=TOY)
    for user in (batches, page):
        monkeypatch.setattr(user, "experiment_module", lambda kind: module)


def run(replicates, seed=1):
    return batches.run_batch("toy", None, seed, replicates)


@pytest.mark.parametrize(("rule", "reach"), [("rook", 1), ("queen", 1.5)])
def test_a_grid_links_the_places_that_touch(rule, reach):
    sites = grid_sites(11, rule)
    xy = sites.points.to_numpy()
    distance = np.linalg.norm(xy[:, None] - xy, axis=2)
    assert np.array_equal(sites.adjacency.matrix.toarray(), (distance > 0) & (distance <= reach))
    assert sites.points.index.is_monotonic_increasing


def test_batching_changes_nothing_and_the_seed_does():
    whole = run(range(6))
    pd.testing.assert_frame_equal(whole, pd.concat([run(range(2)), run(range(2, 6))], ignore_index=True))
    pd.testing.assert_frame_equal(summarise(whole), summarise(pd.concat([run(range(2, 6)), run(range(2))])))
    losses = pd.concat([whole, run(range(6), seed=2)]).query("measure == 'loss'")["value"]
    assert losses.is_unique


def test_the_summary_has_means_and_standard_errors_in_the_experiments_order():
    rows = run(range(9))
    summary = summarise(rows)
    losses = rows.query("method == 'z' and n == 400 and measure == 'loss'")["value"]
    assert list(summary) == ["method", "n", "measure", "mean", "standard_error", "replicates"]
    assert summary.iloc[0].tolist() == pytest.approx(["z", 400, "loss", losses.mean(), stats.sem(losses), 9])
    assert summary.query("measure == 'never'")["replicates"].tolist() == [0] * 4


def test_repeats_within_a_replicate_do_not_shrink_the_error():
    rows = run(range(5))
    pd.testing.assert_frame_equal(summarise(pd.concat([rows, rows])), summarise(rows))


def test_error_bars_are_students_intervals_or_wilsons_for_yes_or_no():
    summary = summarise(run(range(5)))
    first = chart_data(LINES, summary, {}).rows.iloc[0]
    interval = stats.t.interval(0.95, 4, first["mean"], first["standard_error"])
    assert (first["low"], first["high"]) == pytest.approx(interval)
    for row in chart_data(DOTS, summary, {}).rows.itertuples():
        wilson = stats.binomtest(round(5 * row.mean), 5).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(wilson)


def test_a_column_that_a_chart_forgets_becomes_a_panel():
    data = chart_data(Chart("loss", "", "", x="method"), summarise(run(range(2))), TOY.labels)
    assert data.distinct("panel") == ["Size = 400", "Size = 10"]


def test_the_page_is_offline_repeatable_and_keeps_text_as_text():
    summary = summarise(run(range(4)))
    html = page.render_page("toy", summary, 1, study="<script>100%</script>")
    assert html == page.render_page("toy", summary, 1, study="<script>100%</script>")
    pictures = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", html)]
    assert len(pictures) == 3
    assert "<b>$B$</b>" in "".join(pictures[1].itertext())
    assert not re.search(r'<script|<b>|Absent|(src|href)="http', html)
    identifiers = re.findall(r' id="([^"]+)"', html)
    assert len(identifiers) == len(set(identifiers))
    assert f"<td>{summary['mean'][0]:.2f} <small>± {summary['standard_error'][0]:.2f}" in html


@pytest.mark.parametrize("chart", [LINES, replace(LINES, log=False), DOTS])
def test_points_and_error_bars_read_back_from_the_axis_labels(chart):
    data = chart_data(chart, summarise(run(range(60))), TOY.labels)
    styles, panel = series_styles(data, [data]), data.panels[0]
    picture = ElementTree.fromstring(panel_svg(Wording("en"), data, styles, panel))
    # The value axis is upright beside lines, and level under rows. Its labels stand 4 below their ticks.
    along, anchor, drop = (1, "end", 4) if data.is_line else (0, "middle", 0)
    ticks = [
        (float(text.get("xy"[along])) - drop, float(text.text.replace("%", "e-2")))
        for text in picture.findall(f".//{{*}}text[@text-anchor='{anchor}']")
        if text.text[0].isdigit()
    ]
    at, values = np.transpose(ticks)
    scale = np.log if chart.log else np.asarray
    place = np.poly1d(np.polyfit(scale(values), at, 1))
    for series, (colour, _) in styles.items():
        rows = data.rows[(data.rows["panel"] == panel) & (data.rows["series"] == series)]
        for paint, columns in (("fill", ["mean"]), ("stroke", ["low", "high"])):
            path = picture.find(f"{{*}}path[@{paint}='{colour}']").get("d")
            drawn = [float(point[along]) for point in re.findall(r"[ML]([\d.]+) ([\d.]+)", path)]
            assert sorted(drawn) == pytest.approx(np.sort(place(scale(rows[columns])), axis=None), abs=0.1)


def test_a_series_keeps_its_colour_from_chart_to_chart():
    summary = summarise(run(range(2)))
    both, second = (chart_data(replace(LINES, where=where), summary, {}) for where in ({}, {"method": "b_b"}))
    assert series_styles(second, [both, second]) == {"B b": series_styles(both, [both])["B b"]}


def test_one_replicate_or_no_result_still_gives_a_page():
    summary = summarise(run(range(1)))
    assert not re.search(r"\bnan\b", page.render_page("toy", summary, 1))
    assert "nothing to show" in page.render_page("toy", summary.assign(mean=np.nan), 1)


@pytest.mark.parametrize("kind", DEFAULT_REPLICATES)
def test_every_experiment_declares_its_page(kind):
    module = experiment_module(kind)
    assert callable(module.replicate)
    assert module.EXPERIMENT.charts


def test_an_unknown_experiment_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'power'"):
        experiment_module("powr")
