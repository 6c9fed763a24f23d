"""Every figure that a decision can name: the variables, the population and the source columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vicinal.frames import Floats
from vicinal.ingest.arithmetic import Estimate, evaluate
from vicinal.ingest.pool import Entry, Pool
from vicinal.ingest.recipes import Recipe, Term
from vicinal.study.formula import names_in, parse_comparison

Figure = Entry | Recipe
POPULATION = "population"


@dataclass(frozen=True)
class Ledger:
    """A figure's values run through all periods, as the pool's do."""

    pool: Pool
    size: Entry | None
    recipes: Mapping[str, Recipe]
    """By the variable's name in the dataset."""
    undated: Collection[str]
    """The tables that hold for every period."""
    rules: Sequence[str]
    disclosed: Mapping[Entry, Floats | None] = field(default_factory=dict)
    """The columns before their small counts were withheld."""

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The variables and the population. One that is just a column is that column."""
        own = {name: _plain(recipe) or recipe for name, recipe in self.recipes.items()}
        return own | ({POPULATION: self.size} if self.size else {})

    def find(self, name: str) -> Figure | None:
        """A variable goes before a column of its name."""
        alike = [it for own, it in self.figures.items() if own.casefold() == name.casefold()]
        if name in self.figures or len(alike) == 1:
            return self.figures.get(name, alike[0])
        return self.pool.find(name, "reviewed") if self.pool.has(name) else None

    def behind(self, name: str) -> list[Figure]:
        """What a suspect's `variable` stands for. A base may be a sum of columns."""
        if figure := self.find(name):
            return [figure]
        base = next(it.base for it in self.recipes.values() if it.base and it.base.text == name)
        return list(base.named.values())

    def columns_in(self, rule: str) -> list[Entry]:
        """Those behind one of the study's rules."""
        left, _, right = parse_comparison(rule)
        named = (
            self.pool.find(name, "rules") if self.pool.has(name) else self.find(name)
            for name in (*names_in(left), *names_in(right))
        )
        return list(dict.fromkeys(entry for it in named if it for entry in sources_of(it)))

    def name_of(self, figure: Figure) -> str:
        """One by which `find` gives it back."""
        if own := [name for name, it in self.figures.items() if it is figure]:
            return own[0]
        assert isinstance(figure, Entry)
        return self.column_name(figure)

    def column_name(self, entry: Entry) -> str:
        names = [*(it.name for it in self.pool.entries if it is not entry)]
        names += [name for name, it in self.figures.items() if it is not entry]
        return entry.full_name if entry.name.casefold() in map(str.casefold, names) else entry.name

    def position(self, place: str, period: str) -> int:
        return int(self.pool.periods.index(period) * len(self.pool.units) + self.pool.units.get_loc(place))

    def cell(self, position: int) -> tuple[str, str]:
        """Its id and period."""
        period, unit = divmod(position, len(self.pool.units))
        return self.pool.units[unit], self.pool.periods[period]

    def copies(self, figure: Figure, position: int) -> Sequence[int]:
        """Where the same source value stands: in every period, if its table has no dates."""
        if any(entry.table not in self.undated for entry in sources_of(figure)):
            return [position]
        return range(position % len(self.pool.units), len(self.pool.ids), len(self.pool.units))

    def values(self, figure: Figure, instead: Mapping[Entry, Floats] | None = None) -> Floats:
        """As they now stand, or with other values for some columns. Nothing is set aside."""
        if isinstance(figure, Entry):
            return np.asarray((instead or {}).get(figure, self.disclosed.get(figure, figure.values)))
        base = self.base(figure, instead)
        with np.errstate(all="ignore"):
            return figure.reviewed(self._term(figure.top, instead) / base * figure.spec.scale)

    def base(self, recipe: Recipe, instead: Mapping[Entry, Floats] | None = None) -> Floats:
        base = self._term(recipe.base, instead) if recipe.base else np.ones(len(self.pool.ids))
        return np.where(base > 0, base, np.nan)

    def own_column(self, recipe: Recipe) -> Entry | None:
        """The column that is corrected with it: a density does not speak for the population."""
        column = recipe.top.column
        is_base = column is self.size or any(
            column in it.base.columns for it in self.recipes.values() if it.base
        )
        return None if recipe.base and is_base else column

    def _term(self, term: Term, instead: Mapping[Entry, Floats] | None) -> Floats:
        named = {name: Estimate(self.values(it, instead)) for name, it in term.named.items()}
        return evaluate(term.formula, named, len(self.pool.ids)).values


def sources_of(figure: Figure) -> list[Entry]:
    return [figure] if isinstance(figure, Entry) else figure.sources


def measured_by(figure: Figure) -> list[Entry]:
    """Its columns, but for those of its base."""
    if isinstance(figure, Entry):
        return [figure]
    return [entry for it in figure.top.named.values() for entry in measured_by(it)]


def _plain(recipe: Recipe) -> Entry | None:
    return None if recipe.base or recipe.spec.scale != 1 else recipe.top.column
