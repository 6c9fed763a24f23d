"""`vicinal.plot`, and the example notebook."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support.shared import CHECKOUT

import vicinal
from vicinal import InputError, plot
from vicinal.analyses.autocorrelation.clusters import COLOURS
from vicinal.pipeline.installed import DEMOS

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def incomes():
    return vicinal.load(DEMOS["incomes"])


@pytest.fixture(scope="module")
def release():
    return vicinal.open_release(CHECKOUT / "tests/release/format-1")


def texts(picture):
    return [it.text for it in ElementTree.fromstring(picture._repr_svg_()).iter(f"{SVG}text")]


def test_the_notebook_has_no_outputs_and_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells, namespace = json.loads((CHECKOUT / "examples/tour.ipynb").read_text())["cells"], {}
    for cell in cells:
        if cell["cell_type"] == "code":
            assert cell["outputs"] == []
            exec("".join(cell["source"]), namespace)
    assert (tmp_path / "income.svg").read_text("utf-8") == namespace["picture"]._repr_svg_()


def test_a_map_has_its_title_period_and_range(incomes):
    title, caption, lowest, *_, highest = texts(plot.values(incomes, "income"))
    assert (title, caption) == ("Income per head at current prices", "Values · 1973")
    assert lowest.startswith(f"${incomes.values['income'].min():,.0f}")
    assert highest.endswith(f"${incomes.values['income'].max():,.0f}")
    assert texts(plot.values(incomes, "income", language="fr"))[1] == "Valeurs · 1973"


def test_a_series_spans_the_periods(incomes):
    assert {"1961", "1973"} <= set(texts(plot.series(incomes, "income")))


def test_clusters_and_slopes_are_the_library_s_on_the_graph_given(incomes):
    graph = vicinal.neighbours(incomes, "knn", k=8)
    found = set(vicinal.local_moran(incomes, graph, rank=True)["cluster"])
    drawn = plot.clusters(incomes, "income", graph=graph).svg
    assert {kind for kind, colour in COLOURS.items() if colour in drawn} == found != {"none"}
    slopes = vicinal.autocorrelation(incomes, graph, tests=["moran", "mm"], permutations=0)["statistic"]
    words = " ".join(texts(plot.scatter(incomes, "income", graph=graph)))
    assert all(f"{slope:.2f}" in words for slope in slopes)


def test_a_release_of_the_first_format_is_drawn_from_its_tables(release):
    found = set(release.tables["local_moran"].query("variable == 'income'")["rank_cluster"]) - {"not_tested"}
    drawn = plot.clusters(release, "income").svg
    assert {kind for kind, colour in COLOURS.items() if colour in drawn} == found != set()
    tests = release.tables["autocorrelation"]
    [slope] = tests.query("variable == 'seniors' and test == 'moran'")["statistic"]
    assert f"{slope:.2f}" in " ".join(texts(plot.scatter(release, "seniors")))


@pytest.mark.parametrize("draw", [plot.values, plot.scatter, plot.series])
def test_users_text_stays_text(incomes, draw):
    label = '<b id="x">R&D</b>'
    picture = draw(incomes.described(label={"income": label + "\x00"}, unit={"income": "<i>"}), "income")
    assert texts(picture)[0] == label
    assert not {it.tag for it in ElementTree.fromstring(picture.svg).iter()} & {f"{SVG}b", f"{SVG}i"}


def test_two_maps_on_one_page_keep_their_own_hatching(incomes):
    ids = set()
    for gap in incomes.ids[:2]:
        values = incomes.values.drop(index=gap).reindex(incomes.ids)
        picture = plot.values(replace(incomes, values=values), "income")
        [clip] = ElementTree.fromstring(picture.svg).iter(f"{SVG}clipPath")
        assert f"url(#{clip.get('id')})" in picture.svg
        ids.add(clip.get("id"))
    assert len(ids) == 2


def test_what_cannot_be_drawn_is_refused_with_its_cause(incomes, release, tmp_path):
    unchanged = replace(incomes, earlier=tuple(replace(it, values=incomes.values) for it in incomes.earlier))
    empty = replace(incomes, values=incomes.values * float("nan"))
    for message, draw in [
        ("Did you mean 'income'", lambda: plot.values(incomes, "incom")),
        ("Did you mean 'seniors'", lambda: plot.clusters(release, "senior")),
        ("two periods", lambda: plot.series(release, "income")),
        ("two periods", lambda: plot.series(replace(incomes, earlier=(), period=""), "income")),
        ("compared over time", lambda: plot.series(unchanged, "income")),
        ("not tested", lambda: plot.scatter(empty, "income")),
        ("Cannot draw a DataFrame", lambda: plot.values(incomes.values, "income")),
        ("no shapes", lambda: plot.values(vicinal.Dataset.of(incomes.values), "income")),
        ("no language 'de'", lambda: plot.values(incomes, "income", language="de")),
        ("as it was published", lambda: plot.clusters(release, "income", seed=2)),
        ("saved as SVG", lambda: plot.values(release, "income").save(tmp_path / "map.png")),
    ]:
        with pytest.raises(InputError, match=message):
            draw()
