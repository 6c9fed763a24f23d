"""An analysis's part of the report."""

import inspect
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from vicinal.frames import Flags, Floats, Integers
from vicinal.report.areas import Area
from vicinal.report.document import Block, Cell, Paragraph, Section
from vicinal.report.headline import main_indicators
from vicinal.report.maps.classes import Classes
from vicinal.report.maps.layer import Layer
from vicinal.report.maps.small import Landmark
from vicinal.report.results import Indicator, Results, Row
from vicinal.report.timeline import Timeline
from vicinal.report.wording import NAMES_IN_A_SENTENCE, Wording, read_messages

T = TypeVar("T")
C = TypeVar("C", bound="Chapter")
# What a hook yields: items, or pairs of a priority and an item.
Parts = Iterable[T | tuple[int, T]]
USUAL = 50
# A finding with this priority is shown only if its question has no other answer.
FILLER = 0


class Question(StrEnum):
    """The parts of page one that follow the main indicators, in order."""

    CHANGE = "change"
    PLACES = "places"
    OTHER = "other"


@dataclass(frozen=True)
class Field:
    """A field of units.gpkg, with a value per unit."""

    name: str
    values: Any


@dataclass(frozen=True)
class PlaceNotes:
    """Sentences that open the profiles: a text per unit, or ""."""

    texts: np.ndarray


@dataclass(frozen=True)
class CellNote:
    """A few words beside the values that `where`, (indicators, units), marks."""

    text: str
    where: Flags


@dataclass(frozen=True)
class CellNotes:
    """At most one of many `texts` beside each value. `codes`, (indicators, units), count them from 1."""

    texts: Sequence[str]
    codes: np.ndarray
    in_regions: "CellNotes | None" = None
    """What regional pages show instead."""


@dataclass(frozen=True)
class Comparison:
    """A column beside the place's own values, in their units. `values` are (indicators, units)."""

    title: str
    values: Floats
    note: str = ""
    """A sentence on where they come from."""


@dataclass(frozen=True)
class Foremost:
    """Per unit, the position of the indicator that its profile lists first, or -1."""

    indicators: Integers


@dataclass(frozen=True)
class Groups:
    """Series beside a place's own: (indicators, periods) by region, with "" for the whole map."""

    values: Mapping[str, Floats]
    are_totals: Sequence[bool]
    """Per indicator, whether they add up the places' values."""
    notes: Sequence[str]
    """Per indicator, a sentence on how they are formed."""


@dataclass(frozen=True)
class RegionFigures:
    """The figures of a place's region and of the whole map, beside its own."""

    cells: Callable[[str], Sequence[Cell]]
    """From a region, or "" for the whole map, to a cell per indicator.

    Its note says how many places it covers. A total, which is on no scale with a place's value, has no order.
    """
    formed: Sequence[str]
    """Per indicator, a few words on how they are formed."""


@dataclass(frozen=True)
class Peers:
    """Other places that a profile names after `title`, and where the place differs from them."""

    title: str
    units: Integers
    """(peers, units), with -1 for none."""
    difference: str
    """A sentence with {indicator}, {value} and {theirs}."""
    indicators: Integers
    """(differences, units): positions, with -1 for none."""
    values: Floats
    """Shaped like `indicators`: the peers' value."""

    def are_drawn(self, area: Area, units: Integers) -> Flags:
        """Whether all the peers of each unit are on the page. If not, `values` could be of one beyond."""
        return np.all(np.isin(self.units[:, units], np.append(area.drawn, -1)), axis=0)


ProfileItem = PlaceNotes | CellNote | CellNotes | Comparison | Foremost | Groups | Peers | RegionFigures


@dataclass(frozen=True)
class Worksheet:
    """A sheet of tables.xlsx: `rows` of the published `table`, with codes put into words.

    It needs the messages `sheet.<table>.title` and `.about`, and a heading `sheet.<table>.<column>` for each
    column but `id`, `variable`, `period`, `population` and `reason`, which are spelt out.
    """

    table: str
    rows: pd.DataFrame


@dataclass(frozen=True)
class Change:
    """A kind of row of changes.csv. The message `change.<kind>` gives their count, and `item` names one."""

    kind: str
    item: Callable[[Row], str]
    named: int = NAMES_IN_A_SENTENCE
    select: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows
    """From its rows to those that are told, the most telling first."""


class Chapter:
    """Override the hooks that you need. Each yields items, or pairs of a priority and an item.

    What all chapters yield is set in order of priority, the highest first, and then in the registry's order.
    An item without one has 50. Among blocks, a string continues the paragraph of its priority, or opens one.
    Every string is text, never markup. Arrays follow `results.indicators` and `results.ids`.
    """

    messages: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """By language. Absent: messages/en.toml, fr.toml ... beside the class's file. English fills the gaps."""
    regional: ClassVar[bool] = False
    """Whether hooks that take an `area` are called for regions too. They must then keep to `area.units`."""
    question: ClassVar[Question] = Question.OTHER
    """The part of page one that holds its `findings` and `overview`."""
    columns: ClassVar[Mapping[str, Sequence[str]]] = {}
    """Of a long table, the columns that it uses. Only those are read, and the table is not kept."""

    def __init__(self, context: "Context") -> None:
        self.context, self.results = context, context.results
        self.say = context.say.with_messages(self.catalogue(context.say.language))

    @classmethod
    def catalogue(cls, language: str) -> dict[str, str]:
        return read_messages(cls.messages or cls._folder(), language)

    @classmethod
    def cited(cls, *used: str) -> list[str]:
        """The works that messages/references.toml lists under `always`, and under these keys."""
        works = tomllib.loads((cls._folder() / "references.toml").read_text(encoding="utf-8"))
        return [work for key in ("always", *used) for work in works.get(key, ())]

    @classmethod
    def _folder(cls) -> Path:
        return Path(inspect.getfile(cls)).with_name("messages")

    def alerts(self, area: Area) -> Parts[Paragraph]:
        """Before the findings: whether the data can be trusted."""
        return ()

    def levels(self, indicator: Indicator, area: Area) -> Parts[Paragraph | str | Landmark]:
        """On page one, with the map of a main indicator: where it is high and low."""
        return ()

    def findings(self, area: Area) -> Parts[Paragraph]:
        """On page one. Of those on change, only the five of highest priority."""
        return ()

    def overview(self, area: Area) -> Parts[Block]:
        """With the findings: figures go beside them, on `area.small_map`, and other blocks below."""
        return ()

    def summary(self, area: Area) -> Parts[Block | str]:
        """Further down page one. "Values to check" has priority 30, and the coverage 20."""
        return ()

    def checks(self, area: Area) -> Parts[Block | str]:
        """On page one, under "Values to check"."""
        return ()

    def coverage(self, area: Area) -> Parts[str]:
        """On page one, a line each on what was left out."""
        return ()

    def changes(self) -> Parts[Change]:
        """On page one, under "What changed"."""
        return ()

    def prominence(self, indicator: Indicator) -> float:
        """Where the study does not choose, page one prefers indicators with a high sum over chapters."""
        return 0

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block | str]:
        """In the section on one indicator. Its printed maps have priority 40."""
        return ()

    def sections(self, area: Area) -> Parts[Section]:
        """Its own, between the indicators and the data checks."""
        return ()

    def audit(self, area: Area) -> Parts[Block | str]:
        """After the data checks."""
        return ()

    def methods(self) -> Parts[Block | str]:
        return ()

    def references(self) -> Iterable[str]:
        """The works behind the methods that ran."""
        return ()

    def layers(self) -> Parts[Layer]:
        """Views of the map. Those per indicator are printed too."""
        return ()

    def profile(self) -> Parts[ProfileItem]:
        """What a place's profile shows beside its values."""
        return ()

    def sheets(self) -> Parts[Worksheet]:
        """Of tables.xlsx, between the places and the series. One without rows is left out."""
        return ()

    def fields(self) -> Parts[Field]:
        """Of units.gpkg. Those of lowest priority go if there are too many."""
        return ()


class Context:
    """The chapters of a report, and what they share. `context[SomeChapter]` is that chapter."""

    def __init__(self, results: Results, chapters: Sequence[type[Chapter]]) -> None:
        self.results, self.timeline = results, Timeline(results)
        own = Wording(results.study["language"], results.region_names)
        shared: dict[str, str] = {}
        for chapter in chapters:
            shared = chapter.catalogue(own.language) | shared
        # A chapter can use another's messages, and replaces a message for itself alone.
        self.say = own.with_messages(shared | own.messages)
        self.chapters = [chapter(self) for chapter in chapters]

    def __getitem__(self, kind: type[C]) -> C:
        """One whose analysis could not apply is not among `chapters`, and answers from empty tables."""
        return next((chapter for chapter in self.chapters if isinstance(chapter, kind)), None) or kind(self)

    def covering(self, area: Area) -> list[Chapter]:
        return [chapter for chapter in self.chapters if chapter.regional or not area.region]

    @cached_property
    def main(self) -> list[Indicator]:
        """The few indicators that page one maps and describes."""
        return main_indicators(self.results, self._by_prominence)

    @cached_property
    def headline(self) -> list[Indicator]:
        """All but those that only measure size: the main ones, and then the most prominent."""
        return [it for it in dict.fromkeys([*self.main, *self._by_prominence]) if not it.size_only]

    @cached_property
    def _by_prominence(self) -> list[Indicator]:
        shown = [it for it in self.results.indicators.values() if not it.size_only]
        return sorted(shown, key=lambda it: -sum(chapter.prominence(it) for chapter in self.chapters))

    @cached_property
    def layers(self) -> dict[str, Layer]:
        """The values, then the chapters' layers."""
        results = self.results
        measures = [indicator.measure for indicator in results.indicators.values()]
        values = Layer("values", self.say("ui.values"), results.values, measures=measures)
        layers: dict[str, Layer] = {}
        for layer in (values, *ordered(*(chapter.layers() for chapter in self.chapters))):
            if layers.setdefault(layer.name, layer) is not layer:
                raise ValueError(f"Two map layers are called {layer.name!r}. Give each its own name.")
            if layer.values.shape not in (results.values.shape, results.ids.shape):
                raise ValueError(
                    f"The layer {layer.name!r} has values of shape {layer.values.shape}. Give "
                    f"{results.ids.shape} or {results.values.shape}, as `results.column` does."
                )
        return layers

    @cached_property
    def classes(self) -> dict[str, list[Classes]]:
        """Of each layer on the whole map: one item, or one per indicator."""
        return {name: layer.classified(self.say) for name, layer in self.layers.items()}


def ranked(*parts: Parts[T]) -> list[tuple[int, T]]:
    """Every item with its priority, the highest first."""
    pairs = [part if isinstance(part, tuple) else (USUAL, part) for part in chain(*parts)]
    return sorted(pairs, key=lambda pair: -pair[0])


def ordered(*parts: Parts[T]) -> list[T]:
    return [item for _, item in ranked(*parts)]


def at(priority: int, *items: T) -> list[tuple[int, T]]:
    """Several items of one priority."""
    return [(priority, item) for item in items]


def composed(*parts: Parts[Block | str]) -> list[Block]:
    """Blocks in order, with the strings joined into paragraphs."""
    blocks: list[Block] = []
    previous = None
    pairs: list[tuple[int, Block | str]] = ranked(*parts)
    for priority, item in pairs:
        if not item:
            continue
        if not isinstance(item, str):
            blocks.append(item)
        elif priority == previous and isinstance(last := blocks[-1], Paragraph):
            blocks[-1] = Paragraph(f"{last.text} {item}".lstrip(" "), last.lead, last.note)
        else:
            blocks.append(Paragraph(item))
        previous = priority
    return blocks
