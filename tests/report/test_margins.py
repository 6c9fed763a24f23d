"""Margins of error stand beside a place's value."""

from support.reports import WILD, section_text


def test_margins_are_printed_and_their_level_stated_once(rich, tmp_path):
    assert "±" not in section_text(rich.release / "report.html", "summary")
    report = rich.report(margins=rich.margins(income=1234.0))
    report.write_pages(tmp_path)
    summary = section_text(tmp_path / "report.html", "summary").replace("\u00a0", " ")
    value = report.results.tables["units"].set_index("id")["income"][WILD]
    assert f"{value:,.0f} ± 1,234" in summary
    assert summary.count("at 90% confidence") == 1
