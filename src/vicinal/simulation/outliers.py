"""The detectors compared on Matérn fields, and on a user's own data, with faults planted in both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from vicinal.data.codes import Status
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.data.thresholds import DEFAULT_DETECTOR
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.published.ernst import most_homogeneous
from vicinal.outliers.tables import (
    METHODS,
    Observations,
    conditional_table,
    published_table,
)
from vicinal.simulation import fields
from vicinal.simulation.experiment import Chart, Experiment
from vicinal.simulation.faults import Planter
from vicinal.simulation.scores import average_precision
from vicinal.simulation.sites import Sites, grid_sites
from vicinal.simulation.suspects import EARLIER_PERIODS, editing_scores

GRID_SIDE = 20
SCATTERED_PLACES = 262
VARIABLES = 5
SMOOTHNESSES = (0.5, 1.5, 2.5)
FIELD_FAULTS = ("none", "component_swap", "random_swap")
OBSERVED_FAULTS = ("component_swap", "random_swap", "copied_row", "tenfold")
# Shares of the rows that are made wrong.
FIELD_SHARE = 0.05
OBSERVED_SHARE = 0.04
ERNST_SHARES = np.arange(1, 10) / 10
COLUMNS = ["map", "field", "fault", "detector", "tested_share", "measure", "value"]
EDITING_COLUMNS = ["earlier_periods", "fault", "detector", "measure", "value"]
PROVINCE_SIDE = 5

Row = tuple[str, float, str, float]
"""detector, tested_share, measure, value"""


@dataclass(frozen=True)
class Planted:
    """Values (n, p) with faults."""

    values: Floats
    is_faulty: Flags
    wrong_column: Integers | None = None


def replicate(sites: Sites | None, rng: np.random.Generator) -> pd.DataFrame:
    """Every detector's scores on one draw of each field and fault."""
    if sites is None:
        maps = {"grid": grid_sites(GRID_SIDE).points.to_numpy(), "scattered": scattered_points(rng)}
    else:
        maps = {"study": sites.points.to_numpy()}
    rows = [
        (name, f"matern {smoothness}", *row)
        for name, points in maps.items()
        for smoothness in SMOOTHNESSES
        for row in field_scores(points, smoothness, FIELD_FAULTS, METHODS, rng)
    ]
    if sites is not None and sites.dataset is not None:
        scores = observed_scores(sites.dataset, sites.points, OBSERVED_FAULTS, METHODS, rng)
        rows += [("study", "observed", *row) for row in scores]
        table, where = (sites.dataset, sites.points), {"map": "study", "field": "observed"}
    else:
        table, where = grid_table(rng), {"map": "grid", "field": "matern 1.5"}
    editing = pd.DataFrame(editing_scores(*table, rng), columns=EDITING_COLUMNS).assign(**where)
    both = pd.concat([pd.DataFrame(rows, columns=COLUMNS), editing], ignore_index=True)
    return both[[*COLUMNS[:-2], "earlier_periods", *COLUMNS[-2:]]].astype(
        {"earlier_periods": float, "value": float}
    )


def grid_table(rng: np.random.Generator) -> tuple[Dataset, pd.DataFrame]:
    """Amounts of unlike sizes, to one decimal, on a grid with square provinces."""
    points = grid_sites(GRID_SIDE).points
    field = fields.matern_field(points.to_numpy(), 1.5, VARIABLES, rng)
    amounts = (rng.uniform(20, 500, VARIABLES) * np.exp(0.3 * field)).round(1)
    dataset = Dataset.of(pd.DataFrame(amounts, points.index).add_prefix("v"))
    provinces = (points // PROVINCE_SIDE).groupby(["y", "x"]).ngroup().astype(str)
    return replace(dataset, places=dataset.places.assign(region=provinces)), points


def scattered_points(rng: np.random.Generator) -> Floats:
    """Places that crowd towards the middle, as municipalities do around a city."""
    radius, angle = rng.random(SCATTERED_PLACES) ** 0.75, rng.uniform(0, 2 * np.pi, SCATTERED_PLACES)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def field_scores(
    points: Floats, smoothness: float, faults: Sequence[str], methods: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[str, *Row]]:
    """The fault and a `Row`, for each measure of each method on one Matérn field."""
    values = fields.matern_field(points, smoothness, VARIABLES, rng)
    for fault in faults:
        planted = plant(values, points, fault, FIELD_SHARE, rng)
        observations = Observations.of(Dataset.of(pd.DataFrame(planted.values)), pd.DataFrame(points))
        for method, table in detect(observations, methods).items():
            yield from ((fault, *row) for row in _rows(method, table, planted))


def observed_scores(
    dataset: Dataset,
    points: pd.DataFrame,
    faults: Sequence[str],
    methods: Sequence[str],
    rng: np.random.Generator,
) -> Iterator[tuple[str, *Row]]:
    """Like `field_scores`, on real data's joint variables and complete rows. Populations stay in place."""
    # A tenfold share can exceed its whole, which a logit that was asked for by name refuses.
    dataset = replace(dataset, variables=dataset.variables.replace({"transform": {"logit": "auto"}}))
    joint = joint_variables(dataset)
    if joint.values.empty or len(ids := joint.values.dropna().index) < 2:
        return
    names, complete = pd.Index(list(joint.transforms)), dataset.at(ids)

    def judged(cells: Floats) -> dict[str, pd.DataFrame]:
        # The other columns are emptied, or a total that a fault has freed from its parts would give it away.
        frame = pd.DataFrame(cells, ids, names).reindex(columns=dataset.values.columns)
        return detect(Observations.of(replace(complete, values=frame), points), methods)

    real, places = complete.values[names].to_numpy(), points.loc[ids].to_numpy()
    for fault in faults:
        planted = plant(real, places, fault, OBSERVED_SHARE, rng)
        for method, table in judged(planted.values).items():
            numbered = table.assign(driver=names.get_indexer(pd.Index(table["driver"])))
            yield from ((fault, *row) for row in _rows(method, numbered, planted))


def plant(values: Floats, points: Floats, fault: str, share: float, rng: np.random.Generator) -> Planted:
    """Make about `share` of the rows wrong. Tenfold cells are as many as in the editing benchmark."""
    count = max(round(share * len(values)), 1)
    pairs = max(round(share * len(values) / 2), 1)
    if fault == "component_swap":
        return Planted(*fields.swapped(values, fields.component_swaps(values, points, pairs)))
    if fault == "random_swap":
        return Planted(*fields.swapped(values, fields.random_swaps(points, pairs, rng)))
    if fault == "copied_row":
        return Planted(*fields.overwritten(values, fields.random_swaps(points, count, rng)))
    if fault == "tenfold":
        planter = Planter(Dataset.of(pd.DataFrame(values)), rng)
        planter.cells(lambda cells: cells * 10.0 ** rng.choice([-1, 1], cells.shape))
        wrong = planter.usable & (planter.values != values)
        return Planted(
            planter.values, wrong.any(axis=1), np.where(wrong.any(axis=1), wrong.argmax(axis=1), -1)
        )
    return Planted(values, np.zeros(len(values), dtype=bool))


def detect(observations: Observations, methods: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Each method's table."""
    return {
        method: conditional_table(observations, None)[0]
        if method == DEFAULT_DETECTOR
        else published_table(observations, method, None)
        for method in methods
    }


def _rows(method: str, table: pd.DataFrame, planted: Planted) -> Iterator[Row]:
    """Nothing if the method does not apply."""
    ranks, truth = table["rank"].to_numpy(), planted.is_faulty
    if np.isnan(ranks).all():
        return
    flagged = (table["status"] == Status.OUTLIER).to_numpy()
    measures = agreement(truth, flagged)
    if truth.any():
        measures["average_precision"] = average_precision(truth, ranks)
    else:
        measures = {
            "false_positive_rate": measures["false_positive_rate"],
            "any_outlier": float(flagged.any()),
        }
    if method == DEFAULT_DETECTOR and planted.wrong_column is not None:
        named = table["driver"].to_numpy()[truth & flagged] == planted.wrong_column[truth & flagged]
        measures["right_variable"] = float(named.mean()) if len(named) else np.nan
    yield from ((method, 1.0, measure, value) for measure, value in measures.items())
    if method == "ernst" and truth.any():
        for share in ERNST_SHARES:
            found = most_homogeneous(table["score"].to_numpy(), table["homogeneity"].to_numpy(), share)
            yield method, share, "kappa", agreement(truth, found.flagged)["kappa"]


def agreement(truth: Flags, flagged: Flags) -> dict[str, float]:
    """Cohen's kappa, F1 and both error rates; NaN where one is undefined.

    >>> agreement(np.array([True, True, False, False]), np.array([True, False, False, False]))["kappa"]
    0.5
    """
    tn, fp, fn, tp = np.bincount(2 * truth + flagged, minlength=4).astype(float)
    with np.errstate(invalid="ignore"):
        return {
            "kappa": float(2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))),
            "f1": float(2 * tp / (2 * tp + fp + fn)),
            "false_positive_rate": float(fp / (fp + tn)),
            "false_negative_rate": float(fn / (fn + tp)),
        }


_on_fields = partial(
    Chart,
    x="detector",
    series="field",
    panels=("map", "fault"),
    where={"field": tuple(f"matern {one}" for one in SMOOTHNESSES), "tested_share": 1.0},
)
_on_study = partial(Chart, x="detector", series="fault", where={"field": "observed", "tested_share": 1.0})
_editing = partial(Chart, where={"earlier_periods": tuple(range(EARLIER_PERIODS + 1))})

EXPERIMENT = Experiment(
    title="Which detector finds local outliers best?",
    introduction=(
        "Five correlated variables are drawn as Matérn fields, from rough (0.5) to smooth (2.5). Then 5% of "
        "the places exchange their rows: the highest with the lowest on the first principal component, "
        "or at random. The values stay ordinary for the map and become wrong for their place.",
        "With a study, faults are also planted in its own data: exchanged rows (4%), rows overwritten by "
        "another place's (4%), and one cell multiplied or divided by ten (2% of rows). Every place is "
        "counted, so a real outlier that is flagged is a false alarm.",
        "The search for wrong figures is tried on one kind of fault at a time: in 2% of the "
        "rows, in 4% that are exchanged, or in one province. They are planted in the study's table, at most "
        "3,200 adjacent places at a time, or else in a field on the grid. A dated study is also tried with "
        "up to three earlier periods. Two baselines compare each logarithm, or its change, with those of the "
        "ten nearest places.",
    ),
    charts=(
        _editing(
            "average_precision",
            "Finding wrong figures",
            "100% puts every faulty place first. A real place that ranks high counts as a false alarm.",
            percent=True,
            x="fault",
            series="detector",
            panels=("earlier_periods",),
        ),
        _editing(
            "probable_errors",
            "Probable errors in the unaltered table",
            "Suspects with a probability of 0.9 or more. A block counts once. Some may be real errors.",
            x="detector",
            panels=("earlier_periods",),
        ),
        _on_fields("kappa", "Agreement with the truth", "1 is perfect and 0 is guessing."),
        _on_study("kappa", "Agreement on the study's own data", "1 is perfect and 0 is guessing."),
        _on_fields("false_positive_rate", "False alarms", "Sound places that are flagged.", percent=True),
        _on_fields("false_negative_rate", "Misses", "Faulty places that are not flagged.", percent=True),
        _on_fields("average_precision", "Ranking", "1 puts every faulty place first, whatever the cut-off."),
        _on_fields("any_outlier", "Clean maps with an alarm", "No fault was planted.", percent=True),
        _on_study("right_variable", "Naming the wrong cell", "Among the tenfold errors found.", percent=True),
        Chart(
            "kappa",
            "Ernst and Haesbroeck: testing only homogeneous neighbourhoods",
            "A faulty place that is not tested counts as missed.",
            x="tested_share",
            series="field",
            panels=("map", "fault"),
            where={"detector": "ernst"},
        ),
    ),
    labels={
        "conditional": "Conditional (default)",
        "chen": "Chen",
        "harris": "Harris",
        "filzmoser": "Filzmoser",
        "ernst": "Ernst and Haesbroeck",
        "ssmrcd": "ssMRCD",
        "kappa": "Cohen's kappa",
        "tested_share": "Share of neighbourhoods tested",
        "none": "no fault",
        "component_swap": "principal-component swaps",
        "random_swap": "random swaps",
        "copied_row": "copied rows",
        "tenth": "divided by ten",
        "zero": "zero for missing",
        "wrong_unit": "a province in thousands",
        "shifted_rows": "a province shifted by a row",
        "mahalanobis": "Trimmed Mahalanobis distance",
        "probable_errors": "per 2,000 places",
        "tenfold": "tenfold cells",
        "observed": "the study's data",
        **{f"matern {one}": f"Matérn {one}" for one in SMOOTHNESSES},
    },
)
