"""Blocks in which each place has the figures of the row next to its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from vicinal.editing.block_candidates import SMALLEST, Block, Candidates, best_run
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import median, midranks

DEGREES = 6
SHRINKAGE = 0.05
LEAST_SCALE = 0.03
# Each link between neighbours is counted from both ends.
TEMPERING = 0.6
WEIGHED = 8


class Shift(NamedTuple):
    block: Block
    """Each member's figures stand in the row of the member after it."""
    log_odds: float

    def sources(self, places: int) -> Integers:
        rows = np.arange(places)
        rows[self.block.members] = np.roll(self.block.members, -1)
        return rows


def normal_scores(values: Floats) -> Floats:
    """Those of each column."""
    known = np.isfinite(values)
    return ndtri((midranks(np.where(known, values, np.nan)) - 0.5) / np.maximum(known.sum(axis=0), 1))


class RowModel:
    """How well a row suits a place, given its neighbours' rows, its own `traits` and its `past` row."""

    def __init__(self, scores: Floats, near: Integers, traits: Floats, past: Floats | None = None) -> None:
        filled = np.isfinite(scores).any(axis=0)
        scores, past = scores[:, filled], None if past is None else past[:, filled]
        (n, p), k = scores.shape, near.shape[1]
        weights = 1 / np.arange(2, k + 2)
        links = (np.tile(weights / weights.sum(), n), near.ravel(), np.arange(n + 1) * k)
        self.known, self.around = np.isfinite(scores), sparse.csr_array(links, (n, n))
        self.scores = scores = np.nan_to_num(scores)
        traits, past = np.nan_to_num(traits), None if past is None else np.nan_to_num(past)
        shared = np.column_stack([np.ones(n), traits, self.around @ traits])
        own = [self.around @ scores, *(() if past is None else (past, self.around @ past))]
        self.slopes, self.fixed = np.zeros(p), np.zeros((n, p))
        for at, target in enumerate(np.ascontiguousarray(scores.T)):
            design, known = np.array([*(it[:, at] for it in own), *shared.T]).T, self.known[:, at]
            trust = known * 1.0
            for _ in range(4):
                weighted = design.T * trust
                fit = np.linalg.solve(weighted @ design + 1e-3 * np.eye(len(weighted)), weighted @ target)
                errors = target - design @ fit
                trust = known / (1 + (errors / np.fmax(3 * median(np.abs(errors[known])), LEAST_SCALE)) ** 2)
            self.slopes[at], self.fixed[:, at] = fit[0], design[:, 1:] @ fit[1:]
        errors, trust = (scores - self.expected(scores)) * self.known, np.ones(n)
        cells, filled = self.known.sum(axis=1), np.sqrt(self.known.sum(axis=0))
        for _ in range(4):
            scatter = (errors.T * trust) @ errors / np.outer(filled, filled)
            scatter += np.diag(max(SHRINKAGE, p / n) * scatter.diagonal() + LEAST_SCALE**2)
            self.whitening = np.linalg.inv(np.linalg.cholesky(scatter)).T
            distances = ((errors @ self.whitening) ** 2).sum(axis=1)
            trust = (DEGREES + cells) / (DEGREES + distances)
        # Small places stray further.
        sizes = np.log(distances[cells > 0] / cells[cells > 0] + 0.05)
        self.variances = np.exp(shared @ np.linalg.lstsq(shared[cells > 0], sizes)[0] - sizes.mean())
        self.usual = self.expected(scores)
        self.cells = cells
        self.losses = self.loss(scores - self.usual, self.known, cells)

    def expected(self, scores: Floats) -> Floats:
        return self.fixed + self.slopes * (self.around @ scores)

    def loss(self, errors: Floats, known: Flags, cells: Integers) -> Floats:
        white = (errors * known) @ self.whitening
        distances = np.einsum("ij,ij->i", white, white) / self.variances
        return ((DEGREES + cells) * np.log1p(distances / DEGREES) + cells * np.log(self.variances)) / 2

    def gains(self, sources: Integers, alone: bool = False) -> Floats:
        """What each place gains when all take the rows `sources`, or when it `alone` does."""
        moved, known = self.scores.take(sources, axis=0), self.known.take(sources, axis=0)
        cells = self.cells[sources]
        losses = self.loss(moved - (self.usual if alone else self.expected(moved)), known, cells)
        # A row's usual loss goes with it, or the ends of a run would be drawn to rows with gaps.
        return self.losses - losses + (cells - self.cells) / 2

    def evidence(self, sources: Integers) -> float:
        return TEMPERING * float(self.gains(sources).sum())


def likeliest_shift(model: RowModel, candidates: Candidates) -> Shift | None:
    rough = sorted(_proposals(model, candidates), key=lambda it: -it.log_odds)[:WEIGHED]
    weighed = [
        Shift(it.block, it.block.log_prior - np.log(2) + model.evidence(it.sources(len(model.scores))))
        for it in rough
    ]
    return max(weighed, key=lambda it: it.log_odds, default=None)


def _proposals(model: RowModel, candidates: Candidates) -> Iterator[Shift]:
    """The best of each family, from shifting all its blocks at once."""
    by_code, sources = candidates.orders[0], np.empty(len(model.scores), int)
    within = [by_code] if np.array_equal(by_code, candidates.filed) else [by_code, candidates.filed]
    for way in (1, -1):
        for part in candidates.partitions:
            for order in within:
                rows = order[np.argsort(part.codes[order], kind="stable")][::way]
                firsts = np.flatnonzero(np.diff(part.codes[rows], prepend=-1))
                sources[rows] = np.roll(rows, -1)
                sources[rows[firsts - 1]] = rows[np.roll(firsts, 1)]
                sums = np.maximum(
                    *(np.bincount(part.codes, model.gains(sources, it)) for it in (False, True))
                )
                for code in part.eligible[np.argsort(-sums[part.eligible], kind="stable")[:2]]:
                    block = part.block(code)._replace(members=rows[part.codes[rows] == code])
                    yield Shift(block, TEMPERING * sums[code] + block.log_prior)
        for order in candidates.orders:
            rows = order[::way]
            sources[rows] = np.roll(rows, -1)
            # Places in a run are each other's neighbours, or else lie scattered among sound ones.
            for alone in (False, True):
                gains = model.gains(sources, alone)[rows[:-1]]
                # The last member's own figures are lost, but it is rid of a row that suits it ill.
                start, stop = best_run(gains, np.maximum(model.losses[rows] - np.median(model.losses), 0))
                if stop + 1 - start >= SMALLEST:
                    members = rows[start : stop + 1]
                    block = candidates.run(members[::way])._replace(members=members)
                    yield Shift(block, TEMPERING * gains[start:stop].sum() + block.log_prior)
