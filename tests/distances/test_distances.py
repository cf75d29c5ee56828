from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from numerics_support import randoms
from scipy import sparse
from scipy.spatial.distance import cdist

from prexp.core.dataset import Graph, object_array
from prexp.core.errors import UsageError
from prexp.distances import copies, euclidean, vectors
from prexp.distances import structural as structures
from prexp.distances.structural import STRUCTURE_DISTANCES, Collection, Members

PEER_NAMES = {"euclidean": "euclidean", "manhattan": "cityblock"}
CLOUDS = {
    "smooth": lambda random, shape: random.randn(*shape),
    "binary": lambda random, shape: random.randint(0, 2, shape) * 1.0,
    "copies": lambda random, shape: random.randn(7, shape[1])[random.randint(0, 7, shape[0])],
    "constant": lambda random, shape: np.full(shape, 0.1),
    "offset": lambda random, shape: random.randint(0, 5, shape) + 1e12,
    "tiny": lambda random, shape: random.randn(*shape) * 1e-30,
    "huge": lambda random, shape: random.randn(*shape) * 1e30,
    "mixed": lambda random, shape: random.randn(*shape) * np.logspace(-6, 6, shape[1]),
    "far clusters": lambda random, shape: random.randn(*shape) + 1e8 * random.randint(0, 2, (shape[0], 1)),
}


def parities(rows):
    return sparse.csr_matrix(np.eye(2)[np.arange(rows) % 2])


def vector_search(distance, reference, k):
    return vectors.vector_search(distance, reference, k, parities(reference.shape[0]))


def assert_nearest(found, table, k, atol=0.0):
    rows, distances, _ = found
    expected = np.argsort(table, axis=1, kind="stable")[:, :k]
    assert np.array_equal(rows, expected)
    np.testing.assert_allclose(distances, np.take_along_axis(table, expected, 1), rtol=1e-9, atol=atol)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("distance", PEER_NAMES)
@pytest.mark.parametrize("cloud", CLOUDS)
def test_neighbours_are_ordered_by_distance_then_row(cloud, distance, form):
    for seed, (rows, width, k) in enumerate([(5, 1, 5), (60, 3, 7), (900, 20, 1), (900, 9, 40)]):
        queries, reference = np.split(CLOUDS[cloud](np.random.RandomState(seed), (20 + rows, width)), [20])
        queries[0] = reference[-1]
        found = vector_search(distance, form(reference), k)(form(queries))
        assert_nearest(found, cdist(queries, reference, PEER_NAMES[distance]), k)


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("width", [2, 5])
def test_large_narrow_data_which_gets_a_tree_or_loses_its_copies(cloud, width):
    queries, reference = np.split(CLOUDS[cloud](np.random.RandomState(0), (6020, width)), [20])
    assert_nearest(vector_search("euclidean", reference, 4)(queries), cdist(queries, reference), 4)


@pytest.mark.parametrize("count", [4096, 4097])
def test_thousands_of_tied_rows_keep_their_order(count):
    assert vector_search("euclidean", np.ones((count, 1)), count)(np.zeros((1, 1))).rows.tolist() == [
        list(range(count))
    ]


def test_the_tree_finds_the_earliest_of_many_tied_rows_and_tallies_them_all():
    queries, reference = np.split(np.random.RandomState(0).randint(0, 15, (4030, 2)) * 1.0, [30])
    search = euclidean.EuclideanSearch(reference, 3, parities(4000))
    assert search._tree is not None
    table = cdist(queries, reference, "sqeuclidean")
    found = search(queries)
    assert_nearest(found, table, 3)
    assert np.array_equal(found.last_tally, (table == found.distances[:, -1:]) @ parities(4000))


def test_rows_that_only_share_a_fingerprint_are_not_taken_for_copies(monkeypatch):
    monkeypatch.setattr(copies, "row_fingerprints", lambda rows: np.zeros(len(rows), np.uint64))
    queries, reference = np.split(CLOUDS["binary"](np.random.RandomState(0), (5020, 10)), [20])
    assert_nearest(vector_search("euclidean", reference, 2)(queries), cdist(queries, reference), 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_outlying_queries(form):
    random = np.random.RandomState(0)
    reference, queries = random.randn(700, 10), random.randn(4, 10) * [[1], [1e3], [1e6], [1e30]]
    rows, distances, _ = vector_search("euclidean", form(reference), 3)(form(queries))
    assert_nearest((rows[:3], distances[:3], None), cdist(queries[:3], reference), 3)
    assert rows[3].tolist() == [0, 1, 2]  # from so far away, all are equally near


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("distance", PEER_NAMES)
def test_distances_that_are_equal_on_paper_tie(distance, form):
    queries, reference = np.split(np.random.RandomState(0).randint(0, 4, (330, 6)), [30])
    found = vector_search(distance, form(reference / 10), 20)(form(queries / 10))
    assert_nearest(found, cdist(queries, reference, PEER_NAMES[distance]) / 10, 20)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("distance", ["cosine", "mahalanobis"])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_scale_free_distances(unit, distance, form):
    queries, reference = np.split(np.random.RandomState(0).randn(220, 4) + 1, [20])
    options = {"VI": np.linalg.inv(np.cov(reference.T, bias=True))} if distance == "mahalanobis" else {}
    found = vector_search(distance, form(reference * unit), 6)(form(queries * unit))
    assert_nearest(found, cdist(queries, reference, distance, **options), 6, atol=1e-14)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_parallel_rows_tie_under_cosine_and_zeros_are_at_right_angles(form):
    reference = np.arange(12.0)[:, None] * [1, 2, 3]
    rows, distances, _ = vector_search("cosine", form(reference), 12)(form(reference[7:8]))
    assert rows.tolist() == [[*range(1, 12), 0]]
    assert distances.tolist() == [[0] * 11 + [1]]


def test_mahalanobis_ignores_constant_and_collinear_columns():
    plain = np.random.RandomState(0).randn(80, 3)
    padded = np.column_stack([plain * [1e-8, 1, 1e8], np.full(80, 0.1), plain[:, 0] - plain[:, 1]])
    one, other = (vector_search("mahalanobis", data[10:], 5)(data[:10]) for data in (plain, padded))
    assert np.array_equal(one[0], other[0])
    assert one[1] == pytest.approx(other[1])


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
def test_a_search_leaves_a_shared_sparse_matrix_as_it_is(distance):
    matrix = sparse.csr_matrix(([1.0, 2, 3], [2, 0, 1], [0, 2, 3]))
    assert vector_search(distance, matrix, 1)(matrix)[0].tolist() == [[0], [1]]
    assert matrix.indices.tolist() == [2, 0, 1]


@cache
def edits(one, other):
    if not one or not other:
        return len(one + other)
    swap = edits(one[1:], other[1:]) + (one[0] != other[0])
    return min(swap, edits(one[1:], other) + 1, edits(one, other[1:]) + 1)


def warped(one, other):
    table = np.full((len(one) + 1, len(other) + 1), np.inf)
    table[0, 0] = 0
    for (i, j), square in np.ndenumerate(cdist(one, other, "sqeuclidean")):
        table[i + 1, j + 1] = square + min(table[i, j], table[i + 1, j], table[i, j + 1])
    return np.sqrt(table[-1, -1])


@pytest.mark.parametrize("distance", ["edit", "dtw"])
@settings(max_examples=15)
@given(random=randoms)
def test_strings_and_sequences_against_their_recurrences(distance, random):
    if distance == "edit":
        slow, objects = edits, ["".join(random.choice(list("ab瓜"), random.randint(7))) for _ in range(7)]
    else:
        channels = random.randint(1, 4)
        slow, objects = warped, [random.randn(random.randint(1, 7), channels) for _ in range(7)]
    expected = np.array([[slow(one, other) for other in objects] for one in objects])
    members = Members.of(objects)
    assert members[:3].distances_to(members[3:], distance) == pytest.approx(expected[:3, 3:])
    assert members.distances_to(members, distance) == pytest.approx(expected)
    assert Members.of(objects[:2]).distances_to(members, distance) == pytest.approx(expected[:2])


def test_tree_and_graph_edits_counted_on_paper():
    trees = Members.of(["{f{d{a}{c{b}}}{e}}", "{f{c{d{a}{b}}}{e}}", "{g}"])
    assert trees.distances_to(trees, "tree_edit").tolist() == [[0, 2, 6], [2, 0, 6], [6, 6, 0]]
    path, ring = ((0, 1), (1, 2)), ((0, 1), (1, 2), (0, 2))
    shapes = [("CCO", path), ("OCC", path), ("CCO", ring), ("CCC", path), ("N", ())]
    graphs = Members.of([Graph(tuple(labels), edges) for labels, edges in shapes])
    assert graphs[:1].distances_to(graphs, "graph_edit").tolist() == [[0, 0, 1, 1, 5]]


@pytest.mark.parametrize("text", ["", "a", "{a", "{a}{b}", "}a{", "a{b}"])
def test_a_malformed_tree_is_named(text):
    with pytest.raises(UsageError, match=r"row 2: .* is not a tree"):
        STRUCTURE_DISTANCES["tree_edit"].check(object_array(["{a}", text]))


def test_a_graph_too_large_for_exact_edits_is_refused():
    with pytest.raises(UsageError, match="11 nodes"):
        STRUCTURE_DISTANCES["graph_edit"].check(object_array([Graph(("C",) * 11, ())]))


def test_a_shared_table_computes_each_pair_once(monkeypatch):
    computed, random = Counter(), np.random.RandomState(0)

    def between(left, right):
        computed.update(frozenset((one, other)) for one in left for other in right)
        return np.abs(np.subtract.outer(left, right)).astype(int)

    monkeypatch.setitem(STRUCTURE_DISTANCES, "dtw", replace(STRUCTURE_DISTANCES["dtw"], between=between))
    collection = Collection(object_array(range(20)))
    requests = [np.split(np.arange(20), [4]), *random.randint(0, 20, (8, 2, 9)), [np.arange(20)] * 2]
    for left, right in requests:
        assert np.array_equal(collection.between("dtw", left, right), np.abs(left[:, None] - right))
    assert set(computed.values()) == {1}


def test_a_collection_too_large_for_a_table(monkeypatch):
    monkeypatch.setattr(structures, "_LARGEST_TABLE", 1)
    words = Members.of(["kitten", "sitting"])
    assert words.distances_to(words, "edit").tolist() == [[0, 3], [3, 0]]
