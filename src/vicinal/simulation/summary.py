"""Means over replicates, with their Monte Carlo errors."""

import pandas as pd

STATISTICS = ["mean", "standard_error", "replicates"]


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """One row per design and measure, in the experiment's order: `mean`, `standard_error`, `replicates`.

    `rows` are the batches of `run_batch`, in any order. An undefined value is not counted. A replicate that
    repeats a design counts once, by its mean, since only replicates are independent.
    """
    keys = [*rows.columns.drop(["replicate", "measure", "value"]), "measure"]
    ordered = rows.sort_values("replicate", kind="stable").astype({"value": float})
    means = ordered.groupby([*keys, "replicate"], sort=False, dropna=False)["value"].mean().reset_index()
    values = means.groupby(keys, sort=False, dropna=False)["value"]
    return values.agg(mean="mean", standard_error="sem", replicates="count").reset_index()
