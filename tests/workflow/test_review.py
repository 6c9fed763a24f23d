"""A delivery with ten faults goes through docs/checking.md."""

import json

import pandas as pd
import pytest
from support.deliveries import delivery, lines_in, review, spoilt, write_delivery


def test_ten_faults_are_found_reviewed_and_published_mended(tmp_path):
    before, clean = delivery(0), delivery(1)
    project, (table, faults) = write_delivery(tmp_path, before), spoilt(clean, before)
    workbook = project.output / "suspects.xlsx"
    project.vicinal("validate")
    project.vicinal("run")
    first = project.latest

    table.to_csv(tmp_path / "table.csv")
    raw = (tmp_path / "table.csv").read_bytes()
    project.vicinal("validate", expect=3)
    assert project.releases() == [first.name]
    lines = lines_in(workbook)
    shown = lines[~lines["folded"] & (lines["probability"] >= 0.9)]
    assert sorted(kind for kind, ids in faults.items() for it in shown["id"] if it in ids) == sorted(faults)

    def decide(line):
        if not any(line["id"] in ids for ids in faults.values()):
            return {"decision": "confirm"}
        if line["id"] in faults["factor"] + faults["digit"]:
            return {"decision": "correct", "new_source_value": clean.loc[line["id"], line["source_column"]]}
        return {"decision": "remove" if pd.isna(line["suggested_value"]) else "correct", "note": "asked"}

    review(workbook, decide)
    project.vicinal("validate")
    project.vicinal("refresh")
    assert project.status["outcome"] == "published"
    units, gone = project.table("units").set_index("id"), faults["copy"] + faults["zero"]
    right = clean.assign(population=clean["residents"], poverty=100 * clean["poor"] / clean["residents"])
    for name in ("population", "poverty", "income", "rent", "tax"):
        assert units[name].drop(gone).to_numpy() == pytest.approx(right[name].drop(gone).to_numpy(), rel=1e-6)
    assert units.loc[gone, "rent"].isna().all()
    corrections = json.loads((project.latest / "provenance.json").read_text())["corrections"]
    assert {it["id"] for it in corrections} == {it for ids in faults.values() for it in ids}
    assert (tmp_path / "table.csv").read_bytes() == raw

    project.vicinal("validate")
    project.vicinal("refresh")
    assert project.status["outcome"] == "unchanged"
    workbook.unlink()
    assert "`reviewed`" in project.vicinal("refresh", expect=2).stderr
