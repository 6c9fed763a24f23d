"""Adjacencies in a job's folder."""

from collections.abc import Mapping

from scipy import sparse

from vicinal.pipeline.store import Folder
from vicinal.weights.adjacency import Adjacency

CHOSEN = "chosen"


def save_adjacencies(folder: Folder, chosen: Adjacency, others: Mapping[str, Adjacency]) -> None:
    folder.save(ids=chosen.ids.to_frame(index=False), others=list(others))
    for name, adjacency in {CHOSEN: chosen, **others}.items():
        sparse.save_npz(folder.path / name, adjacency.matrix, compressed=False)


def read_adjacency(folder: Folder, name: str = CHOSEN) -> Adjacency:
    return Adjacency(folder.frame("ids").set_index("id").index, sparse.load_npz(folder.path / f"{name}.npz"))


def read_other_adjacencies(folder: Folder) -> dict[str, Adjacency]:
    return {name: read_adjacency(folder, name) for name in folder.value("others")}
