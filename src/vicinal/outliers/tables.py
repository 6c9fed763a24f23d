"""The outlier stage's tables: every detector's finding on every unit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason, Status
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint, joint_variables
from vicinal.data.thresholds import DEFAULT_DETECTOR, DEFAULT_K
from vicinal.dependence.estimates import Estimates, estimates_in
from vicinal.errors import NotApplicableError
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.chance import explained_by_margins
from vicinal.outliers.conditional import SPREAD_NEIGHBOURS
from vicinal.outliers.explanation import Run, explain, run_conditional
from vicinal.outliers.global_distances import global_distances
from vicinal.outliers.published.catalogue import BY_NEAREST, PUBLISHED
from vicinal.outliers.published.neighbourhoods import neighbours_of
from vicinal.weights.nearest import nearest

METHODS = (DEFAULT_DETECTOR, *PUBLISHED)
OTHER_K_RATIOS = (0.5, 1.5)
# Every column after id and method, and what it holds where it does not apply.
BLANKS: dict[str, Any] = {
    "score": np.nan,
    "status": str(Status.NOT_TESTED),
    "reason": "",
    "rank": np.nan,
    "scope": "",
    "p_value": np.nan,
    "q_value": np.nan,
    "cell_p_value": np.nan,
    "log_bayes_factor": np.nan,
    "posterior": np.nan,
    "kind": "",
    "driver": "",
    "driver_value": np.nan,
    "driver_expected": np.nan,
    "driver_share": np.nan,
    "likely_error": False,
    "suggested_value": np.nan,
    "exchanged_with": "",
    "global_distance": np.nan,
    "global_cutoff": np.nan,
    "local_distance": np.nan,
    "local_cutoff": np.nan,
    "spacing": np.nan,
    "remote": False,
    "homogeneity": np.nan,
    "ratio_to": "",
}


@dataclass(frozen=True)
class Observations:
    """What every detector works on, all in the dataset's order."""

    dataset: Dataset
    joint: Joint
    points: Floats
    _nearest: dict[int | None, Integers] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, dataset: Dataset, points: pd.DataFrame) -> Self:
        """With the joint variables chosen anew. `points` may have more rows."""
        return cls(dataset, joint_variables(dataset), points.loc[dataset.ids].to_numpy(float))

    @cached_property
    def population(self) -> Floats | None:
        return None if self.dataset.population is None else self.dataset.population.to_numpy(float)

    @cached_property
    def coordinates(self) -> Floats:
        """(n, p), NaN for units where nobody lives, and where a value is only a bound."""
        return np.where(self.is_empty[:, None] | self.is_censored, np.nan, self.joint.values.to_numpy(float))

    @cached_property
    def is_censored(self) -> Flags:
        """(n, p): the coordinates that rest on a censored value."""
        used = self.dataset.select(self.joint.transforms)
        return used.censored.to_numpy(bool) @ (self.joint.loadings != 0)

    @cached_property
    def estimates(self) -> dict[int, Estimates]:
        """By position among the variables in use, those that have margins of error."""
        found = estimates_in(self.dataset)
        return {at: found[name] for at, name in enumerate(self.joint.transforms) if name in found}

    @cached_property
    def sampling_noise(self) -> Floats:
        """(n, p): how far the coordinates lie from the neighbours', in the cells whose margins explain it."""
        transforms = list(self.joint.transforms.values())
        gaps = np.zeros((len(self.points), len(transforms)))
        if self.estimates:
            neighbours, _ = nearest(self.points, min(SPREAD_NEIGHBOURS, len(self.points) - 1))
            for column, one in self.estimates.items():
                forward = transforms[column].forward
                gaps[:, column] = forward(one.values) - forward(explained_by_margins(one, neighbours))
        return np.nan_to_num(gaps) @ self.joint.loadings

    @cached_property
    def is_empty(self) -> Flags:
        return np.zeros(len(self.points), dtype=bool) if self.population is None else self.population <= 0

    @cached_property
    def overall(self) -> tuple[Floats, Floats]:
        """Global distances and their cut-offs."""
        return global_distances(self.coordinates)

    @cached_property
    def is_global(self) -> Flags:
        return self.overall[0] > self.overall[1]

    def among_complete(self, points: Floats, k: int | None) -> Integers:
        """`neighbours_of` the complete units, at `points`, found once for all detectors."""
        if k not in self._nearest:
            self._nearest[k] = neighbours_of(points, k)
        return self._nearest[k]

    def reasons(self, least_share: float) -> np.ndarray:
        """Why each unit cannot be tested by a detector that needs this share of its cells; "" if it can."""
        p = self.coordinates.shape[1]
        is_gappy = (~np.isnan(self.coordinates)).sum(axis=1) < least_share * p
        usable = "" if p else Reason.NO_VARIABLES
        cases = [self.is_empty, is_gappy & self.is_censored.any(axis=1), is_gappy]
        return np.select(cases, [Reason.ZERO_POPULATION, Reason.ONLY_A_BOUND, Reason.MISSING], usable).astype(
            object
        )


def outlier_tables(
    dataset: Dataset,
    joint: Joint,
    points: pd.DataFrame,
    methods: Sequence[str] = METHODS,
    k: int | None = None,
) -> dict[str, pd.DataFrame]:
    """`outliers`, `expected` and `sensitivity`. `conditional` always runs."""
    observations = Observations(dataset, joint, points.to_numpy(float))
    other_ks = [round(ratio * (k or DEFAULT_K)) for ratio in OTHER_K_RATIOS]
    table, expected, run = conditional_table(observations, k, max(other_ks))
    status_under = None if run is None else run.under_other_k()
    # The run's arrays would be most of the memory from here on.
    del run
    sensitivity = _sensitivity(table["status"][table["status"] != Status.NOT_TESTED], status_under, other_ks)
    del status_under
    tables = {DEFAULT_DETECTOR: table} | {
        name: published_table(observations, name, k) for name in PUBLISHED if name in methods
    }

    return {
        "outliers": _by_unit(joint.values.index, tables),
        "expected": expected.rename_axis("id").reset_index(),
        "sensitivity": sensitivity,
    }


def _by_unit(ids: pd.Index, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each unit's row of each method. The tables are emptied column by column, to need no second copy."""
    methods, units = np.tile(np.arange(len(tables)), len(ids)), np.arange(len(ids)).repeat(len(tables))
    rows = methods * len(ids) + units
    columns = {"id": ids.take(units), "method": pd.Index(list(tables)).take(methods)}
    for name in BLANKS:
        columns[name] = pd.concat([it.pop(name) for it in tables.values()], ignore_index=True).array.take(
            rows
        )
    return pd.DataFrame(columns, copy=False)


def conditional_table(
    observations: Observations, k: int | None, most_k: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame, Run | None]:
    """The default detector's findings and expected values by id, and its run, if it applies."""
    joint, k = observations.joint, k or DEFAULT_K
    reasons = observations.reasons(least_share=0.5)
    tested = np.flatnonzero(reasons == "")
    expected = np.full((len(reasons), len(joint.transforms)), np.nan)
    columns: dict[str, np.ndarray] = {}
    run = None
    try:
        if len(tested):
            run = run_conditional(
                replace(joint, values=joint.values.mask(observations.is_censored)),
                observations.dataset.values,
                observations.points,
                observations.population,
                tested,
                k,
                max(k, most_k),
                observations.estimates,
            )
            expected[tested] = run.expected
            columns = explain(run, observations.is_global[tested])
    except NotApplicableError as error:
        reasons[tested] = str(error)
    distance, cutoff = observations.overall
    table = _table(observations, reasons, columns).assign(global_distance=distance, global_cutoff=cutoff)
    return table, pd.DataFrame(expected, index=table.index, columns=list(joint.transforms)), run


def published_table(observations: Observations, method: str, k: int | None, **options: Any) -> pd.DataFrame:
    """A published detector's findings by id. `groups`, if given, has one label per unit.

    None of them knows of margins, so a flag must survive a second run without the gaps that those explain.
    """
    reasons = observations.reasons(least_share=1)
    complete = np.flatnonzero(reasons == "")
    if "groups" in options:
        options["groups"] = options["groups"][complete]
    if method in BY_NEAREST:
        options["search"] = observations.among_complete
    columns: dict[str, np.ndarray] = {}
    try:
        if len(complete):
            values, points = observations.coordinates[complete], observations.points[complete]
            found = PUBLISHED[method](values, points, k, **options)
            flagged, noise = found.flagged, observations.sampling_noise[complete] * found.flagged[:, None]
            if noise.any():
                flagged = flagged & PUBLISHED[method](values - noise, points, k, **options).flagged
            reasons[complete[~found.tested]] = Reason.NOT_HOMOGENEOUS
            columns = {
                "score": found.score,
                "status": np.where(flagged, Status.OUTLIER, Status.ORDINARY),
            }
            if found.homogeneity is not None:
                columns["homogeneity"] = found.homogeneity
            columns = {name: column[found.tested] for name, column in columns.items()}
    except NotApplicableError as error:
        reasons[complete] = str(error)
    return _table(observations, reasons, columns)


def _table(
    observations: Observations, reasons: np.ndarray, columns: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """All columns by id, from those given for the units that have no reason."""
    tested = reasons == ""
    if columns:
        is_local, is_global = columns["status"] == Status.OUTLIER, observations.is_global[tested]
        scope = np.array(["neither", "local", "global", "both"], object)[is_local + 2 * is_global]
        evidence = columns.get("evidence", columns["score"])
        order = np.lexsort((-evidence, columns["status"] == Status.ORDINARY, ~is_local))
        columns = {**columns, "scope": scope, "rank": order.argsort() + 1.0}
    table = BLANKS | {"reason": [*map(str, reasons)]}
    for name in BLANKS.keys() & columns.keys():
        blank = BLANKS[name]
        table[name] = np.full(len(reasons), blank, dtype=object if isinstance(blank, str) else None)
        table[name][tested] = columns[name]
    return pd.DataFrame(table, index=observations.joint.values.index, copy=False)


def _sensitivity(
    status: pd.Series, status_under: Callable[[int], np.ndarray] | None, other_ks: Sequence[int]
) -> pd.DataFrame:
    """Each outlier's status under other numbers of nearest units. `status` is that of the tested units."""
    ids, rows = status.index, []
    if status_under and len(flagged := np.flatnonzero(status == Status.OUTLIER)):
        statuses = [status_under(k)[flagged] for k in other_ks]
        for unit, *results in zip(ids[flagged], *statuses, strict=True):
            rows += [
                ("outlier", "", unit, f"k={k}", str(one)) for k, one in zip(other_ks, results, strict=True)
            ]
    table = pd.DataFrame(rows, columns=["subject", "variable", "id", "setting", "result"])
    table = table.astype({"subject": str, "variable": str, "id": ids.dtype, "setting": str, "result": str})
    return table.assign(holds=table["result"] == Status.OUTLIER)
