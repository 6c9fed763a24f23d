"""Random arrangements of a map's values, and sums of products over them.

The values are shuffled round a ring, each unit has a fixed random seat on it, and the ring turns one seat per
arrangement; after a block of turns the values are shuffled afresh. Each arrangement is uniformly random. One
link reads neighbouring memory for a whole block, so the loop vectorises, and a variable's ring stays in the
processor's cache where a table of all variables would not. Where values may move only within bands of units,
each band has a ring of its own, and all turn together.

Arrangements of one block are nearly, but not quite, independent. Tests are exact all the same: the observed
arrangement is itself a uniformly placed member of the sequence, and of every window of it that is counted.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel

MOST_TURNS = 256
# A block uses at most one in this many of the ring's positions.
SEATS_PER_TURN = 2
VECTOR = 16
# Each ring is stored with a seat more per turn. Many tiny rings may add this many seats per unit.
SPARE_SEATS = 4
STRIPE = 4096
# So many units' seats stay in the fastest cache from one turn to the next.
UNITS_PER_TILE = 128
UNROLL = 4
# Groups of links summed in single precision before the sum is carried over into double precision.
GROUPS_PER_CARRY = 64
# Smaller values count as zero in single precision, where their products would be slow subnormal numbers.
NEGLIGIBLE = 1e-15

# The units band by band; the same in the order of block 0; and where each band starts among them.
Rings = tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.int64]]


@dataclass(frozen=True)
class Links:
    """The form sum(weight * x[first] * x[second]). x has n values and then a constant."""

    first: Integers
    second: Integers
    weight: Floats

    def terms(self, values: Floats) -> Floats:
        """The summands, in double precision."""
        return self.weight * values.take(self.first) * values.take(self.second)


@dataclass(frozen=True)
class SeatedLinks:
    """`Links` by position on the ring, in groups of `UNROLL`."""

    first: NDArray[np.uint32]
    second: NDArray[np.uint32]
    weight: NDArray[np.float32]


@dataclass(frozen=True)
class Shuffles:
    """An endless, numbered sequence of arrangements of n values, fixed by the bands and the seed."""

    key: np.uint64
    turns: int
    seats: NDArray[np.uint32]
    rings: Rings
    observed: int
    """The number of the arrangement that leaves every value in place."""
    share_before: float
    """The share of each window that precedes the observed arrangement."""

    @classmethod
    def draw(cls, n: int, seed: int, bands: Integers | None = None) -> Self:
        """`bands`, numbered from 0 without gaps, keep each value among the units of its own."""
        rng = np.random.default_rng(seed)
        bands = np.zeros(n, dtype=np.intp) if bands is None else bands
        lengths = np.bincount(bands)
        starts = np.append(0, lengths.cumsum())
        # One ring turned further would repeat its links' values; rings of unlike lengths do not.
        usual = int(np.median(lengths[bands])) // (SEATS_PER_TURN if len(lengths) == 1 else 1)
        most = min(MOST_TURNS, usual, max(VECTOR, SPARE_SEATS * n // len(lengths)))
        turns = 2 ** (max(most, 1).bit_length() - 1)
        observed = int(rng.integers(turns))
        places = np.empty(n, dtype=np.int64)
        places[np.argsort(bands * np.int64(n) + rng.permutation(n))] = np.arange(n)
        first = starts[bands]
        home = np.empty(n, dtype=np.uint32)
        home[first + (places - first + observed) % lengths[bands]] = np.arange(n)
        seats = (places + turns * bands).astype(np.uint32)
        rings = np.argsort(bands, kind="stable").astype(np.uint32), home, starts
        return cls(rng.integers(2**64, dtype=np.uint64), turns, seats, rings, observed, rng.random())

    def numbers(self, done: int, upto: int) -> Integers:
        """The arrangements that widen a window of `done` shuffles to `upto`."""
        before, new_before = (int(self.share_before * (count + 1)) for count in (done, upto))
        after, new_after = done - before, upto - new_before
        return self.observed + np.concatenate(
            [np.arange(-new_before, -before), np.arange(after + 1, new_after + 1)]
        )

    def arranged(self, values: Floats, numbers: Integers) -> Floats:
        """Shape (m, n): row r is arrangement `numbers[r]` of the values."""
        rows = np.empty((len(numbers), len(values)))
        values = np.require(values, np.float64, ["C", "W"])
        _arrange(self.rings, self.key, self.turns, numbers, self.seats, values, rows)
        return rows

    def orders(self, numbers: Integers) -> NDArray[np.int32]:
        """Shape (m, n): arrangement `numbers[r]` of x is `x[orders[r]]`."""
        return self.arranged(np.arange(len(self.seats), dtype=np.float64), numbers).astype(np.int32)

    def ring(self, block: int) -> NDArray[np.uint32]:
        """The units round the rings. Arrangement `block * turns + turn` of x is `x[ring[seats + turn]]`."""
        ring = np.empty(_length(self.rings, self.turns), dtype=np.uint32)
        _fill_rings(ring, self.rings, self.turns, self.key, block)
        return ring

    def seat(self, links: Links) -> SeatedLinks:
        """Prepare a form for `sums`."""
        constant = _length(self.rings, self.turns) + VECTOR
        seats = np.append(self.seats, constant).astype(np.int64)
        first, second = seats.take(links.first), seats.take(links.second)
        # One end of the links stays within a stripe that fits the fastest cache; the other sweeps the ring.
        order = np.argsort((first // STRIPE * (constant + 1) + second) * STRIPE + first % STRIPE)
        padded = np.append(order, np.zeros(-len(order) % UNROLL, dtype=np.int64)).reshape(-1, UNROLL)
        weight = links.weight.astype(np.float32).take(padded)
        weight.flat[len(order) :] = 0
        return SeatedLinks(
            first.astype(np.uint32).take(padded), second.astype(np.uint32).take(padded), weight
        )

    def sums(self, links: SeatedLinks, values: Floats, numbers: Integers) -> Floats:
        """The form at each arrangement of the first n values, to single precision."""
        single = np.where(np.abs(values) < NEGLIGIBLE, 0, values).astype(np.float32)
        return _sums(
            self.rings, self.key, self.turns, numbers, single, links.first, links.second, links.weight
        )


@kernel(inline="always")
def _mix(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel()
def _length(rings: Rings, turns: int) -> int:
    members, _, starts = rings
    return len(members) + turns * (len(starts) - 1)


@kernel()
def _fill_rings(seats: NDArray[np.uint32], rings: Rings, turns: int, key: np.uint64, block: int) -> None:
    """The units round each ring in one block, by Fisher and Yates, repeated for `turns` seats more."""
    members, home, starts = rings
    state = _mix(key + np.uint64(block))
    for band in range(len(starts) - 1):
        start, n = np.uint64(starts[band]), np.uint64(starts[band + 1] - starts[band])
        first = start + np.uint64(turns * band)
        if block == 0:
            for seat in range(n):
                seats[first + seat] = home[start + seat]
        else:
            for seat in range(n):
                state += np.uint64(0x9E3779B97F4A7C15)
                # 38 random bits times fewer than 2**26 seats fit in one word.
                other = ((_mix(state) >> np.uint64(26)) * (seat + np.uint64(1))) >> np.uint64(38)
                seats[first + seat] = seats[first + other]
                seats[first + other] = members[start + seat]
        for seat in range(first, first + np.uint64(turns)):
            seats[seat + n] = seats[seat]


@kernel()
def _seat_values(
    seated: NDArray[np.floating],
    ring: NDArray[np.uint32],
    rings: Rings,
    key: np.uint64,
    turns: int,
    numbers: Integers,
    values: NDArray[np.floating],
) -> int:
    """Seat the values for the first of `numbers`. Returns how many of them are successive turns."""
    turn, run = numbers[0] % turns, 1
    while turn + run < turns and run < len(numbers) and numbers[run] == numbers[0] + run:
        run += 1
    _fill_rings(ring, rings, turns, key, numbers[0] // turns)
    for seat in range(np.uint64(len(ring) - turn)):
        seated[seat] = values[ring[seat + np.uint64(turn)]]
    return run


@kernel()
def _arrange(
    rings: Rings,
    key: np.uint64,
    turns: int,
    numbers: Integers,
    seats: NDArray[np.uint32],
    values: Floats,
    rows: Floats,
) -> None:
    ring = np.empty(_length(rings, turns), dtype=np.uint32)
    seated = np.empty(len(ring))
    row = 0
    while row < len(numbers):
        run = _seat_values(seated, ring, rings, key, turns, numbers[row:], values)
        for start in range(0, len(seats), UNITS_PER_TILE):
            for turn in range(np.uint64(run)):
                for unit in range(np.uint64(start), np.uint64(min(start + UNITS_PER_TILE, len(seats)))):
                    rows[np.uint64(row) + turn, unit] = seated[seats[unit] + turn]
        row += run


@kernel(fastmath={"contract"})
def _sums(
    rings: Rings,
    key: np.uint64,
    turns: int,
    numbers: Integers,
    values: NDArray[np.float32],
    first: NDArray[np.uint32],
    second: NDArray[np.uint32],
    weight: NDArray[np.float32],
) -> Floats:
    sums = np.zeros(len(numbers))
    ring = np.empty(_length(rings, turns), dtype=np.uint32)
    seated = np.empty(len(ring) + turns + 2 * VECTOR, dtype=np.float32)
    for seat in range(len(seated)):
        seated[seat] = values[-1]
    partial = np.zeros(turns + VECTOR, dtype=np.float32)
    row = 0
    while row < len(numbers):
        run = _seat_values(seated, ring, rings, key, turns, numbers[row:], values)
        width = np.uint64(run + -run % VECTOR)
        for start in range(0, len(weight), GROUPS_PER_CARRY):
            # Unsigned positions spare the test for negative ones, which would stop vectorisation.
            for group in range(np.uint64(start), np.uint64(min(start + GROUPS_PER_CARRY, len(weight)))):
                a0, a1, a2, a3 = first[group, 0], first[group, 1], first[group, 2], first[group, 3]
                b0, b1, b2, b3 = second[group, 0], second[group, 1], second[group, 2], second[group, 3]
                w0, w1, w2, w3 = weight[group, 0], weight[group, 1], weight[group, 2], weight[group, 3]
                for k in range(width):
                    partial[k] += (
                        w0 * seated[a0 + k] * seated[b0 + k]
                        + w1 * seated[a1 + k] * seated[b1 + k]
                        + w2 * seated[a2 + k] * seated[b2 + k]
                        + w3 * seated[a3 + k] * seated[b3 + k]
                    )
            for lane in range(np.uint64(run)):
                sums[np.uint64(row) + lane] += partial[lane]
            for lane in range(len(partial)):
                partial[lane] = 0
        row += run
    return sums
