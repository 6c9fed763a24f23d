"""Flag the places whose figures stop being comparable because their territory changed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.data.flags import Flag, united
from vicinal.frames import Flags
from vicinal.ingest.join.audit import like_the_map
from vicinal.ingest.join.joined import Joined

# A rise is set against the usual growth, in robust standard deviations, and against what ended codes held.
SUDDEN, LEAST_SHARE, MOST_SHARE = 6, 0.75, 1.25


def ended_codes(before: Joined, after: Joined) -> pd.Index:
    """The codes, like the map's, that one period has without a polygon and the next one lacks."""
    if before.audit["status"].ne("no_polygon").all():
        return pd.Index([], dtype="str")
    codes = like_the_map(before.audit)["code"]
    return pd.Index(codes[~codes.isin(after.audit["code"])], name="id")


def no_longer_split(before: Joined, after: Joined) -> Flags:
    """The units whose earlier figure was a share by weight, and now is their own."""
    was, still = (it.audit["id"][it.audit["detail"] == Reason.SPLIT] for it in (before, after))
    return np.asarray(after.columns.index.isin(was[~was.isin(still)]))


def absorbing(before: Joined, after: Joined, ended: pd.DataFrame) -> Flags:
    """The units whose largest count suddenly gains about what codes that `ended` held of it."""
    none = np.zeros(len(after.columns), bool)
    measures = before.about.index[(before.about["role"] == "") & ~before.about["rate"]]
    counts = before.columns[[it for it in measures if it in ended and it in after.columns]]
    totals = counts.sum()[(counts.fillna(0) % 1 == 0).all()]
    if totals.empty:
        return none
    old, new, lost = (it[totals.idxmax()] for it in (before.columns, after.columns, ended))
    growth = np.log(new.where(new > 0) / old.where(old > 0))
    if growth.isna().all():
        return none
    excess = growth - np.median(growth.dropna())
    sudden = excess > SUDDEN * 1.4826 * excess.abs().median()
    gain, lost = old * np.expm1(excess), lost[lost > 0]
    return np.asarray(sudden & gain.between(LEAST_SHARE * lost.min(), MOST_SHARE * lost.sum()))


def with_breaks(table: Joined, broken: Flags) -> Joined:
    if not broken.any():
        return table
    marks = np.where(broken, Flag.BREAK.value, "").astype(object)
    flags = {
        name: united([marks, table.flags[name].to_numpy(object)]) if name in table.flags else marks
        for name in table.columns
    }
    return replace(table, flags=pd.DataFrame(flags, table.columns.index, dtype="str"))
