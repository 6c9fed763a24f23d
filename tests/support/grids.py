"""The grid of a file's content, whatever its format."""

from vicinal.ingest.formats.grids import read_grids
from vicinal.study.sources import TableFile


def grid_of(files, content, name="download", **keys):
    [grid] = read_grids(files.write(content, name), TableFile(source=name, **keys), name)
    return grid


def rows_of(grid):
    return [list(row) for row in zip(*(cells.at(slice(None)) for cells in grid.columns), strict=True)]
