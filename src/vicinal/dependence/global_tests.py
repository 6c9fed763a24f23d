"""Every test of every variable, as one table."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.dependence.classic import ClassicTests, Forms
from vicinal.dependence.corrections import q_values
from vicinal.dependence.options import CLASSIC_TESTS, DRAY_TESTS, PERMUTATIONS, SLOPE_TESTS, TESTS, Options
from vicinal.dependence.refits import dray_tests, slope_tests
from vicinal.dependence.results import Result
from vicinal.dependence.shuffles import Shuffles
from vicinal.dependence.spectrum import Spectrum
from vicinal.dependence.subgraphs import Subgraph, map_variables, subgraphs, variables_of
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency

_KINDS = {name: type(default) for name, default in Result()._asdict().items()}


@dataclass
class _Variable:
    """One variable on the units of its subgraph, and its results so far."""

    values: Floats
    plain: Floats
    results: dict[str, Result]
    bands: int
    null_draws: Floats | None = None


class _Tester:
    """What the variables of one subgraph share."""

    def __init__(
        self, subgraph: Subgraph, options: Options, keep_draws: bool, spectra: dict[bytes, Spectrum]
    ) -> None:
        self.subgraph, self.options, self.keep_draws, self.spectra = subgraph, options, keep_draws, spectra

    @cached_property
    def shuffles(self) -> Shuffles:
        return Shuffles.draw(self.subgraph.n, self.options.seed, self.subgraph.narrow_bands)

    @cached_property
    def forms(self) -> Forms:
        return Forms(self.subgraph, self.shuffles, self.options.g_style)

    @property
    def spectrum(self) -> Spectrum:
        """Subgraphs that differ only in their sizes follow each other, and share it."""
        key = self.subgraph.kept.tobytes()
        if key not in self.spectra:
            self.spectra.clear()
            self.spectra[key] = Spectrum.of(self.subgraph.sums)
        return self.spectra[key]

    def add_classic(self, variable: _Variable) -> None:
        classic, results = ClassicTests(variable.values, self.forms, self.options), variable.results
        for test, run in (
            ("moran", classic.moran),
            ("rank_moran", classic.rank_moran),
            ("geary", classic.geary),
        ):
            if test in self.options.tests:
                results[test] = run()
        if "getis_ord" in self.options.tests:
            reason = None if variable.plain is variable.values else self.subgraph.obstacle(variable.plain)
            plain = ClassicTests(variable.plain, self.forms, self.options)
            results["getis_ord"] = Result(reason=reason) if reason else plain.getis_ord()
        if self.keep_draws and not results["moran"].reason:
            variable.null_draws = classic.null_draws()

    def add_others(self, variable: _Variable) -> None:
        options, results = self.options, variable.results
        for test in ("moran", "rank_moran"):
            if options.ranges and test in results and not results[test].reason:
                spectrum = self.spectrum
                results[test] = results[test]._replace(minimum=spectrum.minimum, maximum=spectrum.maximum)
        if any(test in options.tests for test in DRAY_TESTS):
            results |= dray_tests(variable.values, self.spectrum, self.shuffles, options)
        if slopes := [test for test in SLOPE_TESTS if test in options.tests]:
            results |= slope_tests(
                variable.values, slopes, self.subgraph, self.subgraph.narrow_bands, options
            )


def global_tests(
    data: pd.DataFrame,
    plain: pd.DataFrame,
    adjacency: Adjacency,
    options: Options,
    keep_draws: bool = False,
    *,
    sizes: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, dict[Hashable, Floats]]:
    """The autocorrelation table and, if asked, each variable's null draws of I.

    `data`, `sizes` and `plain`, which G is taken on, have the same columns, and rows in `adjacency` order.
    """
    names, columns = variables_of(data)
    plain_columns = columns if plain is data else variables_of(plain)[1]
    variables: dict[int, _Variable] = {}
    spectra: dict[bytes, Spectrum] = {}
    size_columns = None if sizes is None else variables_of(sizes)[1]
    for subgraph, positions in subgraphs(columns, adjacency, options.style, size_columns):
        testable = []
        for position in positions:
            values = columns[position][subgraph.kept]
            rates = values if plain is data else plain_columns[position][subgraph.kept]
            variables[position] = variable = _Variable(
                values, rates, {}, int(subgraph.narrow_bands.max(initial=0)) + 1
            )
            if reason := subgraph.obstacle(values):
                variable.results = dict.fromkeys(TESTS, Result(reason=reason))
            else:
                testable.append(variable)
        if testable:
            tester = _Tester(subgraph, options, keep_draws, spectra)
            if any(test in options.tests for test in CLASSIC_TESTS):
                map_variables(tester.add_classic, testable, subgraph)
            for variable in testable:
                tester.add_others(variable)
    in_order = [variables[position] for position in range(len(names))]
    draws = {
        name: np.full(PERMUTATIONS, np.nan) if variable.null_draws is None else variable.null_draws
        for name, variable in zip(names, in_order, strict=True)
        if keep_draws
    }
    return _table(names, in_order, options), draws


def _table(names: pd.Index, variables: list[_Variable], options: Options) -> pd.DataFrame:
    tests = [test for test in TESTS if test in options.tests]
    results = [variable.results[test] for variable in variables for test in tests]
    columns = {
        "variable": names.repeat(len(tests)),
        "test": pd.array(tests * len(names), dtype="str"),
        "n": np.repeat([len(variable.values) for variable in variables], len(tests)).astype(np.int64),
    }
    for position, (name, kind) in enumerate(_KINDS.items()):
        cells = [kind(result[position]) for result in results]
        columns[name] = pd.array(cells, dtype="str") if kind is str else np.array(cells, dtype=kind)
    by_test = columns["p_permutation"].reshape(len(names), len(tests)).T
    columns["q_value"] = np.array([q_values(p, options.correction) for p in by_test]).T.ravel()
    columns["bands"] = np.repeat([variable.bands for variable in variables], len(tests)).astype(np.int64)
    return pd.DataFrame(columns, copy=False)
