"""The probability that each cell of one period is wrong, and its likeliest fault."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from vicinal.data.codes import Fault
from vicinal.editing.law import Cells, Forecasts, fit_law
from vicinal.editing.mending import logsumexp, quantile
from vicinal.editing.partners import Partners, find_partners
from vicinal.editing.repairs import Repair, repairs, zero_chances
from vicinal.editing.sheet import FAR, Sheet
from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import batches

# For each round: the surprise, in scales, from which a row's faults are weighed, and the rows tried in pairs.
# The first rounds only set the probable errors aside.
ROUNDS = ((4, 100), (4, 100), (0, 400))
# Faults are weighed for the cells of each row that are the most surprising.
CELLS_PER_ROW = 5
# The chance that a fault has lasted through several periods, relative to that of a new one.
LASTING = 0.01
# Log odds beyond this grow slowly: no model deserves more faith, and probabilities stay apart.
SURE = 7.0
# Without a past, real oddities crowd around even odds. Log odds fall by so much, within this reach.
CAUTION, CAUTION_REACH = 0.5, 2.2
# Each cell has several forecasts and many repairs, so its batches are so many times shorter.
LAYERS = 3
NEVER = -700.0


@dataclass(frozen=True)
class Verdicts:
    """Arrays are (places, variables)."""

    probability: Floats
    kind: np.ndarray
    expected: Floats
    suggested: Floats
    partner: Integers
    """(places,): the other row of an exchanged pair, or -1."""


class _Odds(NamedTuple):
    own: Floats
    """(places,): the log odds of each row's likeliest cell alone."""
    among: Floats
    """Each cell's, among its rivals."""
    kind: np.ndarray
    suggested: Floats


def judge_cells(sheet: Sheet, past: Floats, released: Floats) -> Verdicts:
    """`past` (periods, places, variables) is latest first. `released` is this period as last published."""
    known = np.isfinite(sheet.values)
    shown = usable = known & ~sheet.doubtful
    changed = np.abs(sheet.values - released) > 1e-6 * np.abs(released)
    # A variable that changed nearly everywhere is of a new date. Elsewhere a change is a revision.
    is_new = changed.sum(axis=0) > 0.5 * known.sum(axis=0)
    if not len(past) and is_new.any():
        past, changed = np.where(is_new, released, np.nan)[None], changed & ~is_new
    trust, history, has_past = _first_look(sheet, shown, past)
    is_lasting = (np.isfinite(past).sum(axis=0) > 1) & ~changed
    doubt = float(np.median(np.where(is_lasting, LASTING, 1.0)))

    def one_round(
        trust: Floats, shown: Flags, least_surprise: float, most_rows: int
    ) -> tuple[list[Forecasts], Partners, _Odds]:
        laws = [fit_law(sheet, trust, shown)]
        if has_past.any():
            laws.append(fit_law(sheet, trust * has_past, shown & has_past, history).where(has_past, laws[0]))
        if changed.any():
            laws = [laws[0], replace(laws[-1], released=np.where(changed, sheet.scaled(released), np.nan))]
        pairs = find_partners(sheet, laws, usable, trust, doubt, most_rows)
        return laws, pairs, _weigh(sheet, laws, shown, is_lasting, has_past | changed, past, least_surprise)

    for settings in ROUNDS[:-1]:
        trust, shown = _set_aside(usable, shown, *one_round(trust, shown, *settings)[1:])
    laws, pairs, found = one_round(trust, shown, *ROUNDS[-1])
    own, odds, kind, suggested = found

    rows, is_wrong = np.arange(len(known)), odds > 0
    is_moved = (pairs.log_odds > own) | ((pairs.log_odds > 0) & (is_wrong.sum(axis=1) > 2))
    is_moved &= known.any(axis=1)
    is_paired = (pairs.partner[pairs.partner] == rows) & (pairs.partner != rows) & (pairs.certainty > 0.5)
    is_paired &= (pairs.log_odds > 0) & known.any(axis=1)
    is_paired &= is_paired[pairs.partner] & (is_moved | is_moved[pairs.partner])
    is_moved |= is_paired
    telling = rows[is_moved], _furthest(sheet, laws[-1], rows[is_moved])
    expected = _expected(sheet, laws, is_wrong, is_moved)
    # The forecasts are a third of the memory.
    del laws
    is_signed = ((sheet.values < 0) & (_set_aside(usable, shown, pairs, found)[0] > 0.5)).any(axis=0)
    np.maximum(expected, 0, out=expected, where=~is_signed)
    either = np.logaddexp(pairs.log_odds, odds.max(axis=1))
    either = np.where(is_paired, np.minimum(either, either[pairs.partner]), either)
    odds[is_moved] = -np.inf
    odds[telling], kind[telling] = either[is_moved], Fault.EXCHANGED_ROWS
    suggested[telling] = np.where(
        is_paired[is_moved], sheet.values[pairs.partner[is_moved], telling[1]], np.nan
    )
    caution = CAUTION * (1 - (odds / CAUTION_REACH).clip(-1, 1) ** 2)
    odds -= caution * ~has_past.any()
    odds = np.where(odds > SURE, SURE + np.log1p(np.maximum(odds - SURE, 0)), odds)
    return Verdicts(expit(odds), kind, expected, suggested, np.where(is_paired, pairs.partner, -1))


def _furthest(sheet: Sheet, law: Forecasts, rows: Integers) -> Integers:
    """The column in which each of these rows suits its place least."""
    vague = law.at((rows[:, None], np.arange(len(sheet.bend))[None].repeat(len(rows), 0))).scales[-2]
    return np.fmax(np.abs(sheet.scaled(sheet.values[rows]) - law.level[rows]) / vague, -1).argmax(axis=1)


def _expected(sheet: Sheet, laws: list[Forecasts], is_wrong: Flags, is_moved: Flags) -> Floats:
    expected = np.empty_like(sheet.values)
    for at, part in sheet.by_columns():
        levels, alone, dated = part.scaled(part.values), laws[0].centre[:, at], laws[-1].centre[:, at]
        # A fault that has lasted fits its own past, so only the neighbours say what to expect.
        has_lasted = is_wrong[:, at] & (np.abs(levels - dated) < 0.5 * np.abs(levels - alone))
        centres = np.where(has_lasted, alone, dated)
        expected[:, at] = part.unscaled(np.where(is_moved[:, None], laws[-1].level[:, at], centres))
    return expected


def _set_aside(usable: Flags, shown: Flags, pairs: Partners, odds: _Odds) -> tuple[Floats, Flags]:
    """The next round's trust and shown cells."""
    wrong = expit(odds.among)
    # One more cell of a row may be set aside in each round, so that it does not taint the others.
    worst = np.where(shown, wrong, 0)
    is_hidden = np.where(shown, (worst == worst.max(axis=1, keepdims=True)) & (worst > 0.4), wrong > 0.4)
    return usable * (1 - wrong) * expit(-pairs.log_odds)[:, None], usable & ~is_hidden


def _first_look(sheet: Sheet, shown: Flags, past: Floats) -> tuple[Floats, Floats, Flags]:
    """Which cells to learn from in the first round, and the `_history`."""
    levels = sheet.scaled(sheet.values)
    strangeness = sheet.strangeness(np.where(shown, levels, np.nan))
    trust = (shown & ((strangeness < FAR) | sheet.common)).astype(float)
    return trust, *_history(sheet, past, levels, strangeness)


def _history(sheet: Sheet, past: Floats, levels: Floats, strangeness: Floats) -> tuple[Floats, Flags]:
    """Earlier levels, moved as the whole map has since, and the cells that have any.

    An earlier value that was far stranger than today's may have been the error, and is left out.
    """
    history = sheet.scaled(np.where((past == 0) & (sheet.admits_zero < 0.5), np.nan, past))
    for before in history:
        before[sheet.strangeness(before) > FAR + 2 * strangeness] = np.nan
        before += np.nan_to_num(quantile(levels - before))
    if not len(history):
        return history, np.zeros(levels.shape, bool)
    usual = quantile(history)
    has_past = np.isfinite(usual + levels)
    has_past &= has_past.sum(axis=0) >= 30
    # A variable that is carried over from period to period says nothing of itself.
    has_past &= (past[0] == sheet.values).sum(axis=0) < 0.98 * has_past.sum(axis=0)
    usual = np.where(np.isnan(usual), np.nan_to_num(quantile(levels)), usual)
    return np.where(np.isnan(history), usual, history), has_past


def _weigh(
    sheet: Sheet,
    laws: list[Forecasts],
    shown: Flags,
    is_lasting: Flags,
    has_past: Flags,
    past: Floats,
    least: float,
) -> _Odds:
    shape, law = sheet.values.shape, laws[-1]
    zeros = [zero_chances(sheet, it, past) for it in laws] if (sheet.values == 0).any() else []
    rows, columns = _surprising(sheet, law, shown, least)
    own = np.full(shape[0], -np.inf)
    final, suggested = np.full(shape, -np.inf, order="F"), np.full(shape, np.nan, order="F")
    kind = np.tile(np.array(Fault.WRONG_FACTOR, dtype=object), shape)
    for batch in batches(len(rows), CELLS_PER_ROW * LAYERS):
        cells = np.broadcast_to(rows[batch, None], columns[batch].shape), columns[batch]
        found = list(repairs(sheet, laws, cells, shown, zeros, len(past) > 0))
        total, final[cells], best = _odds(found, cells, shown, is_lasting, has_past)
        own[rows[batch]] = total.max(axis=1)
        kind[cells] = np.array([it.kind for it in found], dtype=object)[best]
        suggested[cells] = np.take_along_axis(np.array([it.values for it in found]), best[None], axis=0)[0]
    final[np.isnan(sheet.values)] = -np.inf
    return _Odds(own, final, kind, suggested)


def _surprising(sheet: Sheet, law: Forecasts, shown: Flags, least: float) -> Cells:
    """The rows (m,) with a zero or with a surprise of `least` scales, and their most surprising columns."""
    surprise = np.abs(sheet.scaled(sheet.values) - law.centre) / law.scale
    surprise[~shown] += 100
    np.fmax(surprise, -1, out=surprise)
    rows = np.flatnonzero(((surprise >= least) | (sheet.values == 0)).any(axis=1))
    return rows, np.argsort(-surprise[rows], axis=1, kind="stable")[:, :CELLS_PER_ROW].copy()


def _odds(
    found: list[Repair], cells: Cells, shown: Flags, is_lasting: Flags, has_past: Flags
) -> tuple[Floats, Floats, Integers]:
    """Each cell's log odds alone and among its rivals, and the position of its likeliest repair."""
    rows, columns = cells

    def log_odds(under: int) -> Floats:
        return np.fmax([it.log_prior + it.gains[under] for it in found], NEVER)

    odds = log_odds(-1)
    if len(found[0].gains) > 1:
        # The same gap would show if the past had the opposite fault. The neighbours tell which it is.
        alone = log_odds(0)
        is_repair = np.array([np.isfinite(it.values) for it in found]) & (alone > NEVER)
        opposite = np.array([it.log_opposite or it.log_prior for it in found])[:, None, None]
        mirrored = np.where(is_repair, odds - alone + opposite + np.log(LASTING) * is_lasting[cells], NEVER)
        dated = odds - np.logaddexp(0, logsumexp(mirrored, axis=0))
        odds = np.where(has_past[cells], np.logaddexp(dated, alone + np.log(LASTING)), odds)

    # Two exchanged cells are one explanation, which must beat a fault of either cell alone.
    is_pair = np.array([it.kind == Fault.EXCHANGED_COLUMNS for it in found])
    single = logsumexp(odds[~is_pair], axis=0)
    singles, own = np.full((len(rows), shown.shape[1]), NEVER), np.arange(len(rows))[:, None]
    singles[own, columns] = single
    for at, side in zip(np.flatnonzero(is_pair), (-1, 1), strict=False):
        beside = (columns + side).clip(0, shown.shape[1] - 1)
        odds[at] -= np.where(shown[cells] & shown[rows, beside], 0, np.logaddexp(0, singles[own, beside]))
    best, total = odds.argmax(axis=0), logsumexp(odds, axis=0)

    # Cells that are forecast from each other are rival explanations.
    is_beside = np.abs(columns[:, :, None] - columns[:, None, :]) == 1
    rivals = np.where(is_beside, single[:, None, :], total[:, None, :])
    is_rival = shown[cells][:, :, None] & shown[cells][:, None, :] & ~np.eye(columns.shape[1], dtype=bool)
    return total, total - np.logaddexp(0, logsumexp(np.where(is_rival, rivals, NEVER), axis=2)), best
