"""The faults that reach a statistical office, planted in a real table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.errors import NotApplicableError
from vicinal.frames import Flags, Floats, Integers

# Shares of the places.
CELLS, ROWS = 0.02, 0.04
SMALLEST_BLOCK, LARGEST_BLOCK = 0.015, 0.15


class Planter:
    """Each method spoils `values`, (places, variables), in one way."""

    def __init__(self, dataset: Dataset, rng: np.random.Generator) -> None:
        self.dataset, self.rng = dataset, rng
        self.values = dataset.values.to_numpy(float, copy=True)
        self.usable = np.isfinite(self.values) & (self.values != 0)
        self.usable[:, dataset.variables["size_only"].to_numpy(bool)] = False

    def cells(self, spoil: Callable[[Floats], Floats]) -> None:
        spoilt = spoil(np.where(self.usable, self.values, 1))
        cells = self._one_in_some_rows(self.usable & (spoilt != self.values))
        self.values[cells] = spoilt[cells]

    def transposed_digits(self) -> None:
        def transposed(values: Floats) -> Floats:
            place = 10 ** (np.floor(np.log10(np.abs(values))) - self.rng.integers(2, size=values.shape))
            first, second = (np.floor(np.abs(values) / it + 1e-9) % 10 for it in (place, place / 10))
            moved = np.round(values + np.sign(values) * (second - first) * 0.9 * place, 12)
            # A whole number has no digit after its last.
            return np.where((first == second) | ((values % 1 == 0) & (place < 10)), values, moved)

        self.cells(transposed)

    def exchanged_rows(self) -> None:
        rows = self._some(np.flatnonzero(self.usable.any(axis=1)), ROWS)
        pairs = rows[: len(rows) // 2 * 2].reshape(-1, 2)
        self.values[pairs] = self.values[pairs[:, ::-1]]

    def exchanged_columns(self) -> None:
        differ = self.usable[:, 1:] & self.usable[:, :-1] & (self.values[:, 1:] != self.values[:, :-1])
        rows, left = self._one_in_some_rows(differ)
        self.values[rows, left], self.values[rows, left + 1] = (
            self.values[rows, left + 1],
            self.values[rows, left],
        )

    def wrong_unit(self) -> None:
        rows = self._province()
        self.values[rows, self._some(np.flatnonzero(self.usable[rows].mean(axis=0) > 0.5), 0)[0]] /= 1000

    def shifted_rows(self) -> None:
        rows, order = self._province(), self.dataset.order
        if order is not None:
            rows = rows[order.to_numpy(float)[rows].argsort(kind="stable")]
        self.values[rows] = self.values[np.roll(rows, self.rng.choice([-1, 1]))]

    def copied_row(self) -> None:
        if not self.dataset.earlier:
            raise NotApplicableError("there is no earlier period")
        before = self.dataset.earlier[-1].values.to_numpy(float)
        rows = self._some(np.flatnonzero((self.usable & np.isfinite(before)).any(axis=1)), CELLS)
        self.values[rows] = before[rows]

    def _some(self, among: Integers, share: float) -> Integers:
        if not len(among):
            raise NotApplicableError("the table has no cell that could have this fault")
        count = min(max(round(share * len(self.values)), 2), len(among))
        return self.rng.choice(among, count, replace=False)

    def _one_in_some_rows(self, allowed: Flags) -> tuple[Integers, Integers]:
        rows = self._some(np.flatnonzero(allowed.any(axis=1)), CELLS)
        return rows, (self.rng.random(allowed[rows].shape) + allowed[rows]).argmax(axis=1)

    def _province(self) -> Integers:
        """A region or, if none has the size, the places whose codes begin alike."""
        ids = pd.Series(self.dataset.ids.astype(str))
        for labels in (self.dataset.places["region"], *(ids.str[:n] for n in range(1, ids.str.len().max()))):
            shares = labels.value_counts(normalize=True).sort_index()
            if len(fitting := shares.index[shares.between(SMALLEST_BLOCK, LARGEST_BLOCK)]) > 1:
                return np.flatnonzero(labels.to_numpy() == self.rng.choice(fitting))
        raise NotApplicableError("the map has no provinces")


FAULTS: dict[str, Callable[[Planter], None]] = {
    "exchanged_rows": Planter.exchanged_rows,
    "times_ten": lambda it: it.cells(lambda values: 10 * values),
    "tenth": lambda it: it.cells(lambda values: values / 10),
    "doubled": lambda it: it.cells(lambda values: 2 * values),
    "transposed_digits": Planter.transposed_digits,
    "zero": lambda it: it.cells(np.zeros_like),
    "exchanged_columns": Planter.exchanged_columns,
    "wrong_unit": Planter.wrong_unit,
    "shifted_rows": Planter.shifted_rows,
    "copied_row": Planter.copied_row,
}


def with_fault(dataset: Dataset, fault: str, rng: np.random.Generator) -> tuple[Dataset, Flags]:
    """The dataset with one kind of fault in its current period, and the cells that are now wrong.

    Populations and bases stay in place.
    """
    FAULTS[fault](planter := Planter(dataset, rng))
    values = pd.DataFrame(planter.values, dataset.ids, dataset.values.columns)
    wrong = ~np.isclose(planter.values, dataset.values, rtol=1e-12, atol=0, equal_nan=True)
    counted = dataset.counts.columns
    counts = (values[counted] * dataset.bases / dataset.variables["scale"][counted]).round(6)
    return replace(dataset, values=values, counts=counts), wrong
