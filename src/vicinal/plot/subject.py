"""One variable of a Dataset or a release, in the form that the report draws from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias, get_args

import pandas as pd

from vicinal.analyses.registry import BUILT_IN_ONLY
from vicinal.data.dataset import Dataset
from vicinal.data.series import flags_table, series_table
from vicinal.errors import InputError, suggestion
from vicinal.plot.picture import Picture
from vicinal.regional.figures import region_table
from vicinal.release.opened import OpenedRelease
from vicinal.release.reported import outline_of, release_outline, release_results
from vicinal.release.variables import variables_table
from vicinal.report.areas import Area, whole_map
from vicinal.report.chapter import Chapter, Context
from vicinal.report.document import Figure
from vicinal.report.results import Results
from vicinal.study.model import Study

Source: TypeAlias = Dataset | OpenedRelease
LANGUAGES = get_args(Study.model_fields["language"].annotation)


class Subject:
    """A release has all its tables. A Dataset gets those of an analysis on request."""

    def __init__(
        self, source: Source, variable: str, language: str | None, chapters: Sequence[type[Chapter]] = ()
    ) -> None:
        if not isinstance(source, Dataset | OpenedRelease):
            raise InputError(
                f"Cannot draw a {type(source).__name__}. Give what `vicinal.load` or `vicinal.open_release` "
                "returns."
            )
        if isinstance(source, Dataset) and (source.geometry is None or source.geometry.empty):
            raise InputError(
                "This Dataset has no shapes to draw. `vicinal.load` gives them to the current period; for an "
                "earlier one, end the study's `periods` there."
            )
        names = (
            source.values.columns if isinstance(source, Dataset) else source.tables["variables"]["variable"]
        )
        if not isinstance(variable, str) or variable not in list(names):
            raise InputError(
                f"There is no variable {variable!r}. {suggestion(str(variable), map(str, names))}"
            )
        if language is not None and language not in LANGUAGES:
            raise InputError(f"There is no language {language!r}. {suggestion(str(language), LANGUAGES)}")
        self._source, self._variable = source, variable
        self._tables = _tables(source) if isinstance(source, Dataset) else {}
        if isinstance(source, Dataset):
            results = Results(self._tables, {"study": {"language": "en", "weights": {"style": "row"}}})
        else:
            results = release_results(source, BUILT_IN_ONLY)[0]
        study = {**results.study, "language": language or results.study["language"]}
        self.context = Context(Results(results.tables, {**results.provenance, "study": study}), chapters)
        self.indicator = self.context.results.indicators[variable]

    @cached_property
    def area(self) -> Area:
        source = self._source
        outline = outline_of(source.geometry) if isinstance(source, Dataset) else release_outline(source)
        return replace(whole_map(self.context.results, outline), in_print=True)

    def add_tests(self, graph: Any, seed: int | None, slopes: Sequence[str] = ()) -> None:
        source = self._source
        if not isinstance(source, Dataset):
            if graph is not None or seed is not None:
                raise InputError("A release is drawn as it was published. Leave out `graph` and `seed`.")
            return
        from vicinal.dependence.tables import dependence_tables
        from vicinal.weights.adjacency import Adjacency
        from vicinal.weights.api import neighbours

        tables = dependence_tables(
            source.select([self._variable]),
            Adjacency.from_graph(neighbours(source) if graph is None else graph, source.ids),
            tests=slopes,
            study_variables=len(source.variables),
            other_permutations=0,
            seed=1 if seed is None else seed,
        )
        self._tables.update(tables)

    def add_figures(self) -> None:
        """The whole map's, in each period. No margin is drawn, so their level does not matter."""
        if isinstance(self._source, Dataset):
            self._tables["regions"] = region_table(self._source.select([self._variable]), None, 0.9)

    def picture(self, figure: Figure, dated: bool = True) -> Picture:
        return Picture.of(figure, self.indicator.title, self.context.results.period * dated)


def _tables(dataset: Dataset) -> dict[str, pd.DataFrame]:
    """Those that a run would publish before any analysis."""
    no_reasons = pd.DataFrame({"reason": ""}, dataset.variables.index)
    return {
        "units": dataset.table().reset_index(),
        "variables": variables_table(dataset.variables, no_reasons).reset_index(),
        "neighbours": pd.DataFrame(columns=["id", "neighbour"]),
        "culprits": pd.DataFrame(columns=["variable", "id"]),
    } | ({"series": series_table(dataset), "flags": flags_table(dataset)} if dataset.period else {})
