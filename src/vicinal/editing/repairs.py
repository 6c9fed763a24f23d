"""Named faults of cells. Each proposes a repair, and is weighed by how much likelier that makes the row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from vicinal.data.codes import Fault
from vicinal.editing.law import Cells, Forecasts, Law
from vicinal.editing.rows import regress
from vicinal.editing.sheet import Around, Sheet
from vicinal.frames import Flags, Floats
from vicinal.outliers.student import TINY

# The share of rows that have each fault, before any figure is seen. They are not learnt from the table.
FACTORS = (
    (Fault.DECIMAL_SLIP, 3e-3, (10, 0.1)),
    (Fault.DECIMAL_SLIP, 2e-4, (100, 0.01, 1000, 0.001)),
    (Fault.WRONG_FACTOR, 2e-3, (2,)),
    (Fault.WRONG_FACTOR, 3e-4, (0.5,)),
    (Fault.WRONG_FACTOR, 5e-5, (-1,)),
)
ANY_FACTOR, TRANSPOSED, FIRST_DIGIT = 1.5e-4, 1e-3, 4e-5
ZERO, NINES, EXCHANGED_COLUMNS = 2e-3, 2e-4, 2e-3
# A real shock can double a figure since last time, and in a narrower table little else would show it.
NARROW = 4
# Zeros are as natural after a value as anywhere once one in so many of them is new.
FALLS = 3
CODES = np.array([-1, -9, -99, 99.9, *(sign * (10.0**n - 1) for n in range(3, 10) for sign in (1, -1))])


@dataclass(frozen=True)
class Repair:
    """One explanation for each of some cells."""

    kind: Fault
    log_prior: float
    values: Floats
    """NaN where the fault does not tell what the value was."""
    gains: list[Floats]
    """Its log Bayes factor under each law; NaN where it does not apply."""
    log_opposite: float | None = None
    """The log prior of the fault that undoes this one, if it is another."""


def repairs(
    sheet: Sheet, laws: list[Forecasts], cells: Cells, shown: Flags, zeros: list[Floats], is_dated: bool
) -> Iterator[Repair]:
    """Of the `cells`. `zeros` has each law's `zero_chances`, unless no value is zero."""
    rows, columns = cells
    p = sheet.values.shape[1]
    seen = sheet.values[cells]
    values = np.where((seen == 0) | sheet.common[cells], np.nan, seen)
    here = [law.at(cells) for law in laws]
    as_is, unknown = [law.log_density(seen) for law in here], np.full(seen.shape, np.nan)

    def replaced(kind: Fault, prior: float, repaired: Floats, stretch: float = 1) -> Repair:
        gains = [
            law.log_density(repaired) - np.log(stretch) - it for law, it in zip(here, as_is, strict=True)
        ]
        return Repair(kind, np.log(prior / p), repaired, gains)

    priors = {factor: prior for _, prior, factors in FACTORS for factor in factors}
    for kind, prior, factors in FACTORS:
        narrow = min(1, p / NARROW) if kind == Fault.WRONG_FACTOR and is_dated else 1
        for factor in factors:
            repair = replaced(kind, prior * narrow, values / factor, abs(factor))
            # Only what would be probable is held back, so that fainter doublings keep their rank.
            eased = -np.log(narrow) * expit(-2 * (repair.log_prior + repair.gains[-1] + 1))
            repair = replace(repair, gains=[it + eased for it in repair.gains])
            yield replace(repair, log_opposite=np.log(priors[1 / factor] * narrow / p))

    step = sheet.step[columns]
    first = 10 ** np.floor(np.log10(np.abs(values)) + 1e-12)
    digits = [np.floor(np.abs(values) / first * 10**it + 1e-9) % 10 for it in range(3)]
    for at in range(2):
        place, change = first / 10**at, digits[at + 1] - digits[at]
        change = np.where((change != 0) & (place > 5 * step), change, np.nan)
        yield replaced(Fault.WRONG_DIGIT, TRANSPOSED, values + np.sign(values) * change * 0.9 * place)
    # A transposition may have put a zero in front.
    moved = np.where(first >= step / 2, 9 * digits[0] * first, np.nan)
    yield replaced(Fault.WRONG_DIGIT, TRANSPOSED, values + np.sign(values) * moved)
    # Of the other first digits, only the one nearest to the forecast can matter much.
    bend, centre = here[-1].bend, here[-1].centres[0]
    expected = np.abs(np.sinh(centre.clip(-300, 300)) * bend)
    change = (digits[0] + np.round((expected - np.abs(values)) / first)).clip(1, 9) - digits[0]
    change[change == 0] = np.nan
    yield replaced(Fault.WRONG_DIGIT, FIRST_DIGIT, values + np.sign(values) * change * first)

    away = np.arcsinh(values / bend) - centre
    anywhere = -np.log(2 * np.pi * (1 + (away / 2) ** 2) * np.hypot(values, bend))
    yield Repair(Fault.WRONG_FACTOR, np.log(ANY_FACTOR / p), unknown, [anywhere - it for it in as_is])

    is_code = np.isin(seen, CODES)
    gains = [np.where(is_code, -it - np.log(np.maximum(step, 0.1)), np.nan) for it in as_is]
    yield Repair(Fault.MISSING_CODE, np.log(NINES / p / 5), unknown, gains)
    if zeros:
        gains = [-np.log(it[cells]) for it in zeros]
        yield Repair(Fault.MISSING_CODE, np.log(ZERO / p), unknown, gains)

    for side in (-1, 1) if p > 1 else ():
        beside = rows, (columns + side).clip(0, p - 1)
        other = sheet.values[beside]
        other = np.where((other == seen) | (other == 0), np.nan, other)
        gains = [
            _exchange_gain(law, own_law, cells, beside, values, other, shown, it)
            for law, own_law, it in zip(laws, here, as_is, strict=True)
        ]
        yield Repair(Fault.EXCHANGED_COLUMNS, np.log(EXCHANGED_COLUMNS / (p - 1)), other, gains)


def _exchange_gain(
    law: Forecasts,
    own_law: Law,
    here: Cells,
    there: Cells,
    own: Floats,
    other: Floats,
    shown: Flags,
    as_is: Floats,
) -> Floats:
    """Each forecast follows the repair of the other cell, if it rests on that."""
    link, other_law = law.precision[here[1], there[1]], law.at(there)
    gain = -as_is - other_law.log_density(other)
    sides = (own_law, here, own), (other_law, there, other)
    for (first, a, old), (second, b, new) in (sides, sides[::-1]):
        moved = np.arcsinh(old / second.bend) - np.arcsinh(new / second.bend)
        gain += first.log_density(new, -link / law.precision[a[1], a[1]] * moved * shown[b])
    # What the two forecasts owe to each other would count twice.
    overlap = np.abs(link) / np.sqrt(law.precision[here[1], here[1]] * law.precision[there[1], there[1]])
    return gain / (1 + overlap * shown[here] * shown[there])


def zero_chances(sheet: Sheet, law: Forecasts, past: Floats) -> Floats:
    """At each zero, the chance of a true one: a small value rounded, or a kind of place that has none."""
    chances = np.full(sheet.values.shape, np.nan, order="F")
    for at, part in sheet.by_columns():
        rows, columns = zeros = np.nonzero(part.values == 0)
        if len(rows):
            own = law.at((rows, columns + at.start))
            chances[:, at][zeros] = _zero_chances(part, own, law.centre[:, at], past[..., at])
    return chances


def _zero_chances(sheet: Sheet, law: Law, centre: Floats, past: Floats) -> Floats:
    """One for each zero. `law` is that of those cells."""
    known, zeros = np.isfinite(sheet.values), sheet.values == 0
    columns = np.nonzero(zeros)[1]
    half = sheet.scaled(np.maximum(sheet.step, sheet.event) / 2)[zeros]
    rounded = law.below(half) - law.below(-half)

    # A logistic regression, since zeros come where places are small and values low.
    count = zeros.sum(axis=0)
    odds = np.broadcast_to(np.log((count + 0.5) / (known.sum(axis=0) - count + 0.5)), zeros.shape)
    nearby = Around(sheet, known * 1.0).means(zeros * 1.0, 2)[0]
    for _ in range(5):
        chance = expit(odds)
        weight = chance * (1 - chance) + 1e-9
        working = odds + (zeros - chance) / weight
        odds = regress([sheet.size, centre, nearby], working, weight * known, ridge=1).clip(-12, 6)
    others = np.maximum(count - 0.9, 0) / np.maximum(count, 1)
    # A few zeros are natural only where values are low. So many that they cannot be faults are so anywhere.
    lowest = np.nanquantile(np.where(zeros, np.nan, np.abs(sheet.values)), 0.02, axis=0)
    many = expit((count / known.sum(axis=0) - 0.03) / 0.005)
    natural = np.minimum(0.02 + many[columns] + 5 * law.below(sheet.scaled(lowest)[columns]), 1)
    of_kind = (sheet.admits_zero * others)[columns] * natural * expit(odds[zeros]) + 0.02 * nearby[zeros] ** 2
    if not len(past):
        return rounded + of_kind + TINY

    # Lasting zeros excuse no place that had a value. Only other places' falls to zero do.
    series = np.concatenate([[sheet.values], past])
    had = np.abs(past) > 0
    falls = (had & (series[:-1] == 0)).sum(axis=(0, 1))
    # This period's falls may all be faults, unless they are too many.
    new = (had[0] & zeros).sum(axis=0)
    falls = falls - new * expit((0.03 - new / known.sum(axis=0)) / 0.005)
    lasting = (zeros & (past[0] == 0)).sum(axis=0)
    of_kind *= np.where(had[0], np.minimum(FALLS * falls / (len(past) * lasting + 1), 1), 1)[zeros]
    return np.where(past[0][zeros] == 0, 1, rounded + of_kind + TINY)
