"""What the chapters give the profiles, gathered once for the page and for print."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeVar

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.report.chapter import CellNote, CellNotes, Context, Foremost, PlaceNotes, ProfileItem, ordered
from vicinal.report.content.absences import absences
from vicinal.report.content.cells import sentences
from vicinal.report.content.flags import flag_notes

T = TypeVar("T")


@dataclass(frozen=True)
class Profiles:
    context: Context

    def all(self, kind: type[T]) -> list[T]:
        return [item for item in self._items if isinstance(item, kind)]

    @cached_property
    def remarks(self) -> np.ndarray:
        """By unit, the sentences that open its profile."""
        notes = [it.texts for it in self.all(PlaceNotes)] or [np.full(len(self.context.results.ids), "")]
        return np.array(list(map(cache(sentences), *notes)), dtype=object)

    @cached_property
    def foremost(self) -> Integers:
        """By unit, the indicator to list first, or -1."""
        first = np.full(len(self.context.results.ids), -1)
        for item in self.all(Foremost):
            first = np.where(first < 0, item.indicators, first)
        return first

    @cached_property
    def cell_notes(self) -> list[CellNotes]:
        """Why a value is absent, its flags, its zone and so on."""
        notes = [
            CellNotes([it.text], it.where.astype("u1")) if isinstance(it, CellNote) else it
            for it in self._items
            if isinstance(it, CellNote | CellNotes)
        ]
        return [it for it in notes if it.codes.any() or it.in_regions]

    def notes(self, indicator: int, unit: int) -> list[str]:
        """Those of one value, each once."""
        codes = ((it, it.codes[indicator, unit]) for it in self.cell_notes)
        return list(dict.fromkeys(it.texts[code - 1] for it, code in codes if code))

    def rank(self, indicator: int, unit: int, among: Integers | slice = slice(None)) -> tuple[int, int]:
        """From the highest, or 0 without a value, and how many have one. As in assets/profile.js.

        Values that are shown as equal share a rank.
        """
        own, values = self._shown[indicator, unit], self._shown[indicator, among]
        return 0 if np.isnan(own) else 1 + int((values > own).sum()), int((~np.isnan(values)).sum())

    @cached_property
    def _shown(self) -> Floats:
        return self.context.layers["values"].shown

    @cached_property
    def _items(self) -> list[ProfileItem]:
        results, say = self.context.results, self.context.say
        own: list[ProfileItem | tuple[int, ProfileItem]] = [(100, absences(results, say))]
        own += flag_notes(results, say)
        return ordered(own, *(chapter.profile() for chapter in self.context.chapters))
