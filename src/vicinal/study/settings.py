"""The keys that choose methods."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from vicinal.study.section import Section

Test = Literal[
    "moran", "rank_moran", "geary", "getis_ord", "dray_positive", "dray_negative", "s", "lts", "mm", "rewlse"
]
Detector = Literal["conditional", "chen", "harris", "filzmoser", "ernst", "ssmrcd"]


class Links(Section):
    """Corrections to the neighbour rule, such as a bridge or a ferry. Each applies both ways."""

    add: list[tuple[str, str]] = []
    """Pairs of codes that become neighbours."""
    remove: list[tuple[str, str]] = []
    """Pairs of codes that stop being neighbours."""


class Weights(Section):
    """Who neighbours whom."""

    rule: Literal["queen", "rook", "knn", "distance", "file"] = "queen"
    """Shapes that touch (`queen`) or share a border (`rook`), the `k` nearest, all within `distance_m`, or a
    GAL file."""
    style: Literal["row", "binary", "global"] = "row"
    """Weights sum to one per unit (`row`), are all one (`binary`), or are equal and scaled over the map."""
    tolerance_m: float | None = Field(None, ge=0)
    """Gaps up to this many metres count as contact. Absent: 1, or on a `planar` map at most a thousandth of a
    typical shape's width."""
    k: int = Field(6, ge=1)
    """Neighbours per unit under `knn`."""
    distance_m: float | None = Field(None, gt=0)
    """The radius of `distance`, between centroids."""
    source: str | None = None
    """The GAL file of `file`: a path or a URL."""
    links: Links = Links()
    """Pairs to add or remove."""

    @model_validator(mode="after")
    def _rule_has_its_keys(self) -> Self:
        for rule, key in (("distance", "distance_m"), ("file", "source")):
            if (self.rule == rule) != (getattr(self, key) is not None):
                raise ValueError(f"`rule: {rule}` and `{key}` go together; set both or neither")
        if self.rule != "knn" and self.k != Weights.model_fields["k"].default:
            raise ValueError("`k` only applies to `rule: knn`; set that rule or remove `k`")
        return self


class Autocorrelation(Section):
    """Tests of whether neighbours resemble each other."""

    tests: list[Test] = [test for test in get_args(Test) if not test.startswith("dray")]
    """The tests to run. `moran` and `rank_moran` always run, since verdicts rest on them."""
    alternative: Literal["greater", "less", "two-sided"] = "greater"
    """The alternative of the p-values in tables and of the resistance searches; `greater` is clustering."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The false-discovery rate of verdicts and clusters."""
    permutations: int | None = Field(None, ge=19, le=10_000_000)
    """Shuffles for `moran`, `rank_moran`, `geary` and local Moran. Absent: 9,999, and more where a lone
    discovery needs them."""
    other_permutations: int = Field(999, ge=19, le=10_000_000)
    """Shuffles for the other tests."""
    correction: Literal["fdr", "holm"] = "fdr"
    """The correction over variables: Benjamini-Hochberg or Holm."""
    trim: bool = True
    """Robust slopes are fitted to values within three robust deviations of the median."""


class Outliers(Section):
    """Detectors of places that differ from their surroundings."""

    methods: list[Detector] = list(get_args(Detector))
    """The detectors to run. `conditional` always runs, since the report rests on it."""
    k: int | None = Field(None, ge=4, le=50)
    """Nearest units that each place is compared with. Absent: each detector's own default."""


class Covariance(Section):
    """How the covariance matrix is cleaned."""

    method: Literal["blocked", "rie", "linear", "clipping", "sample"] = "rie"
    """The Ledoit-Péché RIE, spatially blocked cross-validation, or a method for comparison."""
    screen: bool = True
    """Leave outlying rows out of the main matrix. The unscreened correlations are published either way."""
