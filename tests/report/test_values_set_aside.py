"""The report names the values that were set aside."""

import numpy as np
import pandas as pd
from support.reports import section_text


def test_stray_counts_and_absent_rows_are_named(rich, tmp_path):
    published = pd.read_csv(rich.release / "tables/set_aside.csv")
    assert published.empty
    rows = [
        ("population", "u000020", "Town 20", "absent_row", np.nan, np.nan),
        ("income", "u000020", "Town 20", "absent_row", np.nan, np.nan),
        ("deaths", "u000021", "Town 21", "above_base", 12_000.0, 3000.0),
    ]
    rich.report(set_aside=pd.DataFrame(rows, columns=published.columns)).write_pages(tmp_path)
    summary, audit = (section_text(tmp_path / "report.html", key) for key in ("summary", "data-audit"))
    assert "left out of the tests: “deaths” in Town 21 (12,000 out of 3,000)." in summary
    assert "lack rows for one place, so the values that need them are missing: Town 20." in summary
    assert audit.count("rows are absent from the table") == 2
    assert "12,000 out of 3,000" in audit
    assert "Values that were set aside" not in section_text(rich.release / "report.html", "data-audit")


def test_broken_rules_are_among_the_values_to_check(rich, tmp_path):
    rows = [
        ("u000020", "2019", "a + b == c", 12_000.25, 12_001.0, ""),
        ("u000021", "2020", "a + b == c", 5.0, 9.0, ""),
    ]
    table = pd.DataFrame(rows, columns=pd.read_csv(rich.release / "tables/broken_rules.csv").columns)
    rich.report(broken_rules=table).write_pages(tmp_path)
    assert (
        "“a + b == c” is broken 2 times: Town 21 in 2020 (5 against 9) and Town 20 in 2019 (12,000.25 "
        "against 12,001)."
    ) in section_text(tmp_path / "report.html", "summary")
    assert "is broken" not in section_text(rich.release / "report.html", "summary")
