"""Readers get the clusters of ranks, and are told what the shuffles left open."""

import geopandas as gpd
from support.releases import page_data
from support.reports import section_text

from vicinal.report.document import Paragraph

KINDS = ["high-high", "low-low", "high-low", "low-high", "none"]


def text_on(report, position):
    blocks = report.on_page().indicators[position].blocks
    return " ".join(block.text for block in blocks if isinstance(block, Paragraph))


def altered(rich, **columns):
    return rich.report(local_moran=rich.project.table("local_moran").assign(**columns))


def test_a_tenfold_cell_leaves_readers_their_clusters_and_spots(rich):
    table, spots = (
        rich.project.table(name).query("variable == 'income'") for name in ("local_moran", "hot_spots")
    )
    high, low = ((table["rank_cluster"] == kind).sum() for kind in KINDS[:2])
    hot, cold = ((spots["rank_spot"] == kind).sum() for kind in ("hot", "cold"))
    assert min(high, hot) > 20
    assert (table["cluster"] == "high-high").sum() < high / 2
    report, layer = rich.report(), gpd.read_file(rich.release / "units.gpkg")
    text = section_text(rich.release / "report.html", "explore") + text_on(report, 0)
    assert f"high values: {high}; of low values: {low};" in text
    assert f"Hot spots (Gi*): {hot}; cold spots: {cold}." in text
    data = page_data(rich.release / "report.html")
    drawn = [dict(enumerate(KINDS)).get(code, "not_tested") for code in data["layer:clusters"][: len(layer)]]
    assert drawn == layer["income_cluster"].tolist() == table["rank_cluster"].tolist()
    assert layer["income_borderline"].tolist() == table["rank_borderline"].tolist()


def test_steadiness_counts_the_clusters_that_readers_see(rich):
    table = rich.project.table("sensitivity")
    mine = table[(table["subject"] == "rank_cluster") & (table["variable"] == "income")]
    table["holds"] = table["id"] != mine["id"].iloc[0]
    table.loc[table["subject"] == "cluster", "holds"] = False
    total = mine["id"].nunique()
    assert f"Of these, {total - 1} of {total} hold" in text_on(rich.report(sensitivity=table), 0)


def test_borderline_places_are_named(rich):
    report = altered(rich, rank_borderline=lambda table: table["id"] == "u000020")
    assert "One place is borderline" in text_on(report, 0)
    assert "cluster: Town 20." in text_on(report, 0)
    assert "borderline" not in text_on(altered(rich, rank_borderline=False), 0)


def test_too_few_shuffles_are_not_reported_as_no_cluster(rich):
    report = altered(rich, rank_cluster="not_tested", reason="too_few_permutations", rank_borderline=False)
    assert "too few shuffles" in text_on(report, 0)
    assert "No single place" not in text_on(report, 0)
