import numpy as np
import pandas as pd
import pytest
from libpysal.graph import Graph
from scipy.sparse import csr_array

from vicinal import InputError
from vicinal.weights.adjacency import Adjacency

IDS = pd.Index(list("abcdef"))
# A chain a-b-c, a pair d-e and the island f.
PIECES = Adjacency.from_pairs(IDS, np.array([0, 1, 3, 1, 5]), np.array([1, 2, 4, 0, 5]))


def test_repeats_and_loops_count_for_nothing():
    assert PIECES.counts.tolist() == [1, 2, 1, 1, 1, 0]
    assert (PIECES.matrix.data == 1).all()


def test_components_are_numbered_by_size():
    table = Adjacency.from_graph(PIECES, IDS[::-1]).components().set_index("id")
    assert table["component"].to_dict() == {"a": 1, "b": 1, "c": 1, "d": 2, "e": 2, "f": 3}
    assert table["neighbours"]["f"] == 0


def test_styles():
    assert PIECES.standardised("row").sum(axis=1).tolist() == [1, 1, 1, 1, 1, 0]
    assert PIECES.standardised("binary").data.tolist() == [1] * 6
    assert PIECES.standardised("global").data.tolist() == [5 / 6] * 6
    with pytest.raises(InputError, match="Did you mean 'row'"):
        PIECES.standardised("rows")


def test_restriction_drops_the_islands_it_makes():
    smaller, kept = PIECES.restrict(IDS != "b")
    assert list(IDS[kept]) == list(smaller.ids) == ["d", "e"]
    assert smaller.matrix.toarray().tolist() == [[0, 1], [1, 0]]
    assert smaller.matrix.indices.dtype == np.int32


def test_restriction_follows_one_way_links():
    chain = Adjacency.from_positions(IDS, np.arange(6), np.array([1, 2, 3, 4, 5, 4]))
    assert list(chain.restrict(IDS != "c")[0].ids) == ["d", "e", "f"]
    assert chain.restrict(IDS != "f")[0].matrix.shape == (0, 0)


def test_links_list_every_weight():
    links = PIECES.links("row")
    assert links.iloc[1].tolist() == ["b", "a", 0.5]
    table = links.pivot(index="id", columns="neighbour", values="weight").reindex(index=IDS, columns=IDS)
    np.testing.assert_array_equal(table.fillna(0), PIECES.standardised("row").toarray())


@pytest.mark.filterwarnings("ignore:The weights matrix is not fully connected")
@pytest.mark.parametrize("kind", ["Graph", "W"])
def test_graphs_are_aligned_by_identifier(kind):
    rng = np.random.default_rng(1)
    dense = rng.random((6, 6)) * (rng.random((6, 6)) < 0.6)
    dense[2] = 0
    labels = list("dfacbe")
    graph = Graph.from_sparse(csr_array(dense), ids=labels)
    wanted = pd.Index(list("abcde"))
    found = Adjacency.from_graph(graph if kind == "Graph" else graph.to_W(), wanted)
    np.fill_diagonal(dense, 0)
    np.testing.assert_array_equal(
        found.matrix.toarray(), pd.DataFrame(dense, labels, labels).loc[wanted, wanted]
    )
    assert found.matrix.has_sorted_indices


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (Graph.from_dicts({1: [2], 2: [1]}), "lacks the units 'a', 'b'"),
        (Graph.from_dicts({"a": ["b"], "b": ["a"]}, {"a": [-1.0], "b": [1.0]}), "weights for 'a'"),
        (np.eye(2), "Expected a libpysal Graph"),
    ],
)
def test_unusable_graphs_are_refused(graph, message):
    with pytest.raises(InputError, match=message):
        Adjacency.from_graph(graph, IDS[:2])
