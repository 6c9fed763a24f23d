"""The page in headless Chromium. Every test also fails on a console error or a request."""

import re
from dataclasses import replace
from importlib.resources import files
from itertools import product

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support.browsers import CHROMIUM
from support.reports import (
    BROKEN,
    CHAPTERS,
    GAP,
    ISLAND,
    LATE,
    MARKUP,
    SIDE,
    WILD,
    WILD_NAME,
    YEARS,
    dated_report,
    gaps_report,
    outline_of,
)

from vicinal.analyses.autocorrelation import clusters
from vicinal.analyses.outliers import places
from vicinal.report import colours
from vicinal.report.chapter import Chapter
from vicinal.report.charts.dots import DOT_STEPS
from vicinal.report.content.cells import own_value
from vicinal.report.document import Cell, Column, Paragraph, Section, Table
from vicinal.report.maps.layer import Layer
from vicinal.report.measure import Measure
from vicinal.report.profiles import Profiles
from vicinal.report.render import past
from vicinal.report.wording import Wording

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on the PATH")
PIXEL = """([x, y]) => {
  const canvas = document.getElementById("map"), ratio = canvas.width / canvas.clientWidth;
  const pixel = canvas.getContext("2d").getImageData(x * ratio, y * ratio, 1, 1).data;
  return "#" + [...pixel.slice(0, 3)].map((channel) => channel.toString(16).padStart(2, "0")).join("");
}"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    problems = []

    def open_page(path, width=1280, scripts=True, **options):
        size = {"width": width, "height": 900}
        page = browser.new_page(viewport=size, java_script_enabled=scripts, **options)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        page.goto(path.as_uri())
        if scripts:
            page.wait_for_selector("[data-ready]")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(visit, rich):
    return visit(rich.release / "report.html")


def spot(page, code):
    """Where the middle of a square lies on the whole map, which the island makes 13.5 squares wide."""
    width, height = page.evaluate("[map.clientWidth, map.clientHeight]")
    north, east = divmod(int(code[1:]), SIDE)
    square = min(width, height) / 1.04 / 13.5
    return {"x": width / 2 + (east + 0.5 - 6.75) * square, "y": height / 2 - (north + 0.5 - 6.75) * square}


def colour_of(page, code):
    return page.evaluate(PIXEL, list(spot(page, code).values()))


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")
    return page.locator("#profile h3")


def test_the_map_switches_between_indicators_and_views(page):
    east, north = "u000011", "u000132"
    assert (colour_of(page, east), colour_of(page, north)) == (colours.RAMP[-1], colours.RAMP[0])
    expect(page.locator("#legend li").last).to_have_text("No data")
    page.select_option("#indicator", label="Mean age")
    assert (colour_of(page, east), colour_of(page, north)) == (colours.RAMP[0], colours.RAMP[-1])
    expect(page.locator("#indicator-panel h3")).to_have_text("Mean age")
    page.locator("fieldset").get_by_text("Clusters").click()
    assert colour_of(page, "u000005") == clusters.COLOURS["low-low"]
    page.locator("fieldset").get_by_text("Unusual places").click()
    assert colour_of(page, WILD) == places.COLOURS["outlier"]
    expect(page.locator("#legend")).to_contain_text("Not tested")


def test_a_new_chapter_gets_its_view_of_the_map_and_its_part_of_the_profile(visit, rich, tmp_path):
    gaps_report(rich).write_pages(tmp_path)
    page = visit(tmp_path / "report.html")
    page.locator("fieldset").get_by_text("Gaps").click()
    assert (colour_of(page, "u000011"), colour_of(page, "u000132")) == (colours.RAMP[0], colours.RAMP[-1])
    find(page, WILD_NAME)
    expect(page.locator("#profile")).to_contain_text("Mind the gap.")
    expect(page.locator(".all-indicators thead th").nth(2)).to_have_text("Gap")
    expect(page.locator(".all-indicators tbody").first).to_contain_text(re.compile(r"Income.*wide.*987,654"))


def test_holes_and_separate_parts_belong_to_the_right_place(visit, rich, tmp_path):
    shapes = gpd.read_file(rich.project.folder / "map.gpkg").set_index("code").geometry
    host, guest = "u000000", "u000011"
    hole = shapes[host].centroid.buffer(300)
    shapes[host], shapes[guest] = shapes[host].difference(hole), shapes[guest].union(hole)
    replace(rich.report(), outline=outline_of(shapes)).write_pages(tmp_path)
    page = visit(tmp_path / "report.html")
    assert colour_of(page, host) == colour_of(page, guest) == colours.RAMP[-1]
    middle = spot(page, host)
    assert page.evaluate(PIXEL, [middle["x"] - 16, middle["y"]]) == colours.RAMP[0]
    page.click("#map", position=middle)
    expect(page.locator("#profile h3")).to_have_text("Twin (u000011)")


def test_hovering_and_clicking_show_a_place_against_its_neighbours(page, rich):
    income = rich.project.table("units").set_index("id").loc[WILD, "income"]
    page.hover("#map", position=spot(page, WILD))
    expect(page.locator("#tip")).to_contain_text(f"{WILD_NAME}Income · €{income:,.0f}")
    page.click("#map", position=spot(page, WILD))
    expect(page.locator("#profile")).to_contain_text("about tenfold or more")
    neighbours = rich.project.table("neighbours").query("id == @WILD")["neighbour"].tolist()
    named = page.locator("#profile .neighbours [data-place]").evaluate_all(
        "all => all.map(it => it.dataset.place)"
    )
    assert sorted(named) == sorted(neighbours)
    page.click("#map", position=spot(page, GAP))
    expect(page.locator("#profile")).to_contain_text(
        "Not compared with its surroundings: values are missing."
    )


def test_the_scatterplot_and_the_map_share_their_selection(page, rich):
    scatter = next(it for it in rich.report().on_page().figures if it.name == "01-income-scatterplot")
    assert scatter.dots.positions[0].argmax() == int(WILD[1:])
    x, y = scatter.dots.positions[:, int(WILD[1:])] / DOT_STEPS
    canvas = page.locator("#indicator-panel canvas")
    scale = canvas.bounding_box()["width"] / 420
    blank = canvas.evaluate("it => it.toDataURL()")
    find(page, "Town 30")
    assert canvas.evaluate("it => it.toDataURL()") != blank
    canvas.click(position={"x": x * scale, "y": y * scale})
    expect(page.locator("#profile h3")).to_have_text(WILD_NAME)
    expect(page.locator("#profile h3")).to_be_in_viewport()
    expect(page.locator("#map")).to_be_in_viewport(ratio=0.9)
    page.press("#map", "Enter")
    expect(page.locator("#profile h3")).to_have_text(WILD_NAME)


def test_the_map_zooms_and_pans_by_mouse(page):
    corner = spot(page, "u000000")
    page.hover("#map", position=spot(page, WILD))
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, -20)
    expect(page.locator("#gesture")).to_contain_text("Hold Ctrl")
    page.wait_for_function("before => scrollY <= before - 20", arg=before)
    expect(page.locator("#map")).not_to_have_class("zoomed")
    page.hover("#map", position=spot(page, WILD))
    page.keyboard.down("Control")
    page.mouse.wheel(0, -900)
    page.keyboard.up("Control")
    expect(page.locator("#map")).to_have_class("zoomed")
    page.click("#map", position=corner)
    expect(page.locator("#profile h3")).to_have_text(re.compile(f"Town 5[23]|Town 64|{WILD_NAME}"))
    page.locator(".zoom").get_by_role("button", name="Whole map").click()
    page.wait_for_timeout(500)
    page.drag_and_drop(
        "#map", "#map", source_position=spot(page, "u000062"), target_position=spot(page, WILD)
    )
    page.click("#map", position=spot(page, WILD))
    expect(page.locator("#profile h3")).to_have_text("Town 62")


def test_the_keyboard_alone_finds_and_selects(page, rich):
    expect(find(page, "ecaussin")).to_have_text(WILD_NAME)
    expect(find(page, "U000002")).to_have_text("Київ")
    page.fill("#search", "twin")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    smaller = rich.project.table("units").query("name == 'Twin'").nsmallest(1, "population")["id"].item()
    expect(page.locator("#profile h3")).to_have_text(f"Twin ({smaller})")
    page.fill("#search", "zzz")
    expect(page.locator("#matches")).to_have_text("No place matches.")
    find(page, "Town 30")
    for key in ("ArrowRight", "Enter"):
        page.press("#map", key)
    expect(page.locator("#profile h3")).to_have_text("Town 31")
    page.press("#map", "Escape")
    expect(page.locator("#hint")).to_be_visible()


def test_tables_sort_filter_and_link_to_the_map(visit, rich, tmp_path):
    outliers = rich.report().results.tables["outliers"]
    flagged = outliers["status"].astype("str").mask(outliers["rank"] <= 10, "unusual")
    rich.report(outliers=outliers.assign(status=flagged, kind="extreme")).write_pages(tmp_path)
    page = visit(tmp_path / "report.html")
    table = page.locator("#places .table").last
    table.get_by_role("button", name="Population").click()
    sizes = [int(text.replace(",", "")) for text in table.locator("td:nth-child(3)").all_inner_texts()]
    assert sizes == sorted(sizes)
    table.get_by_role("button", name="Population").click()
    assert table.locator("td:nth-child(3)").first.inner_text() == f"{sizes[-1]:,}"
    table.get_by_role("link", name=WILD_NAME).click()
    expect(page.locator("#profile h3")).to_have_text(WILD_NAME)
    expect(page.locator("#map")).to_be_in_viewport()


def test_users_text_stays_text_and_the_logo_runs_nothing(page):
    expect(page.locator("h1")).to_have_text("Twelve by twelve " + MARKUP)
    page.hover("#map", position=spot(page, "u000000"))
    expect(page.locator("#tip b")).to_have_text(MARKUP)
    page.select_option("#indicator", label=MARKUP)
    expect(find(page, "onerror")).to_have_text(MARKUP)
    assert page.evaluate("[...document.images].map(it => it.naturalWidth)") == [720]
    assert page.evaluate("window.ran") is None


def test_page_one_is_readable_without_scripts(visit, rich):
    page = visit(rich.release / "report.html", scripts=False)
    expect(page.locator("#summary svg:visible")).to_have_count(4)
    expect(page.locator("#summary .table").first.get_by_text(WILD_NAME)).to_be_visible()
    expect(page.locator("#explore")).to_be_hidden()


def test_a_phone_needs_no_sideways_scrolling(visit, rich):
    page = visit(rich.release / "report.html", width=360)
    expect(find(page, "Town 30")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_region_holds_only_its_places_and_keeps_their_neighbours(page, rich):
    page.locator(".related").get_by_text("East").click()
    page.wait_for_url("**/east.html")
    page.wait_for_selector("[data-ready]")
    expect(page.locator("h1")).to_have_text("East")
    units, links = rich.project.table("units"), rich.project.table("neighbours")
    own = set(units.query("region == 'East'")["id"])
    held = page.evaluate(
        page.locator("script[type=module]").text_content().split("class PlaceMap")[0]
        + ";readData().then(it => it.ids)"
    )
    assert set(held) == own | set(links[links["id"].isin(own)]["neighbour"])
    find(page, "Town 31")
    expect(page.locator("#profile .neighbours [data-place]")).to_have_count(8)
    find(page, "Town 30")
    expect(page.locator("#profile")).to_contain_text("Outside the region")
    assert WILD_NAME not in page.content()


@pytest.mark.parametrize("name", ["noise", "tiny"])
def test_odd_studies_still_give_a_working_page(name, request, visit):
    run = request.getfixturevalue(name)
    page = visit(run.release / "report.html")
    results = run.report().results
    page.get_by_role("button", name="Next indicator").click()
    find(page, results.ids[1])
    shown = [
        Wording("en").quantity(results.values[it.position, 1], it.measure)
        for it in results.indicators.values()
    ]
    assert page.locator(".all-indicators td:first-child").all_text_contents() == shown


def test_the_profile_gives_margins_as_sentences_do(rich, visit, tmp_path):
    report = rich.report({"language": "fr"}, margins=rich.margins(income=1234.5, age=0.25, deaths=np.nan))
    report.write_pages(tmp_path)
    page, results = visit(tmp_path / "report.html"), report.results
    page.fill("#search", results.ids[5])
    page.press("#search", "Enter")
    shown = page.locator(".all-indicators td:first-child").all_text_contents()
    written = [own_value(results, Wording("fr"), it, 5, in_cell=True) for it in results.indicators.values()]
    assert sorted(shown) == sorted(written)
    assert sum("±" in text for text in shown) == 2


def test_scripts_and_sentences_write_numbers_alike(page):
    rng = np.random.default_rng(0)
    values = np.append(
        rng.choice([-1, 1], 200) * 10 ** rng.uniform(-6, 17, 200), [0, 99.996, 999.96, 0.125, 15]
    )
    helpers = page.locator("script[type=module]").text_content().split("const NOWHERE")[0]
    measures = (Measure("%", 1), Measure("$", 0), Measure("km", 0), Measure("", 3))
    for say, measure in product(map(Wording, ("en", "fr", "nl")), measures):
        write = page.evaluate_handle(f"() => {{ {helpers}; return formatNumber; }}")
        texts = write.evaluate(
            "(write, [format, values, measure]) => values.map((value) => write({ format }, value, measure))",
            [say.group("format"), measure.rounded(values).tolist(), vars(measure)],
        )
        assert texts == [say.quantity(value, measure) for value in values]


def test_a_very_long_name_pushes_no_column_out_of_sight(visit, rich, tmp_path):
    units = rich.report().results.tables["units"].replace({"name": {WILD_NAME: "Llanfair" * 20}})
    rich.report(units=units).write_pages(tmp_path)
    table = visit(tmp_path / "report.html").locator("#summary .scroll").first
    assert table.evaluate("holder => holder.scrollWidth - holder.clientWidth") == 0


def test_the_profile_agrees_with_the_tables_and_starts_at_its_top(visit, rich):
    page, say = visit(rich.release / "report.html", width=390), Wording("en")
    report, units = rich.report(), rich.project.table("units").set_index("id")
    measure, code = report.results.indicators["income"].measure, "u000034"
    find(page, code)
    income, region = units["income"], units.at[code, "region"]
    ranks = [it.rank(ascending=False, method="min") for it in (income, income[units["region"] == region])]
    whole, own = (f"rank {it[code]:.0f} of {it.count()}" for it in ranks)
    expect(page.locator(".chosen-indicator li").first).to_have_text(f"{whole} · {own} in its region")
    assert Profiles(report.context).rank(0, 34) == (ranks[0][code], ranks[0].count())
    figures = rich.project.table("regions").query("variable == 'income'").fillna({"region": ""})
    suggested = rich.project.table("expected").set_index("id").at[code, "income"]
    against = [income[code], suggested, *figures.set_index("region").loc[[region, ""], "value"]]
    around = income[rich.project.table("neighbours").query("id == @code")["neighbour"]]
    similar = income[rich.project.table("similar").query("id == @code")["similar_id"]]
    for kind, values in {"against": against, "neighbours": sorted(around)[::-1], "peers": similar}.items():
        shown = page.locator(f".chosen-indicator .{kind} .number").all_text_contents()
        assert shown == [say.quantity(it, measure) for it in values]
    expect(page.locator(".chosen-indicator")).to_contain_text(re.compile("in a high zone of.*16 nearest"))
    panel = page.locator("aside")
    assert panel.evaluate("it => (it.scrollTop = 200, it.scrollTop > 0 && it.scrollWidth <= it.clientWidth)")
    find(page, GAP)
    assert panel.evaluate("it => it.scrollTop") == 0
    expect(page.locator("#profile")).to_contain_text("For every indicator: no figure in the source.")
    find(page, ISLAND)
    expect(page.locator("#profile .neighbours")).to_contain_text("It has no neighbour")


def test_search_puts_exact_names_first_and_reads_names_as_people_write_them(page):
    places = {
        "93066": ("Saint-Denis (93066)", 110), "97411": ("Saint-Denis (97411)", 150),
        "45274": ("Saint-Denis-en-Val", 900), "30258": ("Saint-Gilles", 14), "28180": ("Gilles", 99),
        "54547": ("Vandœuvre-lès-Nancy", 25), "76351": ("Havre", 160), "55022": ("La Louvière", 80),
        "17031": ("Cook", 50), "48097": ("Cooke", 70), "29510": ("St. Louis", 3), "01002": ("Kiel, Stadt", 2),
        "01003": ("Kielce", 9), "09162": ("München", 1), "10610": ("Łódź", 1), "13089": ("DeKalb", 1),
    }  # fmt: skip
    first = {
        "Saint-Denis": "97411 93066 45274", "st denis 93": "93066", "Denis Saint": "97411",
        "Saint-Denis Seine": "93066", "St-Gilles": "30258", "Vandoeuvre": "54547", "Le Havre": "76351",
        "Havre (Le)": "76351", "louviere": "55022", "Cook County": "17031", "Saint Louis": "29510",
        "kiel": "01002 01003", "1002": "01002", "Muenchen": "09162", "lodz": "10610", "De Kalb": "13089",
        "saint": "45274 97411",
    }  # fmt: skip
    names, population = zip(*places.values(), strict=True)
    data = {"ids": [*places], "names": names, "population": population, "otherNames": []}
    data |= {"regions": ["", "Seine"], "regionCodes": [int(it == "93066") for it in places]}
    script = (files("vicinal.report") / "assets/search.js").read_text("utf-8")
    search = f"([data, text]) => {{ {script}; return new Gazetteer(data).find(text).map((it) => it.unit); }}"
    for text, codes in first.items():
        found = [data["ids"][unit] for unit in page.evaluate(search, [data, text])]
        assert found[: len(codes.split())] == codes.split(), text
    assert [page.evaluate(search, [data, text]) for text in ("County", "le zzz", " - ")] == [[]] * 3


def test_search_finds_a_place_by_its_other_names(visit, rich, tmp_path):
    names = pd.DataFrame({"id": "u000030", "name": ["Dertig", "Dertigste"]})
    rich.report(other_names=names).write_pages(tmp_path)
    page = visit(tmp_path / "report.html")
    page.fill("#search", "derti")
    expect(page.locator("#matches button")).to_have_count(1)
    expect(find(page, "derti")).to_have_text("Town 30")


@pytest.fixture(scope="module")
def dated(rich, tmp_path_factory):
    """The folder of its pages, and its incomes by period and id."""
    report, folder = dated_report(rich), tmp_path_factory.mktemp("dated")
    report.write_pages(folder)
    return folder, report.results.tables["series"].set_index(["period", "id"])["income"]


def show(page, view):
    page.check(f'[name="view"][value="{view}"]', force=True)


def test_the_keyboard_steps_through_periods_whose_colours_compare(visit, dated):
    folder, incomes = dated
    page = visit(folder / "report.html")
    legend, seen = page.inner_text("#legend"), {}
    for year in reversed(YEARS):
        assert page.get_attribute("#period", "aria-valuetext") == year
        assert page.inner_text("#legend") == legend
        for code in ("u000013", "u000017", "u000022"):
            seen[incomes[year, code]] = colours.RAMP.index(colour_of(page, code))
        page.hover("#map", position=spot(page, "u000013"))
        assert f"{year} · €{incomes[year, 'u000013']:,.0f}\u00a0±\u00a0{year[2:]}" in page.inner_text("#tip")
        page.press("#period", "ArrowLeft")
    steps = [seen[value] for value in sorted(seen)]
    assert steps == sorted(steps) and len(set(steps)) > 3
    show(page, "statuses")
    assert page.is_disabled("#period")
    assert "only for 2022" in page.inner_text("#period-note")


def test_the_change_map_tells_breaks_and_gaps_from_change(visit, dated):
    page = visit(dated[0] / "report.html")

    def tip(code):
        page.hover("#map", position=spot(page, code))
        return page.inner_text("#tip")

    show(page, "since-previous")
    assert (
        colours.CHANGE.index(colour_of(page, "u000022")) > colours.CHANGE.index(colour_of(page, BROKEN)) > 4
    )
    page.press("#period", "ArrowLeft")
    assert "from 2020 to 2021" in page.inner_text("#period-note")
    assert colour_of(page, BROKEN) == colours.BREAK
    assert "No values to compare" in tip(LATE)
    show(page, "since-first")
    page.press("#period", "End")
    assert "Break in the series" in tip(BROKEN)
    assert re.search(r"2016 · .*\n2022 · .*\n\+", tip(LATE))
    page.press("#period", "Home")
    assert "nothing before 2016" in page.inner_text("#period-note")


def test_a_profile_has_its_series_beside_others(visit, dated, rich):
    folder, incomes = dated
    page = visit(folder / "report.html", width=390)
    find(page, BROKEN)
    keys = ["Town 30", "Neighbours (median)", "Île de l'Ouest", "Whole map"]
    marks = ["Break in the series", "Flagged in the source", "Margin of error"]
    assert page.locator(".series li").all_inner_texts() == keys + marks
    assert page.get_attribute(".series > svg .own", "d").count("M") == 2
    page.press(".series summary", "Enter")
    units, links = rich.project.table("units").set_index("id"), rich.project.table("neighbours")
    then = incomes["2016"].dropna()
    region = then[units["region"] == keys[2]]
    expected = [
        then[BROKEN],
        then[links.loc[links["id"] == BROKEN, "neighbour"]].median(),
        *(np.average(it, weights=units["population"][it.index]) for it in (region, then)),
    ]
    cells = page.locator(".series tbody tr").last.locator("td").all_inner_texts()
    assert [float(re.match(r"€([\d,]+)", it)[1].replace(",", "")) for it in cells] == pytest.approx(
        expected, abs=1
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    find(page, GAP)
    assert "No value" in page.locator(".series li").all_inner_texts()
    find(page, "u000000")
    assert page.locator(".series li").first.inner_text() == MARKUP


def test_a_page_of_too_many_values_keeps_the_latest_periods(visit, rich, tmp_path, monkeypatch):
    monkeypatch.setattr(past, "MOST_VALUES", 3 * 5 * SIDE**2)
    dated_report(rich).write_pages(tmp_path)
    page = visit(tmp_path / "report.html")
    show(page, "since-first")
    page.press("#period", "Home")
    assert "from 2016 to 2020" in page.inner_text("#period-note")
    assert "before 2020 are in tables/series.csv" in page.inner_text("#period-note")


def test_a_profile_names_its_similar_places_and_links_those_on_the_page(visit, rich):
    results = rich.report().results
    pairs, gaps = (results.tables[name] for name in ("similar", "similar_differences"))
    names = [results.name_of(code) for code in pairs["similar_id"][pairs["id"] == WILD]]
    widest = results.indicators[gaps["variable"][gaps["id"] == WILD].iloc[0]]
    own = own_value(results, Wording("en"), widest, results.ids.get_loc(WILD))
    page = visit(rich.release / "report.html")
    find(page, WILD)
    expect(page.locator(".peers button")).to_have_text(names)
    differs = f"Differs on {widest.label}: {own}, against"
    expect(page.locator(".peers td small").first).to_contain_text(differs)
    page.locator(".peers button").first.click()
    expect(page.locator("#profile h3")).to_have_text(names[0])

    pairs = pairs[pairs["order"].notna()]
    own, theirs = (results.regions[results.units_of(pairs[side])] for side in ("id", "similar_id"))
    code = pairs["id"][(own == "East") & (theirs != "East")].iloc[0]
    page = visit(rich.release / "regions" / "east.html")
    find(page, code)
    names = [results.name_of(other) for other in pairs["similar_id"][pairs["id"] == code]]
    expect(page.locator(".peers th[scope=row]")).to_contain_text(names)


def view_of(page):
    """The place, indicator, layer and period on show."""
    return page.evaluate(
        """() => ["#profile h3", "#indicator-panel h3", "[name=view]:checked + span", "#period-name"]
        .map((it) => document.querySelector(it)?.textContent ?? "")"""
    )


def travel(page, steps):
    page.evaluate("steps => new Promise(done => { onpopstate = done; history.go(steps); })", steps)


def test_the_address_carries_the_view_through_reload_back_and_forward(visit, dated):
    page = visit(dated[0] / "report.html")
    views = [view_of(page)]
    for act in (
        lambda: page.select_option("#indicator", label="Mean age"),
        lambda: page.select_option("#indicator", label="Income"),
        lambda: show(page, "since-first"),
        lambda: page.press("#period", "ArrowLeft"),
        lambda: find(page, WILD),
    ):
        act()
        views.append(view_of(page))
    address = f"#place={WILD}&indicator=income&layer=since-first&period=2021"
    assert page.url.endswith(address)
    page.evaluate("document.querySelector('nav a[href=\"#methods\"]').click()")
    expect(page.locator("#methods h2")).to_be_in_viewport()
    page.reload()
    page.wait_for_selector("[data-ready]")
    assert view_of(page) == views[-1]
    expect(page.locator("#map")).to_have_class("zoomed")
    for view in reversed(views):
        travel(page, -1)
        assert view_of(page) == view
    expect(page.locator("#map")).not_to_have_class("zoomed")
    travel(page, 3)
    assert view_of(page) == views[3]
    page.goto("about:blank")
    page.goto((dated[0] / "report.html").as_uri() + address)
    expect(page.locator("#profile h3")).to_be_in_viewport()
    assert view_of(page) == views[-1]


def test_a_link_can_be_copied_and_a_bad_address_is_ignored(page):
    start, before = page.url, view_of(page)
    for bad in ("layer=__proto__&indicator=1&period=x", "place=%E0%A4%A&layer=%22]", f"place={MARKUP}", "%"):
        page.goto(f"{start}#{bad}")
        assert view_of(page) == before
    page.goto(page.locator("#places a", has_text=WILD_NAME).first.evaluate("it => it.href"))
    expect(page.locator("#profile h3")).to_have_text(WILD_NAME)
    page.goto(f"{start}#place=gone&indicator=age")
    expect(page.locator("#indicator-panel h3")).to_have_text("Mean age")
    assert page.evaluate("window.ran") is None


class Long(Chapter):
    """Long lists, a long table and many layers."""

    messages = {"en": {}}

    def sections(self, area):
        first, alike = (self.say.listing(["a", "b", it, "z"], 2) for it in (MARKUP, "y"))
        rows = [[Cell(f"Row {at}", order=at), Cell("")] for at in range(700)]
        rows[650][1] = Cell(MARKUP, place=WILD)
        table = Table([Column("Row"), Column("Place")], rows)
        yield Section("long", "Long", [Paragraph(f"Both {alike}, and {first}."), table])

    def layers(self):
        for at in range(9):
            yield 0, Layer(f"long {at}", f"Long {at}", np.arange(len(self.results.ids)) * (at + 1))


@pytest.fixture(scope="module")
def long(rich, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    rich.report(chapters=[*CHAPTERS, Long]).write_pages(folder)
    return folder / "report.html"


def test_lists_open_and_filters_search_every_row(visit, long):
    page = visit(long)
    for button in page.locator("#long").get_by_role("button", name="2 more").all():
        button.click()
    expect(page.locator("#long .rest")).to_have_text(["y · z", f"{MARKUP} · z"])
    rows, field = page.locator("#long tbody tr:visible"), page.locator("#long input")
    expect(page.locator("#long .more")).to_have_text("Show all 700 rows")
    for query in ("row 650", f"{WILD_NAME} ({WILD})", "ecaussin 650"):
        field.fill("nowhere")
        expect(page.locator("#long .nothing")).to_have_text("No row matches.")
        field.fill(query)
        expect(rows).to_have_text([f"Row 650{MARKUP}"])
    assert rows.locator("a").get_attribute("href") == f"#place={WILD}"
    assert page.evaluate("window.ran") is None


def test_many_layers_go_into_a_menu_and_a_tooltip_names_the_indicator_at_fault(visit, long, rich):
    page = visit(long)
    page.select_option("#indicator", label="Mean age")
    expect(page.locator("fieldset label:visible")).to_have_count(6)
    page.select_option("#other-views", label="Long 8")
    assert page.url.endswith("#indicator=age&layer=long+8")
    page.hover("#map", position=spot(page, WILD))
    expect(page.locator("#tip")).to_have_text(re.compile(rf"{WILD_NAME}Long 8 · \d+ to \d+$"))
    page.locator("fieldset").get_by_text("Unusual places").click()
    expect(page.locator("#other-views")).to_have_value("")
    page.hover("#map", position=spot(page, WILD))
    income = rich.project.table("units").set_index("id").loc[WILD, "income"]
    expect(page.locator("#tip")).to_have_text(
        f"{WILD_NAME}Unusual places · Stands out Income · €{income:,.0f}"
    )


def test_on_a_phone_one_finger_scrolls_two_zoom_and_a_tap_shows_the_place(visit, rich):
    page = visit(rich.release / "report.html", width=390, has_touch=True)
    canvas, device = page.locator("#map"), page.context.new_cdp_session(page)

    def swipe(*fingers):
        """Each from the map's middle: where it starts across, and its steps across and down."""
        box = canvas.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
            points = [{"x": x + at + step * across, "y": y + step * down} for at, across, down in fingers]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    canvas.evaluate("it => it.scrollIntoView({ block: 'end' })")
    canvas.tap(position=spot(page, WILD))
    expect(page.locator("#profile h3")).to_be_in_viewport()
    expect(page.locator("#tip")).to_be_visible()
    swipe((-20, -10, 0), (20, 10, 0))
    page.wait_for_function("history.state.position.zoom > 3")
    position = page.evaluate("history.state.position")
    page.set_viewport_size({"width": 844, "height": 390})
    page.wait_for_function("map.width === 2 * map.clientWidth")
    assert page.evaluate("history.state.position") == pytest.approx(position)
    canvas.evaluate("it => it.scrollIntoView({ block: 'center' })")
    before = page.evaluate("scrollY")
    swipe((0, 0, -20))
    page.wait_for_function("before => scrollY > before", arg=before)


def test_a_small_place_gets_a_ring(visit, rich, tmp_path):
    shapes = gpd.read_file(rich.project.folder / "map.gpkg").set_index("code").geometry
    shapes[WILD] = shapes[WILD].centroid.buffer(30)
    replace(rich.report(), outline=outline_of(shapes)).write_pages(tmp_path)
    page = visit(tmp_path / "report.html")
    find(page, WILD)
    page.press("#map", "0")
    page.wait_for_function("history.state.position.zoom === 1")
    middle = spot(page, WILD)
    assert page.evaluate(PIXEL, [middle["x"] + 14, middle["y"]]) == colours.ORANGE
