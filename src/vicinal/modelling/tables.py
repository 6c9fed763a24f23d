"""A model's results as tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from vicinal.data.codes import Estimator, Reason, Remainder
from vicinal.errors import NotApplicableError
from vicinal.frames import Floats
from vicinal.modelling.diagnostics import lagrange_tests
from vicinal.modelling.model import Model
from vicinal.modelling.sample import Sample
from vicinal.modelling.spatial import Fit, LagFit, fit_error, fit_lag, impacts

CONSTANT = "(constant)"
SPATIAL_TERMS = {Estimator.ERROR: "(lambda)", Estimator.LAG: "(rho)"}
COLUMNS = {
    "summary": "n verdict before after p_value fits_differ recommended reason",
    "coefficients": "estimator term estimate std_error p_value reason",
    "fits": "estimator r_squared log_likelihood aic reason",
    "tests": "test statistic expected p_value z_score p_normal reason",
    "impacts": "term effect estimate std_error",
    "residuals": "id fitted residual robust_fitted robust_residual score weight pull parts wild zone reason",
    "zones": "zone side name places population residual p_value first_id second_id third_id",
}
Rows = Iterator[dict[str, Any]]


def model_tables(model: Model) -> dict[str, pd.DataFrame]:
    """By the names of `COLUMNS`."""
    sample = model.sample
    if sample.reason:
        summary = {"n": sample.used.sum(), "verdict": Remainder.NOT_TESTED, "reason": sample.reason}
        found = {"summary": [summary], "residuals": sample.by_place()}
    else:
        found = {name: getattr(tables, name)() for tables in [_Tables(model, sample)] for name in COLUMNS}
    frames = {name: pd.DataFrame(found.get(name)).reindex(columns=it.split()) for name, it in COLUMNS.items()}
    for frame in frames.values():
        for name in {"reason", "verdict", "recommended", "estimator"}.intersection(frame):
            frame[name] = pd.array([str(it) if isinstance(it, str) else "" for it in frame[name]], "str")
        for name in {"fits_differ", "parts", "wild"}.intersection(frame):
            frame[name] = frame[name].eq(True)
    frames["residuals"]["zone"] = frames["residuals"]["zone"].astype("Int64")
    return frames


@dataclass(frozen=True)
class _Tables:
    model: Model
    sample: Sample

    @cached_property
    def attempts(self) -> dict[Estimator, Fit | str]:
        """Each spatial fit, or the reason why there is none."""
        found: dict[Estimator, Fit | str] = {}
        for estimator, fit in ((Estimator.ERROR, fit_error), (Estimator.LAG, fit_lag)):
            try:
                found[estimator] = self.untestable or fit(*self.sample.as_given, self.model.weights)
            except NotApplicableError as error:
                found[estimator] = str(error)
        return found

    @property
    def untestable(self) -> str:
        return str(self.model.tests["moran"].get("reason", ""))

    @property
    def spatial(self) -> dict[Estimator, Fit]:
        return {estimator: fit for estimator, fit in self.attempts.items() if isinstance(fit, Fit)}

    @property
    def terms(self) -> list[Any]:
        return [CONSTANT, *self.sample.dataset.values.columns[self.sample.kept[1:]]]

    def summary(self) -> Rows:
        model = self.model
        before, after = model.tests["rank_moran_before"], model.tests["rank_moran"]
        # The spatial models rest on squares too, so a few wild places would decide them.
        if model.is_clustered and self.spatial and not model.wild.any():
            recommended = min(self.spatial, key=lambda it: self.spatial[it].aic)
        else:
            recommended = Estimator.ROBUST if model.misled or model.wild.any() else Estimator.OLS
        yield {
            "n": len(self.sample.y),
            "verdict": model.verdict,
            "before": before.get("statistic"),
            "after": after.get("statistic"),
            "p_value": after.get("p_value"),
            "fits_differ": model.differ,
            "recommended": recommended,
            "reason": after.get("reason"),
        }

    def coefficients(self) -> Rows:
        sample, (n, p) = self.sample, self.sample.design.shape
        for estimator, line in ((Estimator.OLS, self.model.ols), (Estimator.ROBUST, self.model.robust)):
            if line:
                estimates, errors = sample.in_units(line.estimates, line.covariances)
                tails = stdtr(n - p, -np.abs(estimates / errors))
                yield from self._terms(estimator, self.terms, estimates, errors, tails)
        for estimator, fit in self.spatial.items():
            estimates, errors = (
                np.r_[fit.estimates, fit.parameter],
                np.r_[fit.std_errors, fit.parameter_error],
            )
            terms = [*self.terms, SPATIAL_TERMS[estimator]]
            yield from self._terms(estimator, terms, estimates, errors, ndtr(-np.abs(estimates / errors)))

    def _terms(
        self, estimator: Estimator, terms: list[Any], estimates: Floats, errors: Floats, tails: Floats
    ) -> Rows:
        for row in zip(terms, estimates, errors, 2 * tails, strict=True):
            yield dict(zip(COLUMNS["coefficients"].split(), (estimator, *row), strict=False))
        for at, reason in sorted(self.sample.dropped.items()):
            yield {"estimator": estimator, "term": self.sample.dataset.values.columns[at], "reason": reason}

    def fits(self) -> Rows:
        (n, p), left = self.sample.design.shape, np.mean(self.model.ols.residuals**2)
        likelihood = -n / 2 * (np.log(2 * np.pi * left) + 1) - n * np.log(self.sample.unit)
        figures = {"r_squared": 1 - left / self.sample.y.var(), "aic": 2 * p - 2 * likelihood}
        yield {"estimator": Estimator.OLS, "log_likelihood": likelihood, **figures}
        yield {"estimator": Estimator.ROBUST, "reason": "" if self.model.robust else Reason.TIES}
        for estimator, fit in self.attempts.items():
            if isinstance(fit, Fit):
                yield {"estimator": estimator, "log_likelihood": fit.log_likelihood, "aic": fit.aic}
            else:
                yield {"estimator": estimator, "reason": fit}

    def tests(self) -> Rows:
        yield from ({"test": name, **test} for name, test in self.model.tests.items())
        if not self.untestable:
            for name, (statistic, p) in lagrange_tests(
                self.sample.y, self.sample.design, self.model.weights
            ).items():
                yield {"test": f"lm_{name}", "statistic": statistic, "p_value": p}

    def impacts(self) -> Rows:
        if isinstance(fit := self.attempts[Estimator.LAG], LagFit):
            found = impacts(fit, np.random.default_rng(self.model.seed))
            for at, term in enumerate(self.terms[1:], 1):
                for effect in ("direct", "indirect", "total"):
                    estimate, error = (getattr(found, effect + it)[at] for it in ("", "_errors"))
                    yield {"term": term, "effect": effect, "estimate": estimate, "std_error": error}

    def residuals(self) -> pd.DataFrame:
        model, y = self.model, self.sample.as_given[0]
        columns: dict[str, Floats] = {}
        for prefix, line in (("", model.ols), ("robust_", model.robust)):
            if line:
                left = self.sample.unit * line.residuals
                columns |= {f"{prefix}fitted": y - left, f"{prefix}residual": left}
        if model.robust:
            columns |= {"weight": model.robust.weights, "pull": model.pulls}
        table = self.sample.by_place(**columns, score=model.scores, parts=model.parting, wild=model.wild)
        if model.zones:
            table["zone"] = table["id"].map(model.zones.members.set_index("id")["zone"])
        return table

    def zones(self) -> pd.DataFrame | None:
        if not self.model.zones:
            return None
        medians = (
            self.residuals().groupby("zone")["robust_residual" if self.model.robust else "residual"].median()
        )
        return self.model.zones.zones.assign(residual=medians.to_numpy())
