"""What is said of one model. It describes places and names no cause."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.data.codes import Estimator, Remainder
from vicinal.frames import Flags, Floats
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Paragraph
from vicinal.report.measure import Measure
from vicinal.report.results import Indicator, Results, Row, rows_of
from vicinal.report.wording import NO_BREAK, Wording

# A smaller change in Moran's I is called none.
NOTABLE_CHANGE = 0.05
# Half of a 95% interval, in standard errors.
REACH = 1.96
# Two fits whose AIC differs by less are about as good.
CLOSE_AIC = 2


@dataclass(frozen=True)
class Answer:
    results: Results
    say: Wording
    summary: Row
    number: int

    def rows(self, table: str) -> pd.DataFrame:
        rows = self.results.tables[table]
        return rows[rows["model"] == self.summary.model]

    @cached_property
    def explained(self) -> Indicator:
        return self.results.indicators[self.results.study["models"][self.summary.model]["explain"]]

    @cached_property
    def predictors(self) -> list[Indicator]:
        """Those that are fitted, or else all."""
        names = dict.fromkeys(self.results.study["models"][self.summary.model]["by"])
        return [self.results.indicators[it] for it in names if it not in self.dropped]

    @cached_property
    def dropped(self) -> dict[str, str]:
        return {row.term: row.reason for row in rows_of(self.rows("coefficients")) if row.reason}

    @cached_property
    def words(self) -> dict[str, str]:
        return {"indicator": labels(self.say, [self.explained]), "by": labels(self.say, self.predictors)}

    @property
    def is_fitted(self) -> bool:
        return bool(self.summary.recommended)

    @cached_property
    def places(self) -> pd.DataFrame:
        """By unit. `fitted` and `residual` are the robust fit's, if there is one."""
        rows = self.rows("residuals").set_index("id").reindex(self.results.ids).reset_index(drop=True)
        return rows.assign(**{it: rows[f"robust_{it}"].fillna(rows[it]) for it in ("fitted", "residual")})

    @cached_property
    def few(self) -> Flags:
        return self.results.few_cases()[self.explained.position]

    @cached_property
    def fits(self) -> dict[str, Row]:
        return {row.estimator: row for row in rows_of(self.rows("model_fits"))}

    def finding(self) -> Paragraph:
        say, row = self.say, self.summary
        if row.verdict == Remainder.NOT_TESTED:
            lead = say("models.not_tested", **self.words)
            return Paragraph(say("models.why_not", reason=say.reason(row.reason)), lead)
        change = row.after - row.before
        key = row.verdict
        if key == Remainder.STILL_CLUSTERED and abs(change) >= NOTABLE_CHANGE:
            key = "less_clustered" if change < 0 else "more_clustered"
        figures = {"before": say.number(row.before, 2), "after": say.number(row.after, 2)}
        lead = say(f"models.verdict.{key}", **self.words, **figures, count=len(self.predictors))
        first = self.rows("residual_zones").groupby("side").head(1)
        where = (say(f"models.where.{it.side}", name=self.zone_name(it)) for it in rows_of(first))
        return Paragraph(sentences(say("models.scale"), *where), lead)

    def zone_name(self, zone: Row) -> str:
        return self.say.listing(
            self.results.name_of(it) for it in (zone.first_id, zone.second_id, zone.third_id) if it
        )

    def coverage(self) -> Iterator[str]:
        say = self.say
        yield say("models.used", used=self.summary.n, total=len(self.results.ids))
        for name, reason in self.dropped.items():
            yield say(
                "models.dropped",
                indicator=labels(say, [self.results.indicators[name]]),
                reason=say.reason(reason),
            )
        for name, fit in self.fits.items():
            if fit.reason:
                yield say("models.no_fit", fit=say(f"models.fit.{name}"), reason=say.reason(fit.reason))

    def recommendation(self) -> Paragraph:
        say, chosen = self.say, self.summary.recommended
        if wild := self._named(self.places["wild"].to_numpy(bool)):
            why = say("models.why.wild", places=wild)
        elif chosen in (Estimator.ERROR, Estimator.LAG):
            is_close = abs(self.fits[Estimator.ERROR].aic - self.fits[Estimator.LAG].aic) < CLOSE_AIC
            why = sentences(say(f"models.why.{chosen}"), say("models.why.close") if is_close else "")
        else:
            why = ""
        is_clustered = self.summary.verdict in (Remainder.STILL_CLUSTERED, Remainder.NEWLY_CLUSTERED)
        is_narrow = is_clustered and chosen in (Estimator.OLS, Estimator.ROBUST)
        text = sentences(why, self._comparison(), say("models.why.narrow") if is_narrow else "")
        return Paragraph(text, say(f"models.use.{chosen}"))

    def _comparison(self) -> str:
        if self.fits[Estimator.ROBUST].reason:
            return ""
        if not self.summary.fits_differ:
            return self.say("models.agree")
        named = self._named(self.places["parts"].to_numpy(bool))
        return self.say("models.parted", places=named) if named else self.say("models.differ")

    def _named(self, marked: Flags) -> str:
        units = self.places[marked].sort_values("pull", ascending=False, kind="stable").index
        return self.say.listing(self.results.names[units].tolist(), table="residuals") if len(units) else ""

    def step(self, predictor: Indicator) -> float:
        """A round amount of a predictor: the largest power of ten within its interquartile range."""
        values: Floats = self.results.values[predictor.position]
        usual = np.ptp(np.nanquantile(values, [0.25, 0.75])) or np.nanmax(values) - np.nanmin(values)
        return float(10 ** np.floor(np.log10(usual)))

    def difference(self, amount: float, indicator: Indicator) -> str:
        """Percentages differ by points."""
        say, unit = self.say, indicator.measure.unit
        if unit == "%":
            return say("models.points", value=amount, count=float(f"{abs(amount):.3g}"))
        if indicator.measure.is_money:
            return say.quantity(amount, Measure.of(np.array([amount]), unit))
        return f"{say.number(amount)}{NO_BREAK}{unit}" if unit else say.number(amount)

    def slopes(self) -> Iterator[Paragraph]:
        """Those of the recommended fit. The lag model's are its total impacts."""
        say, chosen = self.say, self.summary.recommended
        if chosen == Estimator.LAG:
            rows = self.rows("impacts").query("effect == 'total'")
        else:
            rows = self.rows("coefficients").query("estimator == @chosen")
        by_term = {row.term: row for row in rows_of(rows)}
        plain = {row.term: row for row in rows_of(self.rows("coefficients").query("estimator == 'ols'"))}
        for predictor in self.predictors:
            row, step = by_term[predictor.name], self.step(predictor)
            text = say(
                f"models.slope.{('unclear', 'higher', 'lower')[_direction(row)]}",
                indicator=self.words["indicator"],
                predictor=labels(say, [predictor]),
                step=self.difference(step, predictor),
                amount=self.difference(abs(row.estimate) * step, self.explained),
            )
            is_reversed = chosen != Estimator.ROBUST and _direction(row) * _direction(plain[row.term]) < 0
            yield Paragraph(sentences(text, say("models.slope.reversed") if is_reversed else ""))


def _direction(row: Row) -> int:
    """The sign of an estimate, or 0 if its margin reaches zero."""
    return int(np.sign(row.estimate)) if abs(row.estimate) > REACH * row.std_error else 0
