"""Which rows of a summary a chart shows, and in which panel."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from vicinal.simulation.experiment import Chart
from vicinal.simulation.summary import STATISTICS

CONFIDENCE = 0.95
SYMBOLS = ("k", "n", "p", "rho")


@dataclass(frozen=True)
class ChartData:
    """A chart's rows, as columns `panel`, `series`, `x`, `mean`, `standard_error`, `low` and `high`."""

    chart: Chart
    rows: pd.DataFrame
    x_label: str
    value_label: str

    @property
    def is_line(self) -> bool:
        return pd.api.types.is_numeric_dtype(self.rows["x"])

    @property
    def panels(self) -> list[str]:
        """The fullest come first, so that panels of one height stand side by side."""
        series = self.rows.groupby("panel", sort=False)["series"].nunique()
        return series.sort_values(ascending=False, kind="stable").index.tolist()

    def distinct(self, column: str) -> list:
        return self.rows[column].drop_duplicates().tolist()


def readable(value: object, labels: Mapping[str, str]) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return labels.get(str(value), str(value).replace("_", " "))


def _capital(text: str) -> str:
    """Symbols such as rho, and names such as ssMRCD, stay as they are."""
    word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if word.islower() and word not in SYMBOLS else text


def chart_data(chart: Chart, summary: pd.DataFrame, labels: Mapping[str, str]) -> ChartData | None:
    """None if the run has nothing for this chart."""
    rows = summary[(summary["measure"] == chart.measure) & summary["mean"].notna()]
    for column, wanted in chart.where.items():
        rows = rows[rows[column].isin(wanted if isinstance(wanted, tuple) else [wanted])]
    if rows.empty:
        return None
    panels = _panel_columns(chart, rows)
    low, high = _intervals(rows, chart.percent)
    x = rows[chart.x]
    shown = rows[STATISTICS].assign(
        panel=_names(rows, panels, labels),
        series=_names(rows, [chart.series] if chart.series else [], labels),
        x=x if pd.api.types.is_numeric_dtype(x) else _names(rows, [chart.x], labels),
        low=low,
        high=high,
    )
    return ChartData(
        chart, shown, _capital(readable(chart.x, labels)), _capital(readable(chart.measure, labels))
    )


def _intervals(rows: pd.DataFrame, percent: bool) -> tuple[pd.Series, pd.Series]:
    """Student's intervals, or Wilson's for yes-or-no outcomes, which stay wide at 0% and 100%."""
    mean, error, n = (rows[column] for column in STATISTICS)
    level = (1 + CONFIDENCE) / 2
    is_share = percent and mean.between(0, 1).all()
    # Among shares, only zeros and ones reach this variance.
    if is_share and np.allclose(error.fillna(0) ** 2 * (n - 1), mean * (1 - mean)):
        weight = ndtri(level) ** 2 / n
        margin = np.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
        mean = (mean + weight / 2) / (1 + weight)
    else:
        margin = stdtrit(n - 1, level) * error
    limits = (0, 1) if is_share else (None, None)
    return (mean - margin).clip(*limits), (mean + margin).clip(*limits)


def _panel_columns(chart: Chart, rows: pd.DataFrame) -> list[str]:
    """The declared panels, and any other column without which two rows would share a point."""
    within = [chart.x, *([chart.series] if chart.series else [])]
    panels = list(chart.panels)
    for column in rows.columns.drop([*within, *panels, "measure", *STATISTICS]):
        if len(rows.drop_duplicates([*within, *panels, column])) > len(rows.drop_duplicates(within + panels)):
            panels.append(column)
    return panels


def _names(rows: pd.DataFrame, columns: list[str], labels: Mapping[str, str]) -> list[str]:
    def name(column: str, value: object) -> str:
        text = readable(value, labels)
        return text if isinstance(value, str) else f"{readable(column, labels)} = {text}"

    def names(row: Mapping[Hashable, Any]) -> str:
        return " · ".join(name(key, row[key]) for key in columns if pd.notna(row[key]) and row[key] != "")

    return [_capital(names(row)) for row in rows.to_dict("records")]
