"""variables.csv: what each variable is, and how the steps treated it."""

from collections.abc import Mapping

import pandas as pd

FIRST = ["variable", "label", "unit", "n", "transform", "adjustment", "reason", "detail"]


def variables_table(
    formed: pd.DataFrame, joint: pd.DataFrame, labels: Mapping[str, str], units: Mapping[str, str]
) -> pd.DataFrame:
    """`formed` and `joint` are by variable, from ingest and from the choice of joint variables."""
    table = formed.drop(columns="transform").join(joint)
    table.update(pd.DataFrame({"label": labels, "unit": units}, dtype="str"))
    table["adjustment"] = table["model"].where(table["model"] == "", "empirical_bayes_" + table["model"])
    table["position"] = range(1, len(table) + 1)
    table = table.rename_axis("variable").sort_index().reset_index()
    return table[[*FIRST, *table.columns.drop(FIRST)]]
