"""A dataset's periods side by side, for the analyses that follow places through time."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from vicinal.data.codes import Flag
from vicinal.data.dataset import Dataset
from vicinal.data.periods import read_period, times_of
from vicinal.errors import InputError, some
from vicinal.frames import Flags, Floats, sorted_ids


@dataclass(frozen=True, eq=False)
class Panel:
    """Arrays are (periods, places, variables), oldest period first, with NaN where nothing is known."""

    datasets: tuple[Dataset, ...]
    labels: pd.Index
    """The periods as the user gave them."""

    @classmethod
    def of(cls, data: pd.DataFrame | pd.Series | Dataset, population: pd.Series | None = None) -> Self:
        """From a Dataset, or a frame indexed by (period, id). `population` is indexed by id, or like it.

        >>> index = pd.MultiIndex.from_tuples([(2021, "a"), (2019, "a"), (2021, "b")])
        >>> panel = Panel.of(pd.Series([3.0, 1.0, 4.0], index))
        >>> panel.periods, panel.values[..., 0].tolist()
        (['2019', '2021'], [[1.0, nan], [3.0, 4.0]])
        """
        if isinstance(data, Dataset):
            parts = {it.period: it for it in (*data.earlier, replace(data, earlier=()))}
            return cls._with_sizes(parts, population)
        if not isinstance(data, pd.DataFrame | pd.Series) or data.index.nlevels != 2:
            raise InputError("A panel is a DataFrame indexed by (period, id). Use `set_index` with both.")
        if data.index.has_duplicates:
            twice = some(data.index[data.index.duplicated()].unique())
            raise InputError(f"The panel repeats {twice}. Give each place one row per period.")
        labels, ids = data.index.unique(0), sorted_ids(data.index.unique(1), "the panel")
        periods = {label: read_period(str(label)) for label in labels}
        if unread := [label for label, period in periods.items() if period is None]:
            raise InputError(f"{some(unread)} is no year, quarter, month or date. Index by (period, id).")
        dated = sorted((period, label) for label, period in periods.items() if period)
        if len({period.frequency for period, _ in dated}) > 1 or len(set(periods.values())) < len(labels):
            raise InputError(f"The periods {some(labels)} are of several kinds or spellings. Keep to one.")
        frames = {
            label: replace(Dataset.of(data.xs(label).reindex(ids)), period=str(period))
            for period, label in dated
        }
        return cls._with_sizes(frames, population)

    @classmethod
    def _with_sizes(cls, parts: dict, population: pd.Series | None) -> Self:
        def sizes(label: Hashable, ids: pd.Index) -> pd.Series | None:
            if not isinstance(population, pd.Series) or population.index.nlevels == 1:
                return population
            own = population[population.index.get_level_values(0).astype(str) == str(label)]
            if own.empty:
                raise InputError(f"`population` lacks the period {label}. Index it like the panel, or by id.")
            return own.droplevel(0).reindex(ids)

        datasets = tuple(Dataset.of(part, sizes(label, part.ids)) for label, part in parts.items())
        return cls(datasets, pd.Index(list(parts), name="period"))

    @property
    def current(self) -> Dataset:
        return self.datasets[-1]

    @property
    def periods(self) -> list[str]:
        return [dataset.period for dataset in self.datasets]

    @cached_property
    def times(self) -> Floats:
        """(periods,), in years. Steps may be uneven."""
        return np.array(times_of(self.periods))

    @cached_property
    def values(self) -> Floats:
        return self._stacked("values")

    @cached_property
    def bases(self) -> Floats:
        return self._stacked("bases")

    @cached_property
    def errors(self) -> Floats:
        return self._stacked("errors")

    @cached_property
    def population(self) -> Floats:
        """(periods, places)"""
        unknown = np.full(len(self.current.ids), np.nan)
        return np.array([unknown if it.population is None else it.population for it in self.datasets], float)

    @cached_property
    def breaks(self) -> Flags:
        """Where a value cannot be compared with those before it."""
        return np.array([it.flagged(Flag.BREAK).to_numpy(bool) for it in self.datasets])

    def _stacked(self, part: str) -> Floats:
        names = self.current.values.columns
        # A variable's places lie side by side, since variables are worked on one at a time.
        frames = [getattr(it, part).reindex(columns=names).to_numpy(float).T for it in self.datasets]
        return np.array(frames).transpose(0, 2, 1)
