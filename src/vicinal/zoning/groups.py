"""Connected groups of places that stand out, on many arrangements of a map at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel

# Cutting normal scores here into low, middle and high loses the least information (Cox 1957). Of places with
# six neighbours, chance alone takes one in twenty past it on each side.
THRESHOLD = 0.612
# Maps searched at once: a bit of a word for each.
LANES = 64
Positions = NDArray[np.uint32]
Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Terrain:
    """Symmetric links, and where each place reads its score: map `m` of a ring is `ring[seats + m]`."""

    starts: Positions
    neighbours: Positions
    seats: Positions

    @classmethod
    def of(cls, links: csr_array, seats: NDArray[np.integer]) -> Self:
        return cls(*(it.astype(np.uint32) for it in (links.indptr, links.indices, seats)))

    def groups(self, scores: Singles) -> tuple[Positions, Floats]:
        """Each place's group, known by its first place, and its mean, which is 0 unless it stands out."""
        ring = np.zeros(self.seats.max() + 1, np.float32)
        ring[self.seats] = scores
        return self._search(ring, np.zeros(1, np.int64))[1:]

    def heaviest(self, ring: Singles, maps: Integers) -> Floats:
        """Per map, the largest mass of either sign. Consecutive `maps` are searched together."""
        return self._search(ring, maps)[0]

    def _search(self, ring: Singles, maps: Integers) -> tuple[Floats, Positions, Floats]:
        n, padded = len(self.seats), np.append(ring, np.zeros(LANES, np.float32))
        found = np.zeros(len(maps)), np.zeros(n, np.uint32), np.zeros(n)
        spare = np.empty(LANES, np.float32), np.empty((2, n), np.uint64), np.empty(n + 1, np.uint32)
        _flood(self.starts, self.neighbours, self.seats, padded, maps, *spare, *found)
        return found


@kernel()
def _flood(
    starts: Positions,
    neighbours: Positions,
    seats: Positions,
    ring: Singles,
    maps: Integers,
    sums: Singles,
    marks: NDArray[np.uint64],
    queue: Positions,
    heaviest: Floats,
    groups: Positions,
    means: Floats,
) -> None:
    """Mark who stands out, high and low, on a run of maps; then weigh each group while rubbing it out."""
    # Unsigned positions spare the test for negative ones, which would stop vectorisation.
    n, lanes, zero, one = np.uint64(len(seats)), np.uint64(LANES), np.uint64(0), np.uint64(1)
    done = 0
    while done < len(maps):
        run, turn = 1, np.uint64(maps[done])
        while run < LANES and done + run < len(maps) and maps[done + run] == maps[done] + run:
            run += 1
        wanted = ~zero >> np.uint64(LANES - run)
        for place in range(n):
            own, high, low = seats[place] + turn, zero, zero
            for lane in range(lanes):
                sums[lane] = ring[own + lane]
            for link in range(starts[place], starts[place + one]):
                seat = seats[neighbours[link]] + turn
                for lane in range(lanes):
                    sums[lane] += ring[seat + lane]
            limit = np.float32(THRESHOLD * (starts[place + one] - starts[place] + one))
            for lane in range(lanes):
                high |= np.uint64((sums[lane] > limit) & (ring[own + lane] > 0)) << lane
                low |= np.uint64((sums[lane] < -limit) & (ring[own + lane] < 0)) << lane
            marks[0, place], marks[1, place] = high & wanted, low & wanted
        for first in range(n):
            for side in range(2):
                while marks[side, first]:
                    bit = marks[side, first] & (zero - marks[side, first])
                    m = np.uint64(trailing_zeros(bit))  # type: ignore[call-arg]
                    marks[side, first] ^= bit
                    queue[0], head, tail, mass = first, zero, one, 0.0
                    while head < tail:
                        at = queue[head]
                        head += one
                        total = ring[seats[at] + turn + m]
                        for link in range(starts[at], starts[at + one]):
                            other = neighbours[link]
                            total += ring[seats[other] + turn + m]
                            # Without a branch, which could not be predicted.
                            queue[tail], theirs = other, marks[side, other]
                            tail += (theirs >> m) & one
                            marks[side, other] = theirs & ~bit
                        groups[at], means[at] = first, total / (starts[at + one] - starts[at] + one)
                        mass += means[at]
                    row = np.uint64(done) + m
                    heaviest[row] = max(heaviest[row], abs(mass))
        done += run
