"""The publisher's flags stand beside values."""

import pandas as pd
import pytest
from support.reports import section_text

from vicinal.report.content.flags import flag_notes


@pytest.mark.parametrize(("language", "words"), [("en", "break in the series"), ("fr", "rupture de série")])
def test_flags_stand_beside_values(rich, tmp_path, language, words):
    published = pd.read_csv(rich.release / "tables/flags.csv")
    assert published.empty
    units, names = (pd.read_csv(rich.release / f"tables/{it}.csv") for it in ("units", "variables"))
    rows = [(code, "", name, "break") for code in units["id"] for name in names["variable"]]
    flags = pd.DataFrame([*rows, ("u000020", "", "income", "<E>")], columns=published.columns)
    report = rich.report({"language": language}, flags=flags)
    report.write_pages(tmp_path)
    summary, audit = (section_text(tmp_path / "report.html", key) for key in ("summary", "data-audit"))
    assert words in summary
    assert audit.count(words) == len(names)
    assert "<E>" not in (tmp_path / "report.html").read_text("utf-8")
    notes = flag_notes(report.results, report.context.say)
    assert sorted(note.where.sum() for note in notes) == [1, len(rows)]
