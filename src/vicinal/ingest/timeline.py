"""Line up the periods of a study's tables, and choose the current one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from vicinal.data.periods import Frequency, Period
from vicinal.errors import InputError, some
from vicinal.ingest.join.breaks import ended, with_breaks
from vicinal.ingest.join.joined import Joined
from vicinal.ingest.limits import check_limit
from vicinal.study.periods import Periods, period_of

LISTED = 12
# A table with a column per period has a row for every place, however few have reported yet.
LEAST_FILLED = 0.5


@dataclass(frozen=True)
class Timeline:
    periods: list[str]
    """Oldest first, up to the current one. A study without dates has the one period ""."""
    tables: list[list[Joined | None]]
    """By table and period. A table without dates holds for every period."""
    current: list[Joined]
    """Each table in the current period. The `detected` of a dated one tells of its other periods."""


def line_up(
    joined: Sequence[Joined],
    asked: Periods = None,
    origin: str = "the study",
    used: Mapping[int, Collection[str]] | None = None,
) -> Timeline:
    """The current period is the last that every dated table has in full. `used` columns are by table."""
    dated = {
        at: _compared([*last.earlier, last], (used or {}).get(at, ()))
        for at, last in enumerate(joined)
        if last.period
    }
    if not dated:
        if asked:
            raise InputError(
                f"{origin}: `periods` is set, but no table has dates. Give a table its `period`, write "
                "`{period}` in its `columns`, `sheet` or `source`, or remove `periods`."
            )
        return Timeline([""], [[table] for table in joined], list(joined))
    dated = _of_one_kind(dated, origin)
    whole = [{period for period, it in table.items() if not it.lacks} for table in dated.values()]
    if not (shared := set.intersection(*whole)):
        held = "; ".join(f"{_label(it)} has {some(map(str, it), LISTED)}" for it in dated.values())
        raise InputError(
            f"{origin}: no period is in every dated table and column: {held}. To hold a table for all "
            "periods, pick its period with `where` or by the column's name, in place of `period`."
        )
    every = sorted({period for table in dated.values() for period in table})
    if isinstance(asked, list):
        for wanted in map(period_of, asked):
            if not any(wanted in (it, it.within(wanted.frequency)) for it in every):
                labels = some(map(_label, dated.values()))
                raise InputError(f"{origin}: `periods` lists {wanted}, which is not in {labels}. Remove it.")
    periods = [period for period in every if period <= max(shared)]
    check_limit("places times periods", len(periods) * len(joined[0].columns), origin)
    current = list(joined)
    for at, table in dated.items():
        now = table[periods[-1]]
        if now.shortfall:
            full = [it for it in shared if not any(other[it].shortfall for other in dated.values())]
            remedy = f"\nTo describe an earlier period, set `periods: {{to: {max(full)}}}`." if full else ""
            raise InputError(now.shortfall + remedy)
        about = {
            "periods": [str(period) for period in periods if period in table],
            "later_periods": [str(period) for period in table if period > periods[-1]],
            "absent_periods": [str(it) for it in periods if it not in table or table[it].lacks],
            "thin_periods": [str(it) for it in periods if it in table and table[it].shortfall],
        }
        current[at] = replace(now, detected=now.detected | about, earlier=())
    tables: list[list[Joined | None]] = [
        [dated[at].get(period) if at in dated else table for period in periods]
        for at, table in enumerate(joined)
    ]
    return Timeline(list(map(str, periods)), tables, current)


def _compared(tables: Sequence[Joined], used: Collection[str]) -> dict[Period, Joined]:
    """One table's periods, with what each lacks as against the others, and the breaks between them."""
    tables = [tables[0], *(with_breaks(*pair) for pair in pairwise(tables))]
    notes = [
        f"Codes without a polygon that end with {before.period} ({len(codes):,}): {some(codes)}. "
        "If they are places that merged, a `crosswalk` carries their figures to the map."
        for before, after in pairwise(tables)
        if len(codes := ended(before, after).index)
    ]
    counts = [table.columns.count() for table in tables]
    known, fullest = (
        {name for it in counts for name in it.index[it > 0]},
        max(tables, key=lambda it: it.filled),
    )
    compared = {}
    shares = list(map(_share_not_zero, tables))
    for table, count, share in zip(tables, counts, shares, strict=True):
        needed = dict.fromkeys([*table.about.index[table.about["declared"]], *used])
        empty = [it for it in needed if it in known and not count.get(it)]
        shortfall = table.shortfall
        if not shortfall and table.filled < min(LEAST_FILLED, table.needed) * fullest.filled:
            shortfall = (
                f"{table.detected['table']}, period {table.period}: only {table.filled:,} places have "
                f"figures, against {fullest.filled:,} in {fullest.period}. "
                "If that will do, lower `min_coverage`."
            )
        if share == 0 and np.nanmax(shares) > LEAST_FILLED:
            shortfall = f"{table.detected['table']}, period {table.period}: every figure is zero."
        detected = table.detected | {"notes": table.detected["notes"] + notes}
        compared[period_of(table.period)] = replace(
            table, lacks=(*table.lacks, *empty), shortfall=shortfall, detected=detected
        )
    return compared


def _share_not_zero(table: Joined) -> float:
    values = table.columns.filter(table.about.index[table.about["role"] == ""]).to_numpy(float)
    given = values[~np.isnan(values)]
    return np.count_nonzero(given) / len(given) if len(given) else np.nan


def _label(table: dict[Period, Joined]) -> str:
    return str(table[max(table)].detected["table"])


def _of_one_kind(dated: dict[int, dict[Period, Joined]], origin: str) -> dict[int, dict[Period, Joined]]:
    """A table with one date in each of the others' years, quarters or months describes those."""
    coarse = [max(table) for table in dated.values() if max(table).frequency != Frequency.DAY]
    for at, table in dated.items():
        if coarse and max(table).frequency == Frequency.DAY:
            renamed = {period.within(coarse[0].frequency): it for period, it in table.items()}
            dated[at] = renamed if len(renamed) == len(table) else table
    kinds = {max(table).kind: table for table in dated.values()}
    if len(kinds) > 1:
        mixed = "; ".join(f"{max(it)} in {_label(it)} is a {kind}" for kind, it in kinds.items())
        raise InputError(
            f"{origin}: its tables' periods are of several kinds: {mixed}. Keep one kind in the files, or "
            "hold a table for all periods by picking its period with `where`, in place of `period`."
        )
    return dated
