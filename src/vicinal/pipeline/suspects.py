"""A delivery's suspects in the light of the last release, for a run and for `vicinal validate`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from vicinal.analyses.suspects.findings import CELL, PLACE_AND_PERIOD, among
from vicinal.analyses.suspects.run import run
from vicinal.analyses.suspects.tables import SUSPECTS
from vicinal.data.codes import Decision, Fault
from vicinal.data.dataset import Dataset
from vicinal.data.input_tables import BROKEN_RULES, DECISIONS, NEIGHBOURS
from vicinal.release.changes import infers_zeros
from vicinal.release.csv_tables import read_csv
from vicinal.release.definitions import redefined
from vicinal.release.figures import Figures
from vicinal.release.folders import Release
from vicinal.weights.nearest import nearest

# A new place was cut out of some of this many nearest ones.
PARENTS = 6
# Suggested values are rounded to twelve digits.
SAME_FIGURE = 1e-9


def suspects_of(
    dataset: Dataset,
    points: pd.DataFrame,
    broken: pd.DataFrame,
    study: Mapping[str, Any],
    previous: Release | None,
) -> pd.DataFrame:
    """The rows of suspects.csv. `study` is as in a plan, and `previous` the release to compare with."""
    if previous is None:
        return run(dataset, points, broken)[SUSPECTS.name]
    now, stored = Figures.of_dataset(dataset), Figures.stored(previous)
    last = _comparable(previous, stored, now, points, study, _edited(previous, dataset))
    if last is None:
        return run(dataset, points, broken)[SUSPECTS.name]
    standing = _without_withdrawn(_standing(previous, last, now), stored, now, study)
    return run(dataset, points, broken, last.periods, standing)[SUSPECTS.name]


def _comparable(
    previous: Release,
    last: Figures,
    now: Figures,
    points: pd.DataFrame,
    study: Mapping[str, Any],
    edited: pd.DataFrame,
) -> Figures | None:
    """The last release's figures, without those that something other than the data may have changed."""
    names = last.now.columns.intersection(now.now.columns)
    names = names.difference(redefined(previous.provenance["study"], study, names), sort=False)
    ids = last.now.index.intersection(now.now.index)
    if bool(last.current) != bool(now.current) or names.empty or ids.empty:
        return None
    ids = ids.difference(_redrawn(previous, last.now.index, points))
    periods = {}
    for period, frame in last.periods.items():
        kept = frame.loc[ids, names].reindex_like(now.now)
        # An expected value must not give back one that has been withdrawn.
        if (same := now.periods.get(period)) is not None:
            kept = kept.mask(_absent(same, study))
        for name, own in edited[edited["period"] == period].groupby("variable")["id"]:
            # A source column may lie behind any variable.
            kept.loc[kept.index.isin(own), [name] if name in kept else kept.columns] = np.nan
        periods[period] = kept
    return Figures(now.names, periods)


def _absent(figures: pd.DataFrame, study: Mapping[str, Any]) -> pd.DataFrame:
    return figures.isna() | (figures.eq(0) & infers_zeros(study))


def _edited(previous: Release, dataset: Dataset) -> pd.DataFrame:
    """id, period, variable of the reviewers' corrections that either side has and the other lacks."""
    both = pd.concat([read_csv(previous.path_of(DECISIONS.name), DECISIONS), dataset.decisions])
    return both[both["decision"] != Decision.CONFIRM].drop_duplicates([*CELL, "new_value"], keep=False)


def _redrawn(previous: Release, before: pd.Index, points: pd.DataFrame) -> pd.Index:
    """The places that may have absorbed one that is gone, or given up land to a new one."""
    gone, is_old = before.difference(points.index), points.index.isin(before)
    redrawn = gone
    if len(gone):
        links = read_csv(previous.path_of(NEIGHBOURS.name), NEIGHBOURS)
        redrawn = redrawn.union(links.loc[links["id"].isin(gone), "neighbour"].unique())
    if not is_old.all() and is_old.sum() > PARENTS:
        parents, _ = nearest(points.to_numpy(), PARENTS, is_old, np.flatnonzero(~is_old))
        redrawn = redrawn.union(points.index[np.unique(parents)])
    return redrawn


def _standing(previous: Release, last: Figures, now: Figures) -> pd.DataFrame:
    """The last release's suspects whose values have not changed. Rules are checked anew in every run."""
    listed, broken = (read_csv(previous.path_of(it.name), it) for it in (SUSPECTS, BROKEN_RULES))
    by_rule = listed["kind"].eq(Fault.BROKEN_RULE) | (
        listed["probability"].eq(1) & among(listed, broken, PLACE_AND_PERIOD)
    )
    return listed[~by_rule & now.same_as(last, listed)]


def _without_withdrawn(
    standing: pd.DataFrame, last: Figures, now: Figures, study: Mapping[str, Any]
) -> pd.DataFrame:
    """A repair may be another cell's value, as in an exchange, or follow from the place's other figures."""
    if standing.empty:
        return standing
    parts = []
    for period in last.shared_with(now):
        then, same = last.periods[period], now.periods[period].reindex_like(last.now)
        is_gone = _absent(same, study) & then.notna() & then.ne(same)
        parts.append(then.where(is_gone).loc[is_gone.any(axis=1)].stack().dropna())
    if not parts or (gone := pd.concat(parts)).empty:
        return standing
    values = pd.Index(np.unique(gone.to_numpy(float)))
    is_own = standing["id"].isin(gone.index.get_level_values(0)).to_numpy()

    def masked(column: pd.Series) -> pd.Series:
        known = column.fillna(0).to_numpy(float)
        near = values.to_numpy()[values.get_indexer(pd.Index(known), method="nearest")]
        return column.mask(is_own | np.isclose(known, near, SAME_FIGURE, 0))

    expected, suggested = masked(standing["expected"]), masked(standing["suggested_value"])
    impact = standing["impact"].where(expected.notna() | standing["expected"].isna(), 0.0)
    return standing.assign(expected=expected, suggested_value=suggested, impact=impact)
