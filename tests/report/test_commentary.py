import re
import subprocess

import pytest
from support.reports import dated_report, pdf_text, section_text

from vicinal.analyses.registry import Registry
from vicinal.data.sections import SECTIONS
from vicinal.errors import InputError
from vicinal.ingest.sources.gather import gather, public_study
from vicinal.report.areas import regions
from vicinal.report.document import Commentary, Items, Prose, Span
from vicinal.report.markdown import prose
from vicinal.study.load import validated

INERT = [
    "<script>window.ran=1</script>",
    '<img src=x onerror="window.ran=1">',
    "![map](https://example.org/a.png)",
    "![map](a.png)",
    "[a](javascript:ran=1)",
    "[a](JaVaScRiPt:ran=1)",
    "<javascript:ran=1>",
    "[a](data:text/html,x)",
    "[a](file:///notes.txt)",
    "[a](//example.org)",
    '#panic() #read("x") $x^2$ @ref {{ 1 }}',
]
FOREWORD = (
    "# Read this\n\nIt is **very *firm***, [we think](https://example.org/?a=1&b=2).\n\n3. one\n   - two\n"
)


def study(**keys):
    given = {"boundaries": {"source": "map.csv", "id": "code"}, "variables": ["income", "post"]}
    return validated(Registry().study, given | keys, "study.yaml")


def test_markdown_becomes_blocks():
    link = "https://example.org/?a=1&b=2"
    words = [Span("It is "), Span("very ", True), Span("firm", True, True), Span(", ")]
    assert prose(FOREWORD) == [
        Prose([Span("Read this")], is_heading=True),
        Prose([*words, Span("we think", link=link), Span(".")]),
        Items([[Prose([Span("one")]), Items([[Prose([Span("two")])]])]], start=3),
    ]
    assert prose("<a@example.org>") == [Prose([Span("a@example.org", link="mailto:a@example.org")])]


@pytest.mark.parametrize("text", INERT)
def test_other_markup_stays_text(text):
    [block] = prose(text)
    assert "".join(span.text for span in block.spans) == text
    assert not any(span.link for span in block.spans)


def test_it_is_shown_as_the_authors_words_on_the_page_and_in_print(rich, tmp_path):
    given = {
        "summary": "\n\n".join(
            [FOREWORD, *INERT, "-\n- " + "- " * 30 + "deep", "#", "*" * 999 + "a" + "*" * 999]
        ),
        "income": "Before tax.",
        "audit": "Checked twice.",
        "models": "No model ran.",
    }
    report = rich.report(provenance={"commentary": given})
    report.write_pages(tmp_path)
    report.write_print(tmp_path)
    page, printed = tmp_path / "report.html", pdf_text(tmp_path / "report.pdf")
    for text in (section_text(page, "summary"), printed):
        assert "From the authors Read this It is very firm" in text
        assert "From the authors, on “Income” Before tax." in text
        assert "No model ran." in text
        assert [it for it in INERT if it not in text] == []
    assert "Checked twice." in section_text(page, "data-audit")
    assert printed.count("Before tax.") == 2
    markup = "".join(re.findall(r'<div class="commentary".*?</div>', page.read_text("utf-8"), re.DOTALL))
    assert set(re.findall(r"<(\w+)", markup)) == {"div", "p", "h4", "strong", "em", "a", "ol", "ul", "li"}
    assert re.findall(r'<a href="([^"]*)"', markup) == ["https://example.org/?a=1&amp;b=2"]
    links = subprocess.check_output(["pdfinfo", "-url", tmp_path / "report.pdf"], text=True)
    assert set(re.findall(r"Annotation\s+(\S+)", links)) == {"https://example.org/?a=1&b=2"}


def test_a_region_has_the_notes_on_indicators_but_not_the_foreword(rich):
    report = rich.report(provenance={"commentary": {"summary": "Of the country.", "income": "Before tax."}})
    document = report.on_page(next(regions(report.results, report.outline)))
    for section in (document.summary, document.indicators[0]):
        assert [it.blocks for it in section.blocks if isinstance(it, Commentary)] == [prose("Before tax.")]


def test_every_section_can_be_commented_on(rich):
    keys = [it.key for it in dated_report(rich).on_page().sections]
    assert [key for key in keys if not key.startswith(tuple(SECTIONS.values()))] == []


def test_an_unknown_subject_is_refused():
    with pytest.raises(InputError, match=r"commentary: 'incom' is no variable.*Did you mean 'income'"):
        study(commentary={"incom": "Before tax."})


def test_a_file_is_kept_as_an_input(tmp_path):
    (tmp_path / "map.csv").write_text("code")
    (tmp_path / "texts").mkdir()
    file = tmp_path / "texts/foreword.md"
    given = study(commentary={"summary": "texts/foreword.md", "post": "Letters and/or parcels."})
    assert public_study(given)["commentary"] == {"summary": "foreword.md", "post": "Letters and/or parcels."}
    with pytest.raises(InputError, match=r"foreword\.md: cannot read the file"):
        gather(given, tmp_path, tmp_path / "store")
    file.write_text("Été", "cp1252")
    with pytest.raises(InputError, match=r"foreword\.md: not UTF-8"):
        gather(given, tmp_path, tmp_path / "store")
    file.write_text("Été", "utf-16")
    assert list(gather(given, tmp_path, tmp_path / "store").inputs) == ["boundaries", "commentary.summary"]
