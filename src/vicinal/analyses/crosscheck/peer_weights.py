"""Sparse weights in the form that esda takes. Importing this module imports libpysal, which takes seconds."""

from libpysal.weights import W
from scipy.sparse import csr_array, csr_matrix


class FixedWeights(W):
    """A `W` over weights that are already standardised.

    `W` and `Graph` hold their links in dictionaries and frames that take seconds to build on a large map,
    while the statistics used here read only the matrix and the sums that `W` derives from it.
    """

    def __init__(self, matrix: csr_array) -> None:
        self._matrix = csr_matrix(matrix, copy=True)
        super().__init__({}, silence_warnings=True)

    @property
    def sparse(self) -> csr_matrix:
        return self._matrix

    @property
    def n(self) -> int:
        return self._matrix.shape[0]

    @property
    def transform(self) -> str:
        return "O"

    @transform.setter
    def transform(self, _: str) -> None:
        """esda sets a style on every call; these weights keep theirs."""
