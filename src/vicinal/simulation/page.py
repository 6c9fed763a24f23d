"""The page of a simulation: one offline HTML file with every chart and its numbers."""

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from vicinal.simulation.catalogue import experiment_module
from vicinal.simulation.layout import Layout, lay_out
from vicinal.simulation.plots import MARKERS, Styles, columns, panel_svg, series_styles

MOST_DECIMALS = 6


def render_page(kind: str, summary: pd.DataFrame, seed: int, study: str | None = None) -> str:
    """The page for the rows of `summarise`. `study` is the title of the user's map, if it was used."""
    experiment = experiment_module(kind).EXPERIMENT
    layouts = [shown for chart in experiment.charts if (shown := lay_out(chart, summary, experiment.labels))]
    templates = Environment(
        loader=PackageLoader("vicinal.simulation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("page.html").render(
        experiment=experiment,
        sections=[
            _section(layout, series_styles(layout, layouts), number)
            for number, layout in enumerate(layouts, start=1)
        ],
        replicates=int(summary["replicates"].to_numpy().max(initial=0)),
        seed=seed,
        study=study,
    )


def _section(layout: Layout, styles: Styles, number: int) -> dict[str, object]:
    panels = layout.panels
    return {
        "anchor": f"chart-{number}",
        "chart": layout.chart,
        "columns": columns(layout),
        "legend": [(name, colour, MARKERS[marker]) for name, (colour, marker) in styles.items() if name],
        "panels": [(name, panel_svg(layout, styles, name, f"{number}.{i}")) for i, name in enumerate(panels)],
        "header": [layout.x_label, *(name or layout.value_label for name in styles)],
        "tables": [(name, _table(layout, name)) for name in panels],
    }


def _table(layout: Layout, panel: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """For each x, the mean and standard error of each series."""
    rows = layout.rows[layout.rows["panel"] == panel]
    typical_error = layout.rows["standard_error"].fillna(0).median()
    cells = {
        (x, series): _figures(mean, error, typical_error, layout.chart.percent)
        for x, series, mean, error in rows[["x", "series", "mean", "standard_error"]].to_numpy()
    }
    return [
        (
            f"{x:,g}" if layout.is_line else x,
            [cells.get((x, name), ("", "")) for name in layout.distinct("series")],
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
