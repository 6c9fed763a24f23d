"""Blocks that give a column in another unit. All figures here are in decades: logarithms to base ten."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from vicinal.editing.block_candidates import SMALLEST, Block, Candidates, best_run
from vicinal.editing.mending import FEWEST_PLACES, gain, logsumexp, pooled, quantile, spread
from vicinal.frames import Floats, Integers

# Each factor, and its share of the prior. Its inverse has as much.
FACTORS = {1e3: 0.2, 1e2: 0.1, 10: 0.08, 1e6: 0.04, 12: 0.03, 1e4: 0.01}
STEPS = np.outer([1, -1], np.log10(list(FACTORS))).ravel()
SHARES = np.log(np.tile(list(FACTORS.values()), 2))
# Any other factor, such as a currency's, is fitted, and could be a real border: it is held to a wider scale.
OTHER_SHARE, OTHER_WIDENING = np.log(0.01), 2.5
SMALLEST_STEP, SMALLEST_CHANGE, SMALLEST_GENERAL = np.log10([4, 1.8, 3])
LEAST_SCALE, LEAST_CHANGE_SCALE = 0.03, 0.015
# The odds of a fault that was published last time, against a new one.
PUBLISHED = np.log(0.1)
GENERAL_PRIOR, GENERAL_SCALE = np.log(0.05), 0.04


class WrongUnit(NamedTuple):
    block: Block
    step: float
    probability: float
    fit: float
    """What chooses between blocks that overlap."""


class Surface:
    """One column on the map: its steps between neighbours, and its distances from the median."""

    def __init__(self, figures: Floats, near: Integers, least: float) -> None:
        self.near, self.centred = near, figures - quantile(figures)
        self.steps = figures[:, None] - figures[near]
        self.step_scale, self.scale = spread(self.steps.ravel(), least), spread(self.centred, least)

    def border(self, members: Integers) -> Floats:
        """The steps from each member to its neighbours outside, NaN for those inside."""
        inside = np.zeros(len(self.near), bool)
        inside[members] = True
        steps = np.where(inside[self.near[members]], np.nan, self.steps[members])
        # Beside so few places, the fault is as likely to be theirs.
        beyond = np.unique(self.near[members][np.isfinite(steps)])
        return steps if len(beyond) >= SMALLEST else np.full(steps.shape, np.nan)

    def offset(self, members: Integers) -> float:
        across = quantile(self.border(members).ravel())
        return float(quantile(self.centred[members]) if np.isnan(across) else across)

    def evidence(self, members: Integers, steps: Floats, widening: Floats) -> tuple[Floats, Floats]:
        """For each step: the log Bayes factor, and the gain in fit, in which every member counts in full."""
        border = self.border(members)
        steps, widening = steps[:, None], widening[:, None]
        across = gain(quantile(border, axis=1), steps, self.step_scale * widening)
        overall = gain(self.centred[members], steps, self.scale * widening)
        weights = np.isfinite(border).mean(axis=1)
        # An island has no border, and is judged against the whole map alone.
        return pooled(across) + pooled(overall) / 2, np.nansum(across * weights + overall / 2, axis=1)

    def proposals(self, candidates: Candidates, smallest: float) -> Iterator[Block]:
        if not (np.abs(self.centred) > smallest / 2).sum() >= SMALLEST:
            return
        for part in candidates.partitions:
            crossing = (part.codes[:, None] != part.codes[self.near]) & np.isfinite(self.steps)
            sums = np.where(crossing, self.steps, 0).sum(axis=1) + np.nan_to_num(self.centred)
            terms = crossing.sum(axis=1) + np.isfinite(self.centred)
            means = np.abs(np.bincount(part.codes, sums) / (np.bincount(part.codes, terms) + SMALLEST))
            for code in part.eligible[np.argsort(-means[part.eligible], kind="stable")[:2]]:
                if means[code] > smallest / 2:
                    yield part.block(code)
        halves = np.outer([1, -1], [smallest / 2, 0.5, 1.25]).ravel()
        local = quantile(self.steps, axis=1)
        votes = np.hstack([np.clip(it[:, None] / halves - 1, -1, 1) for it in (self.centred, local)])
        for order in candidates.orders:
            for start, stop in sorted(set(zip(*best_run(votes[order]), strict=True))):
                if stop - start >= SMALLEST and abs(self.offset(order[start:stop])) > smallest:
                    yield candidates.run(self._trimmed(order, order[start:stop]))

    def _trimmed(self, order: Integers, members: Integers) -> Integers:
        """The run's exact ends, which show once its members no longer mislead their neighbours."""
        step = self.offset(members)
        mended = self.centred.copy()
        mended[members] -= step
        local = self.centred - quantile(mended[self.near], axis=1)
        gains = gain(local, step, self.step_scale) + gain(self.centred, step, self.scale) / 2
        start, stop = best_run(gains[order])
        return order[start:stop] if stop > start else members


def wrong_unit(now: Floats, before: Floats, near: Integers, candidates: Candidates) -> WrongUnit | None:
    """The likeliest block of one column."""
    if np.isfinite(now).sum() < FEWEST_PLACES:
        return None
    level = Surface(now, near, LEAST_SCALE)
    searched, past = [(level, SMALLEST_STEP)], None
    if (np.abs(now - before) > 1e-9).sum() >= SMALLEST and np.isfinite(now - before).sum() >= FEWEST_PLACES:
        change, past = Surface(now - before, near, LEAST_CHANGE_SCALE), Surface(before, near, LEAST_SCALE)
        searched.append((change, SMALLEST_CHANGE))
    found = []
    for surface, smallest in searched:
        for block in surface.proposals(candidates, smallest):
            members, offset = block.members, surface.offset(block.members)
            if np.isfinite(now[members]).sum() < SMALLEST or not abs(offset) > smallest:
                continue
            steps, widening = np.append(STEPS, offset), np.append(np.ones(len(STEPS)), OTHER_WIDENING)
            prior = block.log_prior + np.append(SHARES, OTHER_SHARE)
            wrong, fit = level.evidence(members, steps, widening)
            sound = np.zeros(1)
            if past is not None:
                moved, closer = change.evidence(members, steps, widening)
                corrected = moved + past.evidence(members, -steps, widening)[0]
                stayed = moved < 0
                sound = np.append(sound, prior + PUBLISHED + corrected)
                wrong, fit = np.where(stayed, wrong + PUBLISHED, wrong + moved), fit + np.maximum(closer, 0)
            best = np.argmax(prior + wrong)
            probability = expit(logsumexp(prior + wrong) - logsumexp(sound))
            found.append(WrongUnit(block, steps[best], probability, fit[best] + prior[best]))
    return max(found, key=lambda it: (it.probability >= 0.5, it.fit), default=None)


def general_step(now: Floats, before: Floats, older: Floats) -> tuple[float, float]:
    """The step of a whole column that may be in another unit than last time, and the probability."""
    change = now - before
    if np.isfinite(change).sum() < SMALLEST or abs(offset := float(quantile(change))) < SMALLEST_GENERAL:
        return 0, 0
    if abs(quantile(now - older)) < abs(offset) / 2:
        # It is back in the unit that it had before.
        return 0, 0
    steps = np.append(STEPS, offset)
    scale = GENERAL_SCALE + spread(change - offset, 0)
    odds = GENERAL_PRIOR + np.append(SHARES, OTHER_SHARE) + gain(np.array(offset), steps, scale)
    return steps[odds.argmax()], expit(logsumexp(odds))
