"""The page of a simulation: one offline HTML file with every chart and its numbers."""

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from vicinal.report.wording import Wording
from vicinal.simulation.catalogue import experiment_module
from vicinal.simulation.chart_data import ChartData, chart_data
from vicinal.simulation.plots import Styles, columns, panel_svg, series_styles

MOST_DECIMALS = 6


def render_page(kind: str, summary: pd.DataFrame, seed: int, study: str | None = None) -> str:
    """The page for the rows of `summarise`. `study` is the title of the user's map, if it was used."""
    experiment = experiment_module(kind).EXPERIMENT
    charts = [
        shown for chart in experiment.charts if (shown := chart_data(chart, summary, experiment.labels))
    ]
    say = Wording("en")
    templates = Environment(
        loader=PackageLoader("vicinal.simulation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("page.html").render(
        experiment=experiment,
        sections=[
            _section(say, data, series_styles(data, charts), number)
            for number, data in enumerate(charts, start=1)
        ],
        replicates=int(summary["replicates"].to_numpy().max(initial=0)),
        seed=seed,
        study=study,
    )


def _section(say: Wording, data: ChartData, styles: Styles, number: int) -> dict[str, object]:
    panels = data.panels
    return {
        "anchor": f"chart-{number}",
        "chart": data.chart,
        "columns": columns(data),
        "legend": [(name, colour, marker) for name, (colour, marker) in styles.items() if name],
        "panels": [(name, panel_svg(say, data, styles, name)) for name in panels],
        "header": [data.x_label, *(name or data.value_label for name in styles)],
        "tables": [(name, _table(data, name)) for name in panels],
    }


def _table(data: ChartData, panel: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """For each x, the mean and standard error of each series."""
    rows = data.rows[data.rows["panel"] == panel]
    typical_error = data.rows["standard_error"].fillna(0).median()
    cells = {
        (x, series): _figures(mean, error, typical_error, data.chart.percent)
        for x, series, mean, error in rows[["x", "series", "mean", "standard_error"]].to_numpy()
    }
    return [
        (
            f"{x:,g}" if data.is_line else x,
            [cells.get((x, name), ("", "")) for name in data.distinct("series")],
        )
        for x in rows["x"].drop_duplicates()
    ]


def _figures(mean: float, error: float, typical_error: float, percent: bool) -> tuple[str, str]:
    """Both to the first digit of the chart's typical error, and no coarser than is usual."""
    factor, unit, fewest = (100, "%", 1) if percent else (1, "", 2)
    wanted = -np.floor(np.log10(typical_error * factor)) if typical_error > 0 else fewest
    decimals = int(np.clip(wanted, fewest, MOST_DECIMALS))
    margin = "" if np.isnan(error) else f"± {error * factor:,.{decimals}f}"
    return f"{mean * factor:z,.{decimals}f}{unit}".replace("-", "−"), margin
