"""The section on the data: indicators, the join, the shapes and the neighbours."""

from collections import Counter

import pandas as pd

from vicinal.data.codes import Reason
from vicinal.report.areas import Area
from vicinal.report.chapter import Context, composed
from vicinal.report.content.cells import (
    columns,
    indicator_cell,
    listing_table,
    most_rows,
    number_cell,
    population_column,
    sentences,
)
from vicinal.report.content.flags import flag_table
from vicinal.report.document import Block, Cell, Heading, Paragraph, Section, Table
from vicinal.report.results import Results, Row, rows_of
from vicinal.report.wording import NO_VALUE, Wording, user_text

JOIN_STATUSES = ("matched", "repaired", "no_row", "no_polygon")
NAMED_ISLANDS = 30


def audit(context: Context, area: Area) -> Section:
    results, say, most = context.results, context.say, most_rows(area)
    blocks: list[Block] = [
        Heading(say("audit.indicators")),
        _indicators(results, say),
        *_left_out(results, say),
        *_set_aside(results, say, most),
        *flag_table(results, say, most),
    ]
    blocks += [Heading(say("audit.join")), *_join(results, say, most)]
    blocks += [Heading(say("audit.neighbours")), _neighbours(results, say), *_shapes(results, say, most)]
    blocks += composed(*(chapter.audit(area) for chapter in context.chapters))
    return Section("data-audit", say("section.audit"), blocks)


def _indicators(results: Results, say: Wording) -> Table:
    rows = []
    for about in rows_of(results.tables["variables"].sort_values("position")):
        kind, _, power = about.transform.partition(" ")
        use = Cell(say("cell.used"))
        if about.reason:
            words = say("cell.used" if about.reason == Reason.REFERENCE_PART else "cell.left_out")
            use = Cell(
                words,
                sentences(
                    say.reason(about.reason),
                    f"({user_text(about.detail)})" if about.reason == Reason.REDUNDANT else "",
                ),
            )
        rows.append(
            [
                indicator_cell(results.indicators[about.variable]),
                number_cell(say, about.n),
                number_cell(say, len(results.ids) - about.n),
                Cell(say(f"model.{about.model or 'none'}")),
                Cell(say(f"transform.{kind}", power=float(power or "nan")) if kind else NO_VALUE),
                use,
            ]
        )
    return Table(columns(say, "indicator", "#present", "#absent", "tested_as", "transform", "joint"), rows)


def _left_out(results: Results, say: Wording) -> list[Block]:
    return [
        Paragraph(
            say(
                "audit.columns",
                columns=say.listing(map(user_text, table["column"])),
                reason=say.reason(str(reason)),
            ),
            note=True,
        )
        for reason, table in results.tables["left_out"].groupby("reason")
    ]


def _set_aside(results: Results, say: Wording, most: int) -> list[Block]:
    table = results.tables["set_aside"].sort_values("reason", kind="stable")
    population = Cell(population_column(results, say).title)
    rows = [
        [
            Cell(results.name_of(row.id)),
            indicator_cell(it) if (it := results.indicators.get(row.variable)) else population,
            Cell(say.reason(row.reason), count_of_base(say, row) if row.reason == Reason.ABOVE_BASE else ""),
        ]
        for row in rows_of(table.head(most))
    ]
    heads = columns(say, "place", "indicator", "finding")
    return [listing_table(say, say("table.set_aside"), heads, rows, len(table), "set_aside")] if rows else []


def count_of_base(say: Wording, row: Row) -> str:
    """The two figures of a row of set_aside.csv."""
    return say("audit.count_of_base", count=row.count, base=row.base)


def _join(results: Results, say: Wording, most: int) -> list[Block]:
    join = results.tables["join"]
    if join.empty:
        return [Paragraph(say("audit.no_tables"))]
    counts = pd.crosstab(join["table"], join["status"]).reindex(columns=JOIN_STATUSES, fill_value=0)
    rows = [
        [Cell(user_text(name)), *(number_cell(say, count) for count in row)]
        for name, row in counts.iterrows()
    ]
    blocks: list[Block] = [
        Table(columns(say, "table", *(f"#{status}" for status in JOIN_STATUSES)), rows),
        *_marks(results, say),
    ]
    noted = join[(join["status"] != "matched") | (join["detail"] != "")]
    noted = noted.sort_values("status", key=lambda status: status.isin(JOIN_STATUSES[:2]), kind="stable")
    rows = [
        [
            Cell(user_text(row.name or row.id)),
            Cell(user_text(row.id)),
            Cell(user_text(row.code)),
            Cell(user_text(row.table)),
            Cell(say(f"column.{row.status}"), say.reason(row.detail) if row.detail else ""),
        ]
        for row in rows_of(noted.head(most))
    ]
    if rows:
        heads = columns(say, "place", "code", "code_in_table", "table", "finding")
        blocks.append(listing_table(say, say("table.join"), heads, rows, len(noted), "join"))
    return blocks


def _marks(results: Results, say: Wording) -> list[Block]:
    """The marks that each file has in place of numbers."""
    blocks: list[Block] = []
    for source in results.provenance["inputs"]:
        marks: Counter[str] = Counter()
        for found in source["detected"].get("marks", {}).values():
            marks.update(found)
        items = [
            f"{say.quoted(user_text(mark)) if mark else say('audit.blank')} ({say.number(count)})"
            for mark, count in marks.most_common()
        ]
        if items:
            blocks.append(
                Paragraph(
                    say("audit.marks", file=user_text(source["label"]), marks=say.listing(items)), note=True
                )
            )
    return blocks


def _neighbours(results: Results, say: Wording) -> Paragraph:
    table = results.tables["neighbourhoods"]
    counts, parts = table["neighbours"], table["component"].value_counts()
    islands = results.names[results.units_of(table.loc[counts == 0, "id"])]
    most = results.name_of(table["id"].iloc[counts.argmax()])
    return Paragraph(
        sentences(
            say(
                "audit.links",
                links=counts.sum(),
                mean=round(counts.mean(), 1),
                least=counts.min(),
                most=counts.max(),
                place=most,
            ),
            say("audit.parts", count=len(parts), largest=parts.max()),
            say(
                "coverage.islands",
                count=len(islands),
                places=say.listing(islands, NAMED_ISLANDS, "neighbourhoods"),
            )
            if len(islands)
            else say("audit.no_islands"),
        )
    )


def _shapes(results: Results, say: Wording, most: int) -> list[Block]:
    table = results.tables["shapes"]
    rows = [
        [Cell(user_text(row.name or row.id)), Cell(user_text(row.id)), Cell(say.reason(row.issue))]
        for row in rows_of(table.head(most))
    ]
    heads = columns(say, "place", "code", "finding")
    return [listing_table(say, say("table.shapes"), heads, rows, len(table), "shapes")] if rows else []
