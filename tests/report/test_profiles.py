import numpy as np
import pandas as pd
from support.reports import GAP

from vicinal.report.chapter import Comparison
from vicinal.report.profiles import Profiles


def test_every_absent_value_has_its_reason_and_no_other_has_one(rich):
    tables = rich.report().results.tables
    units, ids = tables["units"].copy(), tables["units"]["id"].tolist()
    units.loc[1:5, "income"] = units.loc[[5, 6], "deaths"] = np.nan
    cell = {"period": "", "variable": "income"}
    join = pd.DataFrame({"table": ["pay.csv", "ages.csv"], "id": ids[4:6], "status": ["no_row", "matched"]})
    report = rich.report(
        units=units,
        flags=pd.DataFrame([cell | {"id": ids[1], "flag": "confidential"}]),
        decisions=pd.DataFrame([cell | {"id": ids[2], "decision": "remove"}]),
        set_aside=pd.DataFrame([cell | {"id": ids[3], "reason": "above_base"}]),
        join=join,
        variables=tables["variables"].assign(no_base=lambda it: 3 * (it["variable"] == "deaths")),
    )
    profiles, indicators = Profiles(report.context), report.results.indicators
    income, deaths = indicators["income"].position, indicators["deaths"].position
    assert [profiles.notes(income, unit)[0] for unit in range(1, 6)] == [
        "withheld as confidential",
        "removed by a reviewer",
        "set aside, as the count exceeds its base",
        "“pay.csv” has no row for this place",
        "no figure in the source",
    ]
    assert profiles.notes(deaths, 6)[0] == "no base to divide by, or an undefined formula"
    assert ((profiles.cell_notes[0].codes > 0) == np.isnan(report.results.values)).all()


def test_a_cause_that_is_only_counted_is_not_pinned_on_a_place(rich):
    tables = rich.report().results.tables
    units = tables["units"].assign(deaths=lambda it: it["deaths"].mask(it.index == 6))
    report = rich.report(units=units, variables=tables["variables"].assign(no_base=1))
    notes = Profiles(report.context).notes(report.results.indicators["deaths"].position, 6)
    assert notes[0].startswith("no figure in the source, or no base")


def test_what_neighbours_suggest_names_its_source_or_why_there_is_none(rich, tiny):
    def source(k):
        settings = rich.report().results.study["outliers"] | {"k": k}
        return Profiles(rich.report({"outliers": settings}).context).all(Comparison)[0].note

    assert "the 16 nearest places" in source(None)
    assert "the 9 nearest places" in source(9)
    assert [it.note for it in Profiles(tiny.report().context).all(Comparison)] in ([], [""])
    report = rich.report()
    profiles, results = Profiles(report.context), report.results
    left_out = "left out of the model, so neighbours suggest nothing: the values do not vary"
    assert [
        name for name, it in results.indicators.items() if left_out in profiles.notes(it.position, 7)
    ] == ["flat"]
    assert profiles.rank(0, results.ids.get_loc(GAP)) == (0, len(results.ids) - 1)
