"""variables.csv: what each variable is, and how the steps treated it."""

import pandas as pd


def variables_table(formed: pd.DataFrame, joint: pd.DataFrame) -> pd.DataFrame:
    """Both are by variable: of the dataset, and of the choice of joint variables."""
    table = formed.drop(columns="transform").join(joint)
    table["adjustment"] = table["model"].where(table["model"] == "", "empirical_bayes_" + table["model"])
    table["position"] = range(1, len(table) + 1)
    return table.rename_axis("variable").sort_index()
