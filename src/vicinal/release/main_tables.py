"""tables.xlsx: a release's main tables, labelled in the study's language."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from vicinal.release.workbook import MOST_COLUMNS, Cell, Sheet, write_workbook
from vicinal.report.chapter import Context, Worksheet, ordered
from vicinal.report.content.cells import flag_words, population_column
from vicinal.report.results import Results
from vicinal.report.wording import Wording, user_text

# In the whole workbook, which then takes a few seconds. The smallest sheets get their room first.
MOST_CELLS = 500_000

Columns = list[tuple[str, pd.Series]]


def write_main_tables(context: Context, path: Path) -> None:
    results, say = context.results, context.say
    parts = [("units", _values(results, say, "units"))]
    for it in ordered(*(chapter.sheets() for chapter in context.chapters)):
        if columns := list(_labelled(results, say, it)):
            parts.append((it.table, columns))
    if context.timeline.has_past:
        parts.append(("series", _values(results, say, "series")))
    sizes = np.array([len(columns) * len(columns[0][1]) for _, columns in parts])
    order = np.argsort(sizes, kind="stable")
    has_room = np.cumsum(sizes[order])[np.argsort(order)] <= MOST_CELLS
    sheets = []
    contents: list[Sequence[Cell]] = [[say(f"workbook.{key}") for key in ("sheet", "about", "rows", "file")]]
    for (table, columns), fits in zip(parts, has_room, strict=True):
        title, about = say(f"sheet.{table}.title"), say(f"sheet.{table}.about")
        file = f"tables/{table}.csv"
        if fits and len(columns) <= MOST_COLUMNS:
            cells = (column.astype(object).where(column.notna(), None).tolist() for _, column in columns)
            rows = [[head for head, _ in columns], *zip(*cells, strict=True)]
            sheets.append(Sheet(title, rows, texts=[say("ui.code"), say("workbook.period")], filtered=True))
        else:
            about += " " + (notice := say("workbook.too_large", file=file))
            sheets.append(Sheet(title, [[title], [notice]]))
        contents.append([title, about, len(columns[0][1]), file])
    contents += [[None] * 4, *([head, text, None, None] for head, text in _facts(results, say) if text)]
    write_workbook(path, [Sheet(say("ui.contents"), contents), *sheets])


def _facts(results: Results, say: Wording) -> Iterator[tuple[str, str]]:
    """Nothing of the release itself, such as its date, so that the same inputs give the same bytes."""
    yield say("workbook.study"), say.given(results.study["title"], "document.title")
    yield say("workbook.publisher"), user_text(results.study["organisation"] or "")
    yield say("workbook.period"), say.date(results.data_date)
    yield say("workbook.empty"), say("workbook.empty_text")


def _values(results: Results, say: Wording, name: str) -> Columns:
    """units.csv or series.csv, with each indicator's margins and flags beside it, if it has any."""
    table, flags = results.tables[name], results.tables["flags"]
    keys = pd.MultiIndex.from_frame(
        table.assign(period=table.get("period", results.period))[["id", "period"]]
    )
    margins = results.tables["margins"].set_index(["id", "period"]).drop(columns="population")
    flags = flags.assign(flag=flags["flag"].map({it: flag_words(say, it) for it in set(flags["flag"])}))
    flagged = dict(list(flags.groupby("variable")))
    columns = list(_places(results, say, table["id"]))
    if name == "series":
        columns.append((say("workbook.period"), table["period"]))
    if table["population"].notna().any():
        columns.append((population_column(results, say).title, table["population"]))
    for it in results.indicators.values():
        columns.append((it.with_unit, table[it.name]))
        if it.name in margins:
            head = say(
                "workbook.margin", indicator=it.with_unit, level=say.percent(results.study["confidence"])
            )
            columns.append((head, margins[it.name].reindex(keys)))
        if it.name in flagged:
            words = flagged[it.name].groupby(["id", "period"])["flag"].agg("; ".join).reindex(keys)
            columns += [(say("workbook.flags", indicator=it.label), words)] * bool(words.notna().any())
    return columns


def _places(results: Results, say: Wording, ids: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    units = results.tables["units"].set_index("id")
    yield say("ui.code"), ids
    yield say("column.place"), units["name"].reindex(ids)
    if results.region_count:
        yield say("workbook.region"), units["region"].reindex(ids)


def _labelled(results: Results, say: Wording, sheet: Worksheet) -> Iterator[tuple[str, pd.Series]]:
    """Columns without any content are left out."""
    labels = {"population": population_column(results, say).title}
    labels |= {name: it.label for name, it in results.indicators.items()}
    units = {name: it.measure.unit for name, it in results.indicators.items()}
    for name, column in sheet.rows.items():
        if (column.isna() | (column == "")).all():
            continue
        if name == "id":
            yield from _places(results, say, column)
        elif name == "variable":
            yield say("column.indicator"), column.map(labels).fillna(column)
            if any(units.values()):
                yield say("workbook.unit"), column.map(units)
        elif name == "population":
            yield labels["population"], column
        elif name == "reason":
            yield say("workbook.reason"), column.map(say.reason)
        elif name == "period":
            yield say("workbook.period"), column
        else:
            words = {True: say("workbook.yes"), False: say("workbook.no")}
            is_flag = pd.api.types.infer_dtype(column) == "boolean"
            yield say(f"sheet.{sheet.table}.{name}"), column.map(words) if is_flag else column
