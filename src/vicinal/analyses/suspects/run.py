"""Every figure against its neighbours, its past and the last release, with what reviewers decided."""

from collections.abc import Mapping

import pandas as pd

from vicinal.analyses.suspects.findings import CELL, among, finding_numbers
from vicinal.data.dataset import Dataset
from vicinal.editing.detection import find_suspects


def run(
    dataset: Dataset,
    points: pd.DataFrame,
    broken_rules: pd.DataFrame,
    previous: Mapping[str, pd.DataFrame] | None = None,
    standing: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """`previous` holds the last release's figures, and `standing` its suspects whose values are the same."""
    found = find_suspects(
        dataset,
        points,
        previous=previous,
        broken=broken_rules,
        order=dataset.order,
        every_period=previous is None,
    )
    if standing is not None and len(standing):
        found = _joined(found, standing[found.columns])
    # A confirmed value breaks no rule, so one that still does was corrected wrongly.
    decisions = dataset.decisions[~among(dataset.decisions, broken_rules)]
    decided = found.merge(decisions[[*CELL, "decision"]], how="left", on=CELL)
    return {"suspects": decided.fillna({"decision": ""})}


def _joined(found: pd.DataFrame, standing: pd.DataFrame) -> pd.DataFrame:
    """Being published twice makes no value right: each keeps the likelier of its two judgements."""
    now = standing[CELL].merge(found.groupby(CELL, as_index=False)["probability"].max(), how="left", on=CELL)
    kept = standing[~(now["probability"].to_numpy() >= standing["probability"].to_numpy())]
    if kept.empty:
        return found
    rows = pd.concat([found[~among(found, kept)], kept], ignore_index=True)
    number = finding_numbers(rows)
    weight = (rows["probability"] * rows["impact"]).groupby(number).transform("sum")
    order = pd.DataFrame({"weight": -weight, "number": number}).sort_values(["weight", "number"]).index
    return rows.loc[order].reset_index(drop=True)
