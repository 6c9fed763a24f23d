"""The sets of places that one mistake could cover: groups, code prefixes and runs of rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.frames import Floats, Integers

SMALLEST = 4
LONGEST_PREFIX = 6
# The chance that a table has a block of a given kind, and the share of that which each family of sets gets.
PRIOR, GROUPS, PREFIXES, RUNS = 0.03, 0.4, 0.1, 0.15


class Block(NamedTuple):
    members: Integers
    label: str
    log_prior: float


class Partition(NamedTuple):
    codes: Integers
    """For each place, the position of its label."""
    labels: list[str]
    eligible: Integers
    log_prior: float

    def block(self, code: int) -> Block:
        return Block(np.flatnonzero(self.codes == code), self.labels[code], self.log_prior)


@dataclass(frozen=True)
class Candidates:
    ids: pd.Index
    partitions: list[Partition]
    orders: list[Integers]
    """The places by code, and by name and as in the file where those differ."""
    filed: Integers
    """The places as in the file, or else by code."""

    @classmethod
    def of(cls, dataset: Dataset, groups: pd.Series | None, order: pd.Series | None) -> Self:
        ids = dataset.ids
        codes = pd.Series(ids.astype(str))
        named = (dataset.places["region"] if groups is None else groups.reindex(ids)).astype("str").fillna("")
        widths = range(1, min(codes.str.len().max(), LONGEST_PREFIX + 1))
        partitions: list[Partition] = []
        for labels, share in [(named, GROUPS), *((codes.str[:width] + "*", PREFIXES) for width in widths)]:
            of_place, names = pd.factorize(labels)
            sizes = np.bincount(of_place)
            eligible = np.flatnonzero((sizes >= SMALLEST) & (sizes <= len(ids) / 2) & (names != ""))
            if len(eligible) and not any(np.array_equal(of_place, it.codes) for it in partitions):
                partitions.append(
                    Partition(of_place, list(names), eligible, np.log(PRIOR * share / len(eligible)))
                )
        by_code = np.arange(len(ids))
        filed = by_code if order is None else np.argsort(order.reindex(ids).to_numpy(float), kind="stable")
        by_name = dataset.places["name"].fillna("").astype(str).str.normalize("NFKD").str.casefold()
        orders = {it.tobytes(): it for it in (by_code, by_name.argsort(kind="stable").to_numpy(), filed)}
        return cls(ids, partitions, list(orders.values()), filed)

    def run(self, members: Integers) -> Block:
        """Any row may be the first, and short runs are likelier than long ones."""
        choices = len(self.ids) * len(members) * np.log(len(self.ids))
        label = f"{self.ids[members[0]]} to {self.ids[members[-1]]}"
        return Block(members, label, np.log(PRIOR * RUNS / choices))


def best_run(gains: Floats, ends: Floats | float = 0) -> tuple[Integers, Integers]:
    """For each column, the start and stop of the shortest run of rows with the largest sum.

    `ends` adds to the sum, for each possible stop.

    >>> [int(it) for it in best_run(np.array([1.0, -2, 0, 3, -1, 2, 0]))]
    [3, 6]
    """
    sums = np.cumsum(np.insert(np.nan_to_num(gains) - 1e-6, 0, 0, axis=0), axis=0)
    stop = (sums - np.minimum.accumulate(sums) + ends).argmax(axis=0)
    return np.where(np.indices(sums.shape)[0] <= stop, sums, np.inf).argmin(axis=0), stop
