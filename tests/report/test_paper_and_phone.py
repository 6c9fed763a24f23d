"""The page on paper, on a phone and behind a link, in Chromium and Firefox; and as axe-core judges it."""

import io
import json
import subprocess
from dataclasses import replace

import pytest
from PIL import Image
from support import browsers
from support.reports import WILD, WILD_NAME, dated_report
from support.studies import CHECKOUT

from vicinal.report.chapter import Chapter
from vicinal.report.document import Cell, Column, Section, Table
from vicinal.report.results import Results

pytestmark = pytest.mark.xdist_group("layout")
AXE = CHECKOUT / "build/node_modules/axe-core/axe.min.js"
PHONE = 390
# A4 less its margins, in CSS pixels.
PAPER = 687
LONG = "GemiddeldGestandaardiseerdInkomenVanParticuliereHuishoudens_"
LONG_PLACE = "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch"
PROFILE = f"#place={WILD}&indicator=income"
ROWS = 70
CUT_OFF = """[...document.querySelectorAll("html, body *:not(select, input, svg *)")]
  .filter((it) => it.scrollWidth > it.clientWidth + 1)
  .filter((it) => it.matches("html, td, th") || getComputedStyle(it).overflowX !== "visible")"""
AS_ON_PAPER = """for (const { media } of document.styleSheets[0].cssRules) {
  if (media) media.mediaText = media.mediaText.replace("screen", "speech").replace("print", "all");
}"""


class Wide(Chapter):
    """As many columns as the report's widest table, and more rows than a sheet holds."""

    def sections(self, area):
        numbers = [
            Column(title, numeric=True) for title in ("Population", "Expected", "Probability", "Omega")
        ]
        columns = [Column("Place"), Column("Indicator"), Column("Kind"), Column(LONG, numeric=True), *numbers]
        texts = [LONG_PLACE, LONG, "Too early to tell", *["123,456"] * 4]
        rows = [[*map(Cell, texts), Cell(f"row{at}end")] for at in range(ROWS)]
        yield Section("wide", "Wide", [Table(columns, rows)])


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def browser(request):
    with request.param() as it:
        yield it


@pytest.fixture(scope="module")
def pages(rich, tmp_path_factory):
    """The addresses of a dated study's pages, whose indicators have long column names for labels."""
    report, folder = dated_report(rich), tmp_path_factory.mktemp("long")
    tables = report.results.tables
    renamed = {
        "variables": tables["variables"].assign(label=LONG + tables["variables"]["variable"].astype(str)),
        "units": tables["units"].replace({"name": {WILD_NAME: LONG_PLACE}}),
    }
    results = Results({**tables, **renamed}, report.results.provenance)
    replace(report, results=results, chapters=[*report.chapters, Wide]).write_pages(folder)
    [region] = folder.glob("regions/*ouest.html")
    return {"national": (folder / "report.html").as_uri(), "regional": region.as_uri()}


def text_of(browser, selector):
    return browser.value(f"document.querySelector({json.dumps(selector)})?.textContent")


def test_paper_has_every_column_its_headers_and_the_legends_colours(browser, pages, tmp_path):
    browser.open(pages["national"] + PROFILE)
    swatches = browser.value(
        "[...document.querySelectorAll('#legend i')].map((it) => it.style.backgroundColor)"
    )
    # Only the legend is then left to print those colours.
    rest = "section:not(#explore, #wide), #indicator-panel, canvas, svg"
    browser.value(f"document.querySelectorAll('{rest}').forEach((it) => (it.style.display = 'none'))")
    browser.print(path := tmp_path / "page.pdf")
    sheets = subprocess.check_output(["pdftotext", path, "-"], encoding="utf-8").split("\f")
    assert [at for at in range(ROWS) if f"row{at}end" not in "".join(sheets)] == []
    with_rows = [sheet for sheet in sheets if "123,456" in sheet]
    assert len(with_rows) > 1 and all("Omega" in sheet for sheet in with_rows)

    after_title = subprocess.check_output(["pdftoppm", "-r", "60", "-f", "2", "-l", "2", path])
    printed = {f"rgb{colour}" for _, colour in Image.open(io.BytesIO(after_title)).getcolors(2**24)}
    assert len(wanted := set(swatches) - {""}) > 3 and wanted <= printed


@pytest.mark.parametrize("page", ["national", "regional"])
def test_nothing_is_cut_off_at_the_width_of_paper(browser, pages, page):
    browser.open(pages[page] + PROFILE, PAPER)
    browser.value(AS_ON_PAPER)
    assert browser.value(CUT_OFF + ".map((it) => it.outerHTML.slice(0, 200))") == []
    assert browser.value(
        "[...document.querySelectorAll('aside')].map((it) => it.scrollHeight - it.clientHeight)"
    ) == [0]


@pytest.mark.parametrize("page", ["national", "regional"])
def test_a_phone_hides_nothing_without_a_cue(browser, pages, page):
    browser.open(pages[page] + PROFILE, PHONE)
    assert LONG_PLACE in text_of(browser, "#profile h3")
    browser.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    uncued = """.filter((it) => !it.previousElementSibling?.matches(".beyond:not([hidden])"))"""
    assert browser.value(CUT_OFF + uncued + ".map((it) => it.outerHTML.slice(0, 200))") == []
    edges = browser.value(
        "[...document.querySelectorAll('nav a')].map((it) => it.getBoundingClientRect().right)"
    )
    assert len(edges) > 4 and max(edges) <= PHONE


def test_on_a_phone_page_ones_cells_carry_their_columns_titles(browser, pages):
    browser.open(pages["national"], PHONE)
    row = "[...document.querySelector('#summary %s tr').cells]"
    titles = browser.value(row % "thead" + ".map((it) => it.textContent)")
    assert browser.value(row % "tbody" + ".map((it) => it.dataset.title)") == titles


def test_the_cue_names_the_columns_out_of_sight(browser, pages):
    cue = "document.querySelector('#wide .beyond')"
    browser.open(pages["national"], PHONE)
    browser.wait(f"/^→.*Probability, Omega$/.test({cue}.textContent) && !{cue}.textContent.includes('Place')")
    browser.value("document.querySelector('#wide .scroll').scrollLeft = 9999")
    browser.wait(f"/^←.*: Place, Indicator/.test({cue}.textContent) && !{cue}.textContent.includes('Omega')")
    browser.open(pages["national"])
    assert browser.value(f"{cue}.hidden")


def test_a_link_holds_the_view_through_reload_and_back(browser, pages):
    view = """[
      document.querySelector("#profile h3")?.textContent,
      document.querySelector("#indicator-panel h3").textContent,
      document.querySelector('[name="view"]:checked').value,
      document.getElementById("period-name").textContent,
    ]"""
    browser.open(pages["national"] + "#place=u000030&indicator=age&layer=since-first&period=2021", PHONE)
    linked = ["Town 30", LONG + "age", "since-first", "2021"]
    assert browser.value(view) == linked
    browser.click('#profile [data-place="u000031"]')
    browser.wait("location.hash.includes('u000031')")
    browser.reload()
    assert browser.value(view) == ["Town 31", *linked[1:]]
    browser.back()
    browser.wait(f"{view}[0] === 'Town 30'")
    assert browser.value(view) == linked


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm install --prefix build axe-core`")
@pytest.mark.parametrize("browser", [browsers.chromium], indirect=True)
@pytest.mark.parametrize(("page", "width"), [("national", 1280), ("regional", PHONE)])
def test_axe_has_no_serious_finding(browser, pages, page, width):
    browser.open(pages[page] + PROFILE, width)
    assert LONG_PLACE in text_of(browser, "#profile h3")
    browser.value(AXE.read_text(encoding="utf-8") + ";0")
    found = browser.value("axe.run({ resultTypes: ['violations'] }).then((it) => it.violations)")
    serious = [it for it in found if it["impact"] in ("serious", "critical")]
    assert [(it["id"], it["nodes"][0]["html"]) for it in serious] == []
