"""Nothing that the report itself says stays in English, and regions and units are worded."""

import json
import re
from dataclasses import asdict
from html import unescape

import numpy as np
import pytest
from support.releases import page_data
from support.reports import CHAPTERS, MARKUP, dated_report

from vicinal.report.document import figures_in
from vicinal.report.measure import Measure
from vicinal.report.region_names import region_names
from vicinal.report.units import worded_unit
from vicinal.report.wording import Wording, user_text

UNITS = ["per head", "dollars", "per 1,000", "per 100", "years"]
FILE = re.compile(r"[\w/]+\.(csv|gpkg|json|xlsx|pdf|html)|`[^`]*`")


def words(texts):
    return set(re.findall(r"[^\W\d_]{3,}", FILE.sub(" ", " ".join(texts)).casefold()))


@pytest.mark.parametrize("language", ["fr", "nl"])
def test_no_message_is_left_in_english(language):
    english, other = (
        Wording(code).with_messages({k: v for it in CHAPTERS for k, v in it.catalogue(code).items()})
        for code in ("en", language)
    )
    same = [text for key, text in english.messages.items() if other.messages.get(key) == text]
    assert [it for it in same if len(words([re.sub(r"\{\w+\}", "", it)])) > 2] == []


@pytest.mark.parametrize("language", ["fr", "nl"])
def test_every_word_comes_from_the_catalogue_or_the_user(rich, language, tmp_path):
    """A phrase written in the code, a bare reason or a unit of `init` would come from neither."""
    report = dated_report(rich, language=language)
    tables, provenance = report.results.tables, report.results.provenance
    tables["variables"] = tables["variables"].assign(unit=UNITS)
    report.write_pages(tmp_path)
    pages = [path.read_text("utf-8") for path in tmp_path.rglob("*.html")]
    shown = [it for path in tmp_path.rglob("*.html") for it in payload_texts(path)]
    printed = report.in_print()
    for markup in [*pages, *(figure.svg for figure in printed.figures)]:
        markup = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", markup)
        shown += map(unescape, re.findall(r'(?:aria-label|title|placeholder|alt)="([^"]*)"', markup))
        shown.append(unescape(re.sub(r"<[^>]*>", " ", markup)))
    shown += sentences_in(json.loads(json.dumps(asdict(printed), default=str)))
    say = report.context.say
    # Titles are English, and their words would excuse any phrase.
    for work in (work for chapter in report.context.chapters for work in chapter.references()):
        shown = [text.replace(work.partition("{")[0], "") for text in shown]
    allowed = [
        *(
            re.sub(r"\{\w+\}", " ", it)
            for chapter in report.context.chapters
            for it in chapter.say.messages.values()
        ),
        *say.locale.months["format"]["wide"].values(),
        *tables["units"]["name"],
        *tables["units"]["region"],
        *tables["variables"]["variable"],
        *tables["variables"]["label"],
        *provenance["versions"],
        *provenance["versions"].values(),
        provenance["fingerprint"][:8],
        *(f"{it['sha256'][:16]} {it['label']}" for it in provenance["inputs"]),
        *(
            str(it["detected"].get(key))
            for it in provenance["inputs"]
            for key in ("layer", "encoding", "crs")
        ),
        f"Twelve by twelve {MARKUP} Office nowhere gpkg",
    ]
    assert len(words(shown)) > 500
    assert words(shown) - words(allowed) == set()


def sentences_in(content):
    """The strings with a space in them. The others may be keys."""
    if isinstance(content, dict):
        content = [value for key, value in content.items() if key != "svg"]
    if isinstance(content, list):
        return [text for item in content for text in sentences_in(item)]
    return (
        [re.sub(r"\{\w+\}", " ", content)] if isinstance(content, str) and re.search(r"\s", content) else []
    )


def payload_texts(page):
    return sentences_in(page_data(page))


@pytest.mark.parametrize(
    ("unit", "language", "expected"),
    [
        ("dollars", "en", "−$1,500"),
        ("USD", "fr", "−1 500 $"),
        ("GBP", "en", "−£1,500"),
        ("euros", "nl", "€ −1.500"),
        ("EUR/m²", "en", "−€1,500/m²"),
        ("$ per week", "en", "−$1,500 per week"),
        ("pounds", "en", "−1,500 pounds"),
        ("per 100,000", "fr", "−1 500 pour 100 000"),
        ("per head", "nl", "−1.500 per persoon"),
    ],
)
def test_units(unit, language, expected):
    say = Wording(language)
    assert " ".join(say.quantity(-1500, Measure(worded_unit(say, unit))).split()) == expected


def test_a_name_does_not_repeat_itself():
    names = ["Alost (Alost)", "Saint-Nicolas (Liège)", "Mons"]
    assert [user_text(name) for name in names] == ["Alost", "Saint-Nicolas (Liège)", "Mons"]


def test_countries_are_named_only_in_a_column_of_countries():
    def named(column, **chosen):
        study = {"language": "fr", "boundaries": {"region": column, "region_names": chosen}}
        return Wording("fr", region_names({"study": study, "inputs": []})).region

    assert list(map(named("CNTR_CODE"), ["BE", "EL", "UK", "48"])) == [
        "Belgique",
        "Grèce",
        "Royaume-Uni",
        "Région 48",
    ]
    assert named("canton")("BE") == "BE"
    assert named("CNTR_CODE", GB="UK")("UK") == "UK"


def test_a_region_is_shown_by_name_and_filed_by_code(rich, tmp_path):
    inputs = rich.report().results.provenance["inputs"]
    inputs[0]["detected"]["region_names"] = {"East": "Orient"}
    report = rich.report(provenance={"inputs": inputs})
    report.write_pages(tmp_path)
    assert "<h1>Orient</h1>" in (tmp_path / "regions/east.html").read_text("utf-8")
    for page in tmp_path.rglob("*.html"):
        text = page.read_text("utf-8")
        shown = [
            re.sub(r"(?s)<script.*?</script>", "", text),
            *page_data(page)["regions"],
            *payload_texts(page),
        ]
        assert not re.search(r"\bEast\b", " ".join(shown))


def test_the_plot_of_distances_agrees_with_its_counts(rich):
    report = rich.report()
    [section] = [it for it in report.on_page().sections if it.key == "places"]
    [figure] = figures_in(section.blocks)
    limit = float(re.search(r'(?:points="|d="M)([\d.]+)[^>]*dasharray', figure.svg)[1])
    beyond = np.count_nonzero(figure.dots.positions[0] > 2 * limit)
    _, both, overall = map(int, re.findall(r"\d+", section.blocks[1].text))
    assert beyond == both + overall > 0


def test_a_rate_s_scatterplot_names_its_scores_and_colours(rich):
    figures = {it.name: it for it in rich.report().on_page().figures}
    assert "Standardised score" in figures["03-deaths-scatterplot"].svg
    legend = rich.report().context.classes["clusters"][0].labels
    assert all(label in figures["01-income-scatterplot"].svg for label in legend)
