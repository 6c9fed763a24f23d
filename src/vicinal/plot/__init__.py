"""The report's own pictures, from a Dataset or an opened release. A notebook shows them inline."""

from vicinal.plot.api import clusters, scatter, series, values
from vicinal.plot.picture import Picture

__all__ = ["Picture", "clusters", "scatter", "series", "values"]
