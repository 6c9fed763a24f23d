"""One model: its linear fits, what parts them, and what they leave unexplained."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from vicinal.data.codes import Remainder
from vicinal.data.dataset import Dataset
from vicinal.frames import Flags, Floats, Integers
from vicinal.modelling.linear import MM_WIDTH, Line, least_squares, robust_fit
from vicinal.modelling.residuals import LEAST_STRATUM, ResidualTests, Test, spreads, strata
from vicinal.modelling.sample import Sample
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.api import Zones, zones

ALPHA = 0.05
# Two slopes differ if they are this many robust standard errors apart, and this share of the larger.
APART_ERRORS, APART_SHARE = 2, 0.1
# The places that part two fits have less than this weight, and are named up to this share of the gap.
LOW_WEIGHT, NAMED_SHARE, MOST_NAMED = 0.5, 0.8, 10
# So many places that the robust fit sets aside are few enough to be checked.
FEW_WILD = 3
# The robust test clips residuals at this many of their spreads.
CLIP = 1.345


@dataclass(frozen=True)
class Model:
    """Arrays follow the places that `sample` uses, on its scale."""

    sample: Sample
    adjacency: Adjacency
    """Of all places."""
    permutations: int
    seed: int

    @cached_property
    def weights(self) -> csr_array:
        used = np.flatnonzero(self.sample.used)
        return Adjacency(self.adjacency.ids[used], self.adjacency.matrix[used][:, used]).standardised("row")

    @cached_property
    def ols(self) -> Line:
        return least_squares(self.sample.y, self.sample.design)

    @cached_property
    def robust(self) -> Line | None:
        return robust_fit(self.sample.y, self.sample.design, np.random.default_rng(self.seed))

    @property
    def reference(self) -> Line:
        """The fit whose residuals are mapped."""
        return self.robust or self.ols

    @cached_property
    def scores(self) -> Floats:
        """Residuals over what is usual for a place of that size, and never over less than chance gives."""
        sample, residuals = self.sample, self.reference.residuals
        chance = sample.chance(sample.as_given[0] - sample.unit * residuals) / sample.unit
        return residuals / np.maximum(spreads(residuals, sample.sizes), chance)

    @cached_property
    def pulls(self) -> Floats:
        """Each place's share of the gap between the two fits' slopes, which is a sum over places."""
        centred = self.sample.design - self.sample.design.mean(axis=0)
        gap = centred @ (self.ols.estimates - self.reference.estimates)
        return self.reference.residuals * gap / (gap @ gap or np.nan)

    @cached_property
    def differ(self) -> bool:
        """Whether least squares and the robust fit disagree on a slope."""
        plain, robust = self.ols.estimates, self.reference.estimates
        errors = np.sqrt(np.einsum("cii->ci", self.reference.covariances).max(axis=0))
        least = np.maximum(APART_ERRORS * errors, APART_SHARE * np.maximum(np.abs(plain), np.abs(robust)))
        return bool((np.abs(plain - robust) > least)[1:].any())

    @property
    def misled(self) -> bool:
        """Whether far places part the fits. Skewed small counts do too, but leave least squares right."""
        return self.differ and bool(self.pulls[np.abs(self.scores) > MM_WIDTH].sum() > 0.5)

    @cached_property
    def parting(self) -> Flags:
        pulls = np.where(self.differ & (self.reference.weights < LOW_WEIGHT), self.pulls, 0)
        first = np.argsort(-pulls, kind="stable")[:MOST_NAMED]
        named = first[(pulls[first] > 0) & (pulls[first].cumsum() - pulls[first] < NAMED_SHARE)]
        return np.isin(np.arange(len(pulls)), named)

    @cached_property
    def wild(self) -> Flags:
        """The fewest places, if a few do, that hold more of the squared residuals than all others."""
        squares = self.reference.residuals**2
        first = np.argsort(-squares, kind="stable")[:FEW_WILD]
        first = first[self.reference.weights[first] == 0]
        enough = 2 * squares[first].cumsum() > squares.sum()
        return np.isin(np.arange(len(squares)), first[: enough.argmax() + 1] if enough.any() else [])

    @cached_property
    def _strata(self) -> Integers:
        return strata(self.sample.sizes, self.sample.y - self.reference.residuals)

    def _tester(self, design: Floats, groups: Integers) -> ResidualTests:
        return ResidualTests(design, self.weights, groups, self.permutations, self.seed)

    @cached_property
    def _resistant(self) -> ResidualTests:
        """A predictor's wrong cell is clipped: it would otherwise stand in for the whole predictor."""
        design = self.sample.design
        counted = design[self.reference.weights > 0]
        return self._tester(np.clip(design, counted.min(axis=0), counted.max(axis=0)), self._strata)

    def _tied(self, scores: Floats) -> Floats:
        """Equal values in a stratum get one score. Among zeros, residuals would only trace the predictors."""
        return pd.Series(scores).groupby([self._strata, self.sample.y]).transform("mean").to_numpy()

    @cached_property
    def _ranks(self) -> Floats:
        return self._tied(midranks(self.reference.residuals))

    @cached_property
    def tests(self) -> dict[str, Test]:
        sample, plain = self.sample, self._tester(self.sample.design, self._strata)
        classic = plain.shuffled(self.ols.residuals)
        if "statistic" in classic:
            classic |= plain.cliff_ord(float(classic["statistic"]))
        alone = self._tester(sample.design[:, :1], strata(sample.sizes, np.zeros(len(sample.y))))
        return {
            "rank_moran_before": alone.shuffled(midranks(sample.y)),
            "moran": classic,
            "rank_moran": self._resistant.shuffled(self._ranks),
            "robust_moran": self._resistant.shuffled(self._tied(np.clip(self.scores, -CLIP, CLIP))),
        }

    @property
    def verdict(self) -> Remainder:
        before, after = (
            float(self.tests[it].get("p_value", np.nan)) for it in ("rank_moran_before", "rank_moran")
        )
        if np.isnan(after):
            return Remainder.NOT_TESTED
        if after <= ALPHA:
            return Remainder.STILL_CLUSTERED if before <= ALPHA else Remainder.NEWLY_CLUSTERED
        return Remainder.NO_LONGER_CLUSTERED if before <= ALPHA else Remainder.NOT_CLUSTERED

    @property
    def is_clustered(self) -> bool:
        return self.verdict in (Remainder.STILL_CLUSTERED, Remainder.NEWLY_CLUSTERED)

    @cached_property
    def zones(self) -> Zones | None:
        """Zones' own shuffles know nothing of the fit, so they are sought only where the rank test agrees."""
        if not self.is_clustered:
            return None
        data = self.sample.dataset
        scores = pd.Series(self._ranks, data.ids[self.sample.used], name="residual")
        # The usual rank of a skewed count follows size and fitted value, which are clustered.
        # The few largest cities have no usual rank but their own, and keep it.
        usual = scores.groupby(self._strata).transform("mean")
        scores -= usual.where(np.bincount(self._strata)[self._strata] >= LEAST_STRATUM, scores.mean())
        left = Dataset.of(scores.reindex(data.ids), data.population)
        return zones(replace(left, places=data.places), self.adjacency, seed=self.seed)
