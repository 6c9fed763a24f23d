"""A finding as lines of the workbook: one to read and decide, and one more for each further value."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from vicinal.data.codes import CELL_FAULTS, Fault
from vicinal.driver.validation.repairs import Repairs, Value
from vicinal.ingest.pool import Entry
from vicinal.ingest.review.ledger import sources_of
from vicinal.ingest.review.lines import EXACT, MISSING, exact_text
from vicinal.ingest.variables import Formed
from vicinal.release.workbook import Cell

Row = dict[str, Cell]

CAUSES = {
    Fault.DECIMAL_SLIP: "It fits once its decimal point is moved.",
    Fault.WRONG_FACTOR: "It seems off by a factor.",
    Fault.WRONG_DIGIT: "It fits with one digit changed, or two transposed.",
    Fault.MISSING_CODE: "It may stand for a missing value.",
    Fault.EXCHANGED_ROWS: "{places} seem to have each other's figures.",
    Fault.EXCHANGED_COLUMNS: "It seems to have changed columns with another figure.",
    Fault.WRONG_UNIT: "{places} seem to give it in another unit.",
    Fault.SHIFTED_ROWS: "{places} each seem to have the figures of the next or the previous row.",
    Fault.COPIED_ROW: "The figures of {places} repeat last time's, while nearly all others moved.",
    Fault.WRONG_BASE: "This base does not fit the figures that are formed over it, or its own past.",
}
NAMED = 2


def finding_lines(findings: Iterable[pd.DataFrame], formed: Formed, repairs: Repairs) -> Iterator[list[Row]]:
    """A value has one line, with the likeliest finding that covers it, so that no two decisions can clash."""
    taken: set[tuple[object, ...]] = set()
    lines = {}
    for number, rows in sorted(
        enumerate(findings), key=lambda it: (-it[1]["probability"].max(), -len(it[1]))
    ):
        if not rows["variable"].iloc[0]:
            rows = rows.assign(variable=_ruled_column(rows.iloc[0], formed))
        if values := [it for it in repairs.of(rows) if it[:2] not in taken]:
            taken.update(it[:2] for it in values)
            lines[number] = _lines(rows, values, formed, repairs)
    return (lines[number] for number in sorted(lines))


def _broken(row: pd.Series, formed: Formed) -> pd.DataFrame:
    return formed.broken[formed.broken["id"].eq(row["id"]) & formed.broken["period"].eq(row["period"])]


def _ruled_column(row: pd.Series, formed: Formed) -> str:
    """For a rule about columns that form no variable."""
    broken = _broken(row, formed)
    return formed.ledger.name_of(
        formed.ledger.columns_in(broken["rule"][broken["variable"] == ""].iloc[0])[0]
    )


def _lines(rows: pd.DataFrame, values: list[Value], formed: Formed, repairs: Repairs) -> list[Row]:
    first, names = rows.iloc[0], formed.dataset.places["name"]
    lines = [_line(value, formed, repairs) for value in values]
    if len(lines) > 1:
        label = first["group"] or f"row {first['id']}"
        lines = [line | {"group": label} for line in lines]
    places = [names[it] or it for it in rows["id"].unique()]
    more = f"{len(places):,} places, among them " * (len(places) > NAMED)
    kind = first["kind"]
    if kind in CELL_FAULTS and len(values) == 2 and _are_exchanged(values, repairs):
        kind = Fault.EXCHANGED_COLUMNS.value
    cause = CAUSES.get(kind, "").format(places=more + " and ".join(places[:NAMED]))
    is_named = (lines[0]["id"], lines[0]["variable"]) == (first["id"], first["variable"])
    expected = first["expected"] if is_named else math.nan
    sentences = [*_compared(lines[0], expected), cause, *_rules(_broken(first, formed), formed, repairs)]
    if len(lines) > 1:
        sentences.append(f"The decision covers {len(lines):,} values, folded under this line.")
    about = {
        "kind": kind,
        "probability": math.floor(1000 * first["probability"]) / 1000,
        "expected": _rounded(expected),
    }
    return [lines[0] | about | {"evidence": " ".join(filter(None, sentences))}, *lines[1:]]


def _are_exchanged(pair: list[Value], repairs: Repairs) -> bool:
    return [it.suggested for it in pair] == [repairs.values(it.figure)[it.position] for it in pair[::-1]]


def _line(value: Value, formed: Formed, repairs: Repairs) -> Row:
    ledger, (figure, at, suggested) = formed.ledger, value
    (place, period), name = ledger.cell(at), ledger.name_of(figure)
    column = figure if isinstance(figure, Entry) else figure.top.column
    numbers = {
        "value": repairs.values(figure)[at],
        "source_value": repairs.values(column)[at] if column else math.nan,
        # Fifteen digits, so that a tenth of 123 is 12.3.
        "suggested_value": math.nan if suggested is None else float(f"{suggested:.15g}"),
    }
    is_gone = suggested is not None and math.isnan(suggested)
    return {
        "id": place,
        "name": formed.dataset.places["name"][place],
        "period": period,
        "variable": name,
        "label": formed.dataset.variables["label"].get(name, name),
        "last_time": repairs.last_time(figure)[at],
        "source_column": ledger.column_name(column) if column else "",
        "exact": exact_text([numbers[it] for it in EXACT]),
        **numbers,
        **({"suggested_value": MISSING} if is_gone else {}),
    }


def _compared(line: Row, expected: float) -> Iterator[str]:
    others = {"about {} is expected": expected, "last time it was {}": line["last_time"]}
    known = [
        text.format(_shown(it)) for text, it in others.items() if isinstance(it, float) and not math.isnan(it)
    ]
    if known and isinstance(line["value"], float):
        yield f"It is {_shown(line['value'])}, where {' and '.join(known)}."


def _rules(broken: pd.DataFrame, formed: Formed, repairs: Repairs) -> Iterator[str]:
    for row in broken.itertuples():
        at, ledger = formed.ledger.position(row.id, row.period), formed.ledger
        is_stated = row.rule in ledger.rules
        columns = ledger.columns_in(row.rule) if is_stated else sources_of(ledger.figures[row.variable])
        parts = [f"{it.name} is {repairs.values(it)[at]:.12g}" for it in columns]
        yield f"The rule {row.rule} is broken: {', '.join(parts)}."


def _rounded(number: float) -> float:
    return float(f"{number:.0f}" if abs(number) >= 1000 else f"{number:.4g}")


def _shown(number: float) -> str:
    return f"{_rounded(number):,.12g}"
