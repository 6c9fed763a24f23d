"""The probability that each cell of one period is wrong, and its likeliest fault."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from vicinal.data.codes import Fault
from vicinal.editing.law import Law, fit_law
from vicinal.editing.mending import logsumexp, quantile
from vicinal.editing.partners import find_partners
from vicinal.editing.repairs import repairs
from vicinal.editing.sheet import FAR, Sheet
from vicinal.frames import Flags, Floats, Integers

# For each round: the surprise, in scales, from which a row's faults are weighed, and the rows tried in pairs.
# The first rounds only set the probable errors aside.
ROUNDS = ((4, 100), (4, 100), (0, 400))
# Faults are weighed for the cells of each row that are the most surprising.
CELLS_PER_ROW = 5
# The chance that a fault has lasted through several periods, relative to that of a new one.
LASTING = 0.01
# The logistic scale of a revision, as a share of the value.
REVISION = 0.003
# Log odds beyond this grow slowly: no model deserves more faith, and probabilities stay apart.
SURE = 7.0
# Without a past, real oddities crowd around even odds. Log odds fall by so much, within this reach.
CAUTION, CAUTION_REACH = 0.5, 2.2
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


def judge_cells(sheet: Sheet, past: Floats, released: Floats) -> Verdicts:
    """`past` (periods, places, variables) is latest first. `released` is this period as last published."""
    levels, known = sheet.scaled(sheet.values), np.isfinite(sheet.values)
    shown = known & ~sheet.doubtful
    usable = shown.copy()
    strangeness = sheet.strangeness(np.where(shown, levels, np.nan))
    trust: Floats = (shown & ((strangeness < FAR) | sheet.common)).astype(float)

    changed = np.abs(sheet.values - released) > 1e-6 * np.abs(released)
    # A variable that changed nearly everywhere is of a new date. Elsewhere a change is a revision.
    is_new = changed.sum(axis=0) > 0.5 * known.sum(axis=0)
    if not len(past) and is_new.any():
        past, changed = np.where(is_new, released, np.nan)[None], changed & ~is_new
    history, has_past = _history(sheet, past, levels, strangeness)
    doubt = np.where((np.isfinite(past).sum(axis=0) > 1) & ~changed, LASTING, 1.0)

    for least_surprise, most_rows in ROUNDS:
        laws = [fit_law(sheet, trust, shown)]
        if has_past.any():
            laws.append(fit_law(sheet, trust * has_past, shown & has_past, history).where(has_past, laws[0]))
        if changed.any():
            laws = [laws[0], laws[-1].near(np.where(changed, sheet.scaled(released), np.nan), REVISION)]
        own, odds, kind, suggested = _weigh(
            sheet, laws, shown, doubt, has_past | changed, past, least_surprise
        )
        filled = np.where(usable, levels, laws[-1].centres[0])
        pairs = find_partners(sheet, laws, filled, trust, float(np.median(doubt)), most_rows)
        wrong = expit(odds)
        trust = usable * (1 - wrong) * expit(-pairs.log_odds)[:, None]
        # One more cell of a row may be set aside in each round, so that it does not taint the others.
        worst = np.where(shown, wrong, 0)
        shown = usable & ~np.where(
            shown, (worst == worst.max(axis=1, keepdims=True)) & (worst > 0.4), wrong > 0.4
        )

    rows = np.arange(len(levels))
    is_moved = (pairs.log_odds > own.max(axis=1)) | ((pairs.log_odds > 0) & ((wrong > 0.5).sum(axis=1) > 2))
    is_moved &= known.any(axis=1)
    is_paired = (pairs.partner[pairs.partner] == rows) & (pairs.partner != rows) & (pairs.certainty > 0.5)
    is_paired &= (pairs.log_odds > 0) & known.any(axis=1)
    is_paired &= is_paired[pairs.partner] & (is_moved | is_moved[pairs.partner])
    is_moved |= is_paired
    law = laws[-1]
    away = np.where(known, np.abs(levels - law.level) / law.scales[-2], -1)
    telling = rows[is_moved], away[is_moved].argmax(axis=1)
    either = np.logaddexp(pairs.log_odds, odds.max(axis=1))
    either = np.where(is_paired, np.minimum(either, either[pairs.partner]), either)
    odds[is_moved] = -np.inf
    odds[telling], kind[telling] = either[is_moved], Fault.EXCHANGED_ROWS
    suggested[telling] = np.where(is_paired[:, None], sheet.values[pairs.partner], np.nan)[telling]
    # A fault that has lasted fits its own past, so only the neighbours say what to expect.
    has_lasted = (wrong > 0.5) & (np.abs(levels - law.centres[0]) < 0.5 * np.abs(levels - laws[0].centres[0]))
    centres = np.where(has_lasted, laws[0].centres[0], law.centres[0])
    expected = sheet.unscaled(np.where(is_moved[:, None], law.level, centres))
    expected = np.where(((sheet.values < 0) & (trust > 0.5)).any(axis=0), expected, expected.clip(0))
    caution = CAUTION * (1 - (odds / CAUTION_REACH).clip(-1, 1) ** 2)
    odds -= caution * ~has_past.any()
    odds = np.where(odds > SURE, SURE + np.log1p(np.maximum(odds - SURE, 0)), odds)
    return Verdicts(expit(odds), kind, expected, suggested, np.where(is_paired, pairs.partner, -1))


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
    sheet: Sheet, laws: list[Law], shown: Flags, doubt: Floats, has_past: Flags, past: Floats, least: float
) -> tuple[Floats, Floats, np.ndarray, Floats]:
    """Each cell's log odds alone and among its rivals, its likeliest fault, and that fault's repair."""
    shape, law = sheet.values.shape, laws[-1]
    surprise = np.abs(sheet.scaled(sheet.values) - law.centres[0]) / law.scales[1]
    surprise = np.where(np.isnan(surprise), -1, surprise + 100 * ~shown)
    rows = np.flatnonzero(((surprise >= least) | (sheet.values == 0)).any(axis=1))
    columns = np.argsort(-surprise[rows], axis=1, kind="stable")[:, :CELLS_PER_ROW]
    cells = np.broadcast_to(rows[:, None], columns.shape), columns
    found = list(repairs(sheet, laws, cells, shown, past))

    def log_odds(under: int) -> Floats:
        return np.fmax([it.log_prior + it.gains[under] for it in found], NEVER)

    odds = log_odds(-1)
    if len(laws) > 1:
        # The same gap would show if the past had the opposite fault. The neighbours tell which it is.
        alone = log_odds(0)
        is_repair = np.array([np.isfinite(it.values) for it in found]) & (alone > NEVER)
        opposite = np.array([it.log_opposite or it.log_prior for it in found])[:, None, None]
        mirrored = np.where(is_repair, odds - alone + opposite + np.log(doubt[cells]), NEVER)
        dated = odds - np.logaddexp(0, logsumexp(mirrored, axis=0))
        odds = np.where(has_past[cells], np.logaddexp(dated, alone + np.log(LASTING)), odds)

    # Two exchanged cells are one explanation, which must beat a fault of either cell alone.
    is_pair = np.array([it.kind == Fault.EXCHANGED_COLUMNS for it in found])
    single, singles = logsumexp(odds[~is_pair], axis=0), np.full(shape, NEVER)
    singles[cells] = single
    for at, side in zip(np.flatnonzero(is_pair), (-1, 1), strict=False):
        beside = cells[0], (columns + side).clip(0, shape[1] - 1)
        odds[at] -= np.where(shown[cells] & shown[beside], 0, np.logaddexp(0, singles[beside]))
    best, total = odds.argmax(axis=0), logsumexp(odds, axis=0)

    # Cells that are forecast from each other are rival explanations.
    is_beside = np.abs(columns[:, :, None] - columns[:, None, :]) == 1
    rivals = np.where(is_beside, single[:, None, :], total[:, None, :])
    is_rival = shown[cells][:, :, None] & shown[cells][:, None, :] & ~np.eye(columns.shape[1], dtype=bool)
    among = total - np.logaddexp(0, logsumexp(np.where(is_rival, rivals, NEVER), axis=2))

    own, final, suggested = np.full(shape, -np.inf), np.full(shape, -np.inf), np.full(shape, np.nan)
    kind = np.tile(np.array(Fault.WRONG_FACTOR, dtype=object), shape)
    own[cells], final[cells] = total, among
    kind[cells] = np.array([it.kind for it in found], dtype=object)[best]
    suggested[cells] = np.take_along_axis(np.array([it.values for it in found]), best[None], axis=0)[0]
    return own, np.where(np.isnan(sheet.values), -np.inf, final), kind, suggested
