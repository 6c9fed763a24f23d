"""The z-score of a classic test after any one change or removal, at constant cost each.

Moran, Geary and G depend on the values only through seven sums, `Sums`. Nothing found here is published as a
witness before `dependence.moments` has recomputed it from scratch.
"""

import numpy as np

from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel

# x'Wx, t'x, t'x^2 and the first four power sums, where t is each unit's total weight.
Sums = tuple[float, float, float, float, float, float, float]
# n, S0, and the two sums of squares that the weights split into: over units and over links.
Frame = tuple[float, float, float, float]
# Indicators of Geary's c, of G, and of the normality assumption. All zero is Moran under randomisation.
Form = tuple[float, float, float]

# A variance below this share of its own terms is rounding error.
VANISHING = 1e-13
# A unit with this share of the fourth powers leaves mostly rounding error when it is subtracted.
DWARFING = 1 - 1e-6


@kernel()
def _frame(n: float, s0: float, s1: float, s2: float) -> Frame:
    unevenness = max(0.0, s2 - 4 * s0 * s0 / n)
    return n, s0, unevenness, s1 / 2 - s0 * s0 / (n * (n - 1)) - unevenness / (2 * (n - 2))


@kernel(fastmath=REORDER_SUMS, forceinline=True)
def _score(sums: Sums, frame: Frame, form: Form, origin: float) -> tuple[float, float]:
    """The z-score, and the statistic less its null mean. `origin` was subtracted from the values."""
    cross, linear, square, p1, p2, p3, p4 = sums
    n, s0, unevenness, link_squares = frame
    geary, getis, gaussian = form
    mean = p1 / n
    m2 = p2 - mean * p1
    m3 = p3 - mean * (3 * p2 - 2 * mean * p1)
    m4 = p4 - mean * (4 * p3 - mean * (6 * p2 - 3 * mean * p1))
    m4 = 3 * (n - 1) / (n * (n + 1)) * m2 * m2 if gaussian else m4
    level = getis * (origin + mean)
    excess = (
        cross
        + mean * (mean * s0 - linear)
        + s0 * m2 / (n * (n - 1))
        + level * (linear - 2 * mean * s0)
        - geary * (square / 2 + mean * (mean * s0 - linear) - s0 * m2 / n)
    )
    spread = m4 - m2 * m2 / n
    slope = 1 / (n - 2) + geary / 2
    by_unit = slope * (slope * spread - 2 * level * m3) + level * level * m2
    by_pair = m2 * m2 * (1 - 1 / (n * (n - 1))) - m4 - 2 * spread / (n - 2)
    variance = unevenness * by_unit / (n - 1) + 2 * link_squares * by_pair / (n * (n - 3))
    variance = variance if variance > VANISHING * (s0 / n) ** 2 * m2 * m2 / n else np.nan
    divisor = n * (n - 1) * level * level - m2 if getis else s0 * m2 / (1 - n if geary else n)
    return excess / np.sqrt(variance), excess / divisor


@kernel(fastmath=REORDER_SUMS, forceinline=True)
def _with(sums: Sums, x: float, lag: float, total: float, sign: float) -> Sums:
    """The sums with one unit's terms added or taken away."""
    s = sign * x
    cross, linear, square, p1, p2, p3, p4 = sums
    return (
        cross + s * lag,
        linear + s * total,
        square + s * x * total,
        p1 + s,
        p2 + s * x,
        p3 + s * x * x,
        p4 + s * x * x * x,
    )


@kernel(fastmath=REORDER_SUMS)
def _centred(values: Floats, alive: Flags) -> tuple[Floats, int, float, float]:
    """Values within [-1, 1], the most extreme unit, and the origin and scale used.

    The origin ignores that unit, so that the others keep their digits however wild it is.
    """
    count, low, high = 0, 0, 0
    mean, lowest, highest = 0.0, np.inf, -np.inf
    for i in range(len(values)):
        if alive[i]:
            count += 1
            mean += values[i] / len(values)
            if values[i] < lowest:
                low, lowest = i, values[i]
            if values[i] > highest:
                high, highest = i, values[i]
    mean *= len(values) / count
    top = high if highest - mean >= mean - lowest else low
    origin = 0.0
    for i in range(len(values)):
        origin += values[i] / (count - 1) if alive[i] and i != top else 0.0
    scale = highest - lowest if highest > lowest else 1.0
    x = np.empty(len(values))
    for i in range(len(values)):
        x[i] = (values[i] - origin) / scale if alive[i] else 0.0
    return x, top, origin, scale


@kernel(fastmath=REORDER_SUMS)
def scan_changes(
    indptr: Integers,
    indices: Integers,
    both_ways: Floats,
    totals: Floats,
    weight_sums: Frame,
    form: Form,
    values: Floats,
    new: Floats,
) -> tuple[float, Floats, Floats]:
    """Today's z-score; and the z-score and departure from the null mean if `values[i]` became `new[k, i]`.

    `both_ways` is W + W' in CSR form, and `weight_sums` is (n, S0, S1, S2).
    """
    frame = _frame(*weight_sums)
    x, top, origin, scale = _centred(values, np.ones(len(values), np.bool_))
    wildest, x[top] = x[top], 0.0
    lags = np.empty(len(x))
    rest = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for i in range(len(x)):
        lag = 0.0
        for link in range(indptr[i], indptr[i + 1]):
            lag += both_ways[link] * x[indices[link]]
        lags[i] = lag
        rest = _with(rest, x[i], lag / 2, totals[i], 1.0)
    for link in range(indptr[top], indptr[top + 1]):
        lags[indices[link]] += both_ways[link] * wildest
    sums = _with(rest, wildest, lags[top], totals[top], 1.0)
    z, departure = np.empty(new.shape), np.empty(new.shape)
    for k in range(len(new)):
        targets, z_row, departure_row = new[k], z[k], departure[k]
        for i in range(len(x)):
            # Subtracting the wildest unit would cancel the others away: its terms were never added to `rest`.
            others = _with(rest if i == top else sums, x[i], lags[i], totals[i], -1.0)
            changed = _with(others, (targets[i] - origin) / scale, lags[i], totals[i], 1.0)
            z_row[i], departure_row[i] = _score(changed, frame, form, origin / scale)
    return _score(sums, frame, form, origin / scale)[0], z, departure


@kernel()
def _row_factors(indptr: Integers, indices: Integers, given: Floats, by_row: bool, alive: Flags) -> Floats:
    """What each unit's weights are multiplied by. New islands are struck from `alive`."""
    factors = np.empty(len(alive))
    settled = False
    while not settled:
        settled = True
        for i in range(len(alive)):
            total = 0.0
            for link in range(indptr[i], indptr[i + 1]):
                total += given[link] * alive[indices[link]]
            if alive[i] and total == 0:
                alive[i] = settled = False
            factors[i] = (1 / total if by_row else 1.0) if alive[i] else 0.0
    return factors


@kernel(fastmath=REORDER_SUMS)
def scan_removals(
    indptr: Integers,
    indices: Integers,
    given: Floats,
    received: Floats,
    by_row: bool,
    form: Form,
    values: Floats,
    alive: Flags,
    z: Floats,
) -> tuple[float, float, int]:
    """The z-score and departure of the units in `alive`, restandardised; and one that dwarfs them, or -1.

    `given` and `received` are the raw weights of each link, in both directions. Islands are struck from
    `alive`. Unless it is empty, `z` gets the score without each unit, taking S1 and S2 to stay as they are.
    """
    factors = _row_factors(indptr, indices, given, by_row, alive)
    n = 0.0
    for i in range(len(alive)):
        n += alive[i]
    if n < 4:
        return np.nan, np.nan, -1
    x, top, origin, scale = _centred(values, alive)
    rows = np.empty((len(x), 3))
    sums = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    s0 = s1 = s2 = 0.0
    for i in range(len(x)):
        weight = lag = square_lag = total = 0.0
        for link in range(indptr[i], indptr[i + 1]):
            j = indices[link]
            out = factors[i] * given[link] * alive[j]
            both = out + factors[j] * received[link] * alive[i]
            weight += out
            lag += out * x[j]
            square_lag += out * x[j] * x[j]
            total += both
            s1 += both * both / 2
        rows[i, 0], rows[i, 1], rows[i, 2] = weight, lag, square_lag
        s0 += weight
        s2 += total * total
        sums = _with(sums, x[i], lag, total, 1.0)
    frame = _frame(n, s0, s1, s2)
    rest = np.empty((4, len(z)))
    for i in range(len(z)):
        weight, lag, square_lag = rows[i, 0], rows[i, 1], rows[i, 2]
        cross, linear, square = _with(sums, x[i], lag, weight, -1.0)[:3]
        linear, square, left = linear - lag, square - square_lag, s0 - weight
        for link in range(indptr[i], indptr[i + 1]):
            j = indices[link]
            share = factors[j] * received[link]
            if by_row and share < 1 - VANISHING:
                # The neighbour's other links take over this one's share.
                gain = share / (1 - share)
                cross += gain * x[j] * (rows[j, 1] - x[i])
                linear += gain * (rows[j, 1] - x[i])
                square += gain * (rows[j, 2] - x[i] * x[i])
            else:
                cross -= share * x[j] * x[i]
                linear -= share * (x[j] + x[i])
                square -= share * (x[j] * x[j] + x[i] * x[i])
                left -= share
        rest[0, i], rest[1, i], rest[2, i], rest[3, i] = cross, linear, square, left
    # A loop of its own, which vectorises.
    for i in range(len(z)):
        p1, p2, p3, p4 = _with(sums, x[i], 0.0, 0.0, -1.0)[3:]
        smaller = (n - 1, rest[3, i], frame[2], frame[3])
        score = _score((rest[0, i], rest[1, i], rest[2, i], p1, p2, p3, p4), smaller, form, origin / scale)[0]
        z[i] = score if alive[i] else np.nan
    score, departure = _score(sums, frame, form, origin / scale)
    return score, departure, top if x[top] ** 4 > DWARFING * sums[6] else -1


@kernel()
def keep_apart(indptr: Integers, indices: Integers, candidates: Integers) -> Flags:
    """Which candidates to keep, in order, so that none of those kept are neighbours."""
    blocked, kept = np.zeros(len(indptr), np.bool_), np.zeros(len(candidates), np.bool_)
    for place, unit in enumerate(candidates):
        if not blocked[unit]:
            kept[place] = True
            for link in range(indptr[unit], indptr[unit + 1]):
                blocked[indices[link]] = True
    return kept
