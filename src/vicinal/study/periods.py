"""The key `periods`: which of the tables' periods a study reads."""

from collections.abc import Collection
from datetime import date
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from vicinal.data.periods import Period, read_period
from vicinal.study.section import Section


def period_of(text: str) -> Period:
    period = read_period(text)
    if period is None:
        raise ValueError(f"{text!r} is no period. Write 2020, 2020-Q1, 2020-03 or 2020-03-31")
    return period


def _spelt(given: Any) -> Any:
    return str(given) if isinstance(given, date) else given


PeriodText = Annotated[str, BeforeValidator(_spelt), AfterValidator(lambda text: str(period_of(text)))]


class PeriodRange(Section):
    """The periods between two inclusive limits. Years also take in their quarters, months and dates."""

    from_: PeriodText | None = Field(None, alias="from")
    """The first period."""
    to: PeriodText | None = None
    """The last period."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if not (self.from_ or self.to):
            raise ValueError("a range of periods needs `from`, `to` or both")
        if self.from_ and not self.holds(period_of(self.from_)):
            raise ValueError("`from` is after `to`; swap them")
        return self

    def holds(self, period: Period) -> bool:
        first, last = (period_of(text) if text else None for text in (self.from_, self.to))
        started = first is None or period.start >= first.start
        return started and (last is None or period.within(last.frequency).start <= last.start)


Periods = PeriodRange | Annotated[list[PeriodText], Field(min_length=1)] | None


def chosen(periods: Periods, offered: Collection[Period]) -> set[Period]:
    """Of periods of several kinds, those of the kind in which `periods` is written, if there are any."""
    if periods is None:
        return set(offered)
    if isinstance(periods, PeriodRange):
        named = {period_of(text) for text in (periods.from_, periods.to) if text}
        kept = set(filter(periods.holds, offered))
    else:
        named = set(map(period_of, periods))
        frequencies = {it.frequency for it in named}
        kept = {it for it in offered if named & {it, *map(it.within, frequencies)}}
    kinds = {it.kind for it in named}
    return {it for it in kept if it.kind in kinds} or kept
