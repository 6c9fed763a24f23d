"""Crosswalks over several years: which of their changes each period has still to go through."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from vicinal.data.periods import Period
from vicinal.errors import InputError, some
from vicinal.frames import Flags
from vicinal.ingest.join.crosswalk import read_crosswalk
from vicinal.ingest.sheets.codes import among, as_texts, match_codes
from vicinal.study.periods import period_of
from vicinal.study.sources import Crosswalk


@dataclass(frozen=True)
class Step:
    """Changes of which none leads to the code that another retires."""

    pairs: pd.DataFrame
    since: Period | None
    label: str
    detected: dict[str, Any]

    @property
    def changed(self) -> pa.Array:
        """The codes on either side of its changes."""
        moves = self.pairs[self.pairs["old"] != self.pairs["new"]]
        return as_texts(pd.concat([moves["old"], moves["new"]]))


def read_steps(files: Sequence[tuple[Path, str]], specs: Sequence[Crosswalk], ids: pa.Array) -> list[Step]:
    """Oldest first, as the files are. A file whose changes chain gives several steps."""
    steps: list[Step] = []
    for (path, label), spec in reversed(list(zip(files, specs, strict=True))):
        later = pa.concat_arrays([ids, *(as_texts(step.pairs["old"]) for step in steps)]).unique()
        transfers = read_crosswalk(Path(path), spec, later, label)
        since = period_of(spec.since) if spec.since else None
        layers = _layers(transfers.pairs, later, label)
        steps = [*(Step(pairs, since, label, transfers.detected) for pairs in layers), *steps]
    return steps


def _layers(pairs: pd.DataFrame, ids: pa.Array, label: str) -> list[pd.DataFrame]:
    """A new code that is on the map has arrived, even if the same code once meant another place."""
    retired = pairs["old"][~pairs["old"].isin(pairs["old"][pairs["old"] == pairs["new"]])]
    new = as_texts(pairs["new"])
    onward = pairs.assign(new=_respelt(pairs["new"], retired))[
        among(new, as_texts(retired)) & ~among(new, ids)
    ]
    if onward.empty:
        return [pairs]
    leads, depth = onward.groupby("old")["new"].agg(list).to_dict(), dict[Any, int]()
    try:
        for code in TopologicalSorter(leads).static_order():
            depth[code] = max((depth[it] + 1 for it in leads.get(code, ())), default=0)
    except CycleError as error:
        raise InputError(
            f"{label}: the codes {some(error.args[1][1:])} lead to each other, and never to the map. "
            "Give each year's changes a crosswalk of its own."
        ) from None
    return [rows for _, rows in pairs.groupby(-pairs["old"].map(depth).fillna(0))]


def _respelt(codes: pd.Series, others: pd.Series) -> pd.Series:
    """As `others` write them, where the two files differ by zeros or case."""
    index, distinct = pd.factorize(codes)
    targets = as_texts(others).unique()
    found = match_codes(as_texts(distinct), targets)
    spelt = np.where(found < 0, distinct, np.array([*targets.to_pylist(), ""], object)[found])
    return pd.Series(spelt[index], codes.index, dtype="str")


def pairs_by_period(
    steps: Sequence[Step], periods: Sequence[Period | None], codes: Sequence[pa.Array]
) -> list[pd.DataFrame | None]:
    """For each period, oldest first, the way from its `codes` to the map's; None if they are the map's."""
    composed: list[pd.DataFrame | None] = [None] * len(periods)
    held = list(codes)
    for step in steps:
        pairs = step.pairs
        old, new = as_texts(pairs["old"]), as_texts(pairs["new"])
        has_old, has_new = (np.array([among(side, it) for it in held]) for side in (old, new))
        pending, fresh = _pending(step, periods, has_old, has_new), ~among(new, old)
        # A list of changes names what a unit absorbed, and not the unit itself, which was there all along.
        absorbs = fresh & (2 * (pending & has_new).sum(axis=0) > pending.sum(axis=0))
        for at, due in enumerate(pending):
            if not (due & (pairs["old"] != pairs["new"])).any():
                continue
            both = pairs["new"].isin(pairs["new"][has_old[at] & has_new[at]])
            itself = pairs["new"][due & absorbs & ~both].drop_duplicates()
            own = pd.concat([pairs[due], pd.DataFrame({"old": itself, "new": itself, "share": 1.0})])
            composed[at] = _followed_by(composed[at], own, codes[at])
            stay = held[at].filter(~among(held[at], old.filter(due)))
            held[at] = pa.concat_arrays([stay, new.filter(due & has_old[at])])
    return composed


def _pending(step: Step, periods: Sequence[Period | None], has_old: Flags, has_new: Flags) -> Flags:
    """(periods, pairs). A change lies ahead until the codes that it retires end, or its new ones begin."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = step.pairs
    if step.since and periods[0]:
        return np.array([[bool(it and it.start < step.since.start)] * len(pairs) for it in periods])
    ends = pd.factorize(pd.concat([pairs["old"], pairs["new"]]))[0].reshape(2, -1)
    links = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(ends.max() + 1,) * 2)
    change = connected_components(links, directed=False)[1][ends[0]]

    def in_change(flags: Flags) -> Flags:
        return np.array([np.bincount(change, row)[change] > 0 for row in np.atleast_2d(flags)])

    retired, fresh = ~np.isin(ends[0], ends[1]), ~np.isin(ends[1], ends[0])
    not_ended = np.logical_or.accumulate(in_change(has_old & retired)[::-1])[::-1]
    not_begun = ~np.logical_or.accumulate(in_change(has_new & fresh))
    retires, moves = in_change(retired)[0], in_change(ends[0] != ends[1])[0]
    pending = np.where(retires, not_ended, not_begun) | ~moves
    # Land that passes between lasting codes leaves no trace in them: it goes with the step's other changes.
    silent = moves & ~retires & ~(in_change(fresh)[0] & not_begun[0])
    if silent.any() and periods[0]:
        dates = np.unique(pending[:, moves & ~silent], axis=1)
        if dates.shape[1] != 1:
            raise InputError(
                f"{step.label}: no code ends or begins with the changes of "
                f"{some(pairs['old'][silent].unique())}, so the table does not show when they happened. Set "
                "the crosswalk's `since` to the first period that is in the new codes."
            )
        pending[:, silent] = dates
    return np.asarray(pending)


def _followed_by(first: pd.DataFrame | None, second: pd.DataFrame, codes: pa.Array) -> pd.DataFrame:
    if first is None:
        return second
    first = first.assign(new=_respelt(first["new"], second["old"]))
    onward = first.merge(second, "left", left_on="new", right_on="old", suffixes=("", "_then"))
    onward = onward.assign(
        new=onward["new_then"].fillna(onward["new"]), share=onward["share"] * onward["share_then"].fillna(1)
    )
    old = as_texts(second["old"])
    # A code that the first step only creates is no part of its own.
    own = ~among(old, as_texts(first["old"])) & (~among(old, as_texts(first["new"])) | among(old, codes))
    return pd.concat([onward, second[own]]).groupby(["old", "new"], as_index=False)[["share"]].sum()
