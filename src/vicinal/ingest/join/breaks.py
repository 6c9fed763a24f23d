"""Flag the places whose figures stop being comparable because their territory changed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.codes import Flag, Reason
from vicinal.data.flags import united
from vicinal.frames import MAD_FACTOR, Flags
from vicinal.ingest.join.joined import Joined
from vicinal.ingest.sheets.codes import among, as_texts

# A rise is set against the usual growth, in robust standard deviations, and against what ended codes held.
SUDDEN, LEAST_SHARE, MOST_SHARE = 6, 0.75, 1.25


def with_breaks(before: Joined, after: Joined) -> Joined:
    """`after`, with a flag on each place whose figures in the period before are of another territory."""
    broken = _no_longer_split(before, after) | _absorbing(before, after, ended(before, after))
    if not broken.any():
        return after
    marks = np.where(broken, Flag.BREAK.value, "").astype(object)
    flags = {
        name: united([marks, after.flags[name].to_numpy(object)]) if name in after.flags else marks
        for name in after.columns
    }
    return replace(after, flags=pd.DataFrame(flags, after.columns.index, dtype="str"))


def ended(before: Joined, after: Joined) -> pd.DataFrame:
    """The figures of the codes that one period has without a polygon, and the next one lacks."""
    codes = before.unmapped.index
    return (
        before.unmapped[~among(as_texts(codes), as_texts(after.audit["code"]))]
        if len(codes)
        else before.unmapped
    )


def _no_longer_split(before: Joined, after: Joined) -> Flags:
    """The units whose earlier figure was a share by weight, and now is their own."""
    was, still = (it.audit["id"][it.audit["detail"] == Reason.SPLIT] for it in (before, after))
    return np.asarray(after.columns.index.isin(was[~was.isin(still)]))


def _absorbing(before: Joined, after: Joined, gone: pd.DataFrame) -> Flags:
    """The units whose largest count suddenly gains about what codes that are `gone` held of it."""
    none = np.zeros(len(after.columns), bool)
    if gone.empty:
        return none
    measures = before.about.index[(before.about["role"] == "") & ~before.about["rate"]]
    counts = before.columns[[it for it in measures if it in gone and it in after.columns]]
    totals = counts.sum()[(counts.fillna(0) % 1 == 0).all()]
    if totals.empty:
        return none
    old, new, lost = (it[totals.idxmax()] for it in (before.columns, after.columns, gone))
    growth = np.log(new.where(new > 0) / old.where(old > 0))
    if growth.isna().all():
        return none
    excess = growth - np.median(growth.dropna())
    sudden = excess > SUDDEN * MAD_FACTOR * excess.abs().median()
    gain, lost = old * np.expm1(excess), lost[lost > 0]
    return np.asarray(sudden & gain.between(LEAST_SHARE * lost.min(), MOST_SHARE * lost.sum()))
