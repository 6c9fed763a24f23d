"""What an integral gathers beyond the last node, and whether that is finite.

Heavy tails and poles behave like powers of the distance, and no grid reaches their end. The power is read
off three nodes and integrated exactly.
"""

from dataclasses import dataclass

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.stein.quadrature.logs import Logs

SLOWEST_DECAY = 1e-5
# A larger departure from a pure power is no correction to it, but a light tail or an oscillation.
LARGEST_BEND = 1e-2
STEADY_BEND = 1e-5


@dataclass(frozen=True)
class Remainder:
    """`doubt` is the logarithm of its possible error. It is `steady` where the integrand is a pure power."""

    size: Logs
    doubt: float = -np.inf
    diverges: bool = False
    steady: bool = False


@dataclass(frozen=True)
class End:
    """Three nodes, outermost first, with their distances to a finite end or else from the centre."""

    nodes: Integers
    distances: Floats
    lattice: bool = False

    def remainder(self, integrand: Logs) -> Remainder:
        probes = integrand[self.nodes] * self.distances
        last = probes[0]
        if last.sign == 0:
            return Remainder(last)
        if (probes.sign != last.sign).any():
            return Remainder(last, float(last.log))
        decay, bend = self._fit(probes)
        correction = 1 - bend / (1 + abs(decay)) if abs(bend) < LARGEST_BEND else 1
        if decay < SLOWEST_DECAY:
            return Remainder(last, float(last.log), diverges=True, steady=abs(bend) < STEADY_BEND)
        doubt = last.log - np.log(decay) + 2 * np.log(min(abs(bend) / min(decay, 1), 1))
        # A sum that starts after the last node lacks half of that node's term.
        counted = 0.5 / self.distances[0] if self.lattice else 0
        return Remainder(last * max(correction / decay - counted, 0), float(doubt))

    def extrapolate(self, values: Logs, distances: Floats) -> Logs:
        """A power of the distance, continued past the last node."""
        probes = values[self.nodes]
        decay, bend = self._fit(probes)
        outwards = np.abs(np.log(distances / self.distances[0]))
        bent = bend * np.expm1(-outwards) if abs(bend) < LARGEST_BEND else 0
        return probes[0] * Logs.exp(bent - decay * outwards)

    def _fit(self, probes: Logs) -> tuple[float, float]:
        """Decay and bend in log(probe) = constant - decay u + bend exp(-u); u grows with the log distance."""
        inwards, rises = np.abs(np.log(self.distances / self.distances[0])), np.diff(probes.log)
        decay, bend = np.linalg.solve(np.diff([inwards, np.exp(inwards)]).T, rises)
        return (decay if abs(bend) < LARGEST_BEND else rises[0] / inwards[1]), bend
