import numpy as np
import pytest
from hypothesis import given, settings
from numerics_support import blobs, randoms
from scipy import sparse
from sklearn import feature_selection, preprocessing
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from prexp.core import schema
from prexp.core.dataset import GAP, Graph, Inputs, object_array
from prexp.core.disk_cache import DiskCache
from prexp.core.errors import UsageError
from prexp.core.matrices import dense
from prexp.features import Fisher, KBest, Pca, Polynomial, encoder
from prexp.features.descriptors import VectorStore
from prexp.features.encoder import Encoder
from prexp.features.gradients import HogDescriptor
from prexp.features.subtrees import SubtreeCounts
from prexp.features.texts import TextWeights


@pytest.mark.parametrize(
    ("form", "scale", "scaler"),
    [
        (np.array, "standard", preprocessing.StandardScaler()),
        (np.array, "minmax", preprocessing.MinMaxScaler()),
        (np.array, "none", None),
        (sparse.csr_matrix, "standard", preprocessing.StandardScaler(with_mean=False)),
        (sparse.csr_matrix, "minmax", preprocessing.MaxAbsScaler()),
        (sparse.csr_matrix, "none", None),
    ],
)
@settings(max_examples=8)
@given(random=randoms)
def test_numbers_with_gaps_and_constant_columns(form, scale, scaler, random):
    numbers = random.randn(40, 6) * [1, 1e-6, 1e6, 1, 1, 1] * (random.rand(40, 6) < 0.7)
    numbers[:30, 3:] = 0.1, 0, np.nan
    numbers[random.rand(40, 6) < 0.15] = np.nan
    inputs = Inputs.of(40, form(numbers))
    config = schema.Encoding(scale=scale, mark_gaps=False, zero_constant=False)
    ours = Encoder(config, inputs.take(np.arange(30))).transform(inputs)
    peer = make_pipeline(SimpleImputer(keep_empty_features=True), scaler).fit(numbers[:30])
    assert sparse.issparse(ours) == sparse.issparse(inputs.numbers)
    np.testing.assert_allclose(dense(ours), peer.transform(numbers), atol=1e-12)
    np.testing.assert_array_equal(dense(inputs.numbers), numbers)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_gaps_are_marked_in_the_columns_that_had_them_in_training(form):
    numbers = np.random.RandomState(0).randn(12, 3)
    numbers[[0, 3, 9, 10, 11], [0, 2, 0, 1, 2]] = np.nan
    inputs = Inputs.of(12, form(numbers))
    ours = Encoder(schema.Encoding(scale="none"), inputs.take(np.arange(8))).transform(inputs)
    np.testing.assert_allclose(
        dense(ours), SimpleImputer(add_indicator=True).fit(numbers[:8]).transform(numbers)
    )
    np.testing.assert_array_equal(dense(inputs.numbers), numbers)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("scale", ["standard", "minmax", "none"])
@pytest.mark.parametrize("units", [1e200, 1e-200, 1e307, [1e200, 1e-200, 1, 1e20, 1e20]])
def test_extreme_numbers_give_the_features_of_ordinary_ones(units, scale, form):
    random = np.random.RandomState(0)
    numbers = random.randn(40, 5) * (random.rand(40, 5) < 0.7)
    numbers[:30, 3:] = 0.1, 0
    numbers[::7, 1] = np.nan

    def encoded(numbers):
        inputs = Inputs.of(40, form(numbers))
        return dense(Encoder(schema.Encoding(scale=scale), inputs.take(np.arange(30))).transform(inputs))

    features = encoded(numbers * units)
    if scale == "none":
        features[:, :5] /= units
    np.testing.assert_allclose(features, encoded(numbers), atol=1e-12)


def test_the_order_of_the_rows_decides_neither_the_levels_kept_nor_the_kind_of_term():
    texts = object_array(["two words", "acgt"] * 1000)[:, None]
    inputs = Inputs.of(2000, categories=np.arange(2000)[:, None] % 4, texts=texts)
    config = schema.Encoding(max_levels=2)
    forward, backward = (Encoder(config, inputs.take(np.arange(2000)[::step])) for step in (1, -1))
    assert np.array_equal(dense(forward.transform(inputs)), dense(backward.transform(inputs)))


def test_encoded_sparse_data_has_sorted_indices_of_its_own():
    inputs = Inputs.of(2, sparse.csr_matrix(([1.0, 2, 3], [2, 0, 1], [0, 2, 3])))
    encoded = Encoder(schema.Encoding(scale="none"), inputs).transform(inputs)
    assert encoded.indices.tolist() == [0, 2, 1]
    assert encoded.toarray().tolist() == inputs.numbers.toarray().tolist() == [[2, 0, 1], [0, 3, 0]]


@pytest.mark.parametrize("dense_cells", [0, 10**6])
def test_categories_with_gaps_and_unseen_levels(dense_cells, monkeypatch):
    monkeypatch.setattr(encoder, "_DENSE_INDICATOR_CELLS", dense_cells)
    random = np.random.RandomState(0)
    training, test = random.choice([GAP, 1, 3], (30, 2)), random.randint(GAP, 6, (30, 2))
    ours = Encoder(schema.Encoding(), Inputs.of(30, categories=training)).transform(Inputs.of(30, None, test))
    peer = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(training)
    assert sparse.issparse(ours) == (dense_cells == 0)
    assert np.array_equal(dense(ours), peer.transform(test))


def test_only_the_commonest_levels_get_an_indicator():
    inputs = Inputs.of(5, categories=np.array([[2], [2], [0], [1], [1]]))
    encoded = Encoder(schema.Encoding(max_levels=2), inputs).transform(inputs)
    assert encoded.tolist() == [[0, 1], [0, 1], [0, 0], [1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("texts", "analyzer"),
    [
        (["the melon is sweet", "a sour melon", "", "sweet and sour"], "word"),
        (["这个西瓜很甜", "西瓜不甜", "天气很好", "很甜的瓜"], "char"),
        (["这个 西瓜 很 甜", "西瓜 不 甜", "天气 很 好", "很 甜"], "char"),
        (["acgtacgt", "ttgaca", "tataat", "gaca"], "char"),
        (["a c g t", "t t g a", "t a t a", "g a c"], "char"),
    ],
)
def test_text_is_split_into_words_only_where_it_has_them(texts, analyzer):
    peer = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 1 if analyzer == "word" else 3)).fit(texts[:3])
    ours = TextWeights(schema.Tfidf(), object_array(texts[:3])).transform(object_array(texts))
    assert ours.toarray() == pytest.approx(peer.transform(texts).toarray())


def test_a_text_column_without_terms_says_nothing():
    weights = TextWeights(schema.Tfidf(), object_array(["", ""]))
    assert weights.transform(object_array(["new"])).toarray().tolist() == [[0]]


def unfolded(graph, node, depth):
    if depth == 0:
        return graph.labels[node]
    neighbours = [sum(edge) - node for edge in graph.edges if node in edge]
    return unfolded(graph, node, depth - 1), sorted(unfolded(graph, one, depth - 1) for one in neighbours)


@pytest.mark.parametrize("labels", [["C", "O"], ["1", "11"], ["碳", "氧"]])
@settings(max_examples=10)
@given(random=randoms)
def test_subtree_counts_give_the_weisfeiler_lehman_kernel(labels, random):
    pairs = [(one, other) for one in range(5) for other in range(one)]
    graphs = [
        Graph(tuple(random.choice(labels, 5).tolist()), tuple(pair for pair in pairs if random.rand() < 0.3))
        for _ in range(5)
    ]
    trees = [[unfolded(graph, node, depth) for node in range(5) for depth in range(3)] for graph in graphs]
    counts = SubtreeCounts(2, object_array(graphs)).transform(object_array(graphs)).toarray()
    assert (counts @ counts.T).tolist() == [[sum(map(other.count, one)) for other in trees] for one in trees]


@pytest.mark.parametrize("shape", [(8, 12), (8, 12, 3)])
def test_hog_finds_the_direction_of_a_ramp(shape):
    down, across = np.indices(shape)[:2].reshape(2, -1) * 1.0
    inputs = Inputs.of(2, np.array([across, down]), image_shape=shape)
    store = VectorStore(HogDescriptor(schema.Hog(orientations=4, cells=2)))
    histograms = store.described(inputs, DiskCache()).numbers.reshape(2, 4, 4)
    assert histograms.sum(axis=1) == pytest.approx(np.array([[2, 0, 0, 0], [0, 0, 2, 0]]), abs=1e-6)


@pytest.mark.parametrize(("shape", "message"), [(None, "takes images"), ((2, 2), "2 pixels a side")])
def test_hog_refuses_what_it_cannot_describe(shape, message):
    with pytest.raises(UsageError, match=message):
        HogDescriptor(schema.Hog()).items(Inputs.of(1, np.zeros((1, 4)), image_shape=shape))


@pytest.mark.parametrize(
    ("step", "peer"),
    [
        (Pca(2), PCA(2)),
        (Pca(0.9), PCA(0.9)),
        (Fisher(), LinearDiscriminantAnalysis()),
        (Fisher(1), LinearDiscriminantAnalysis(n_components=1)),
        (KBest(3), feature_selection.SelectKBest(k=3)),
        (Polynomial(2), preprocessing.PolynomialFeatures(2, include_bias=False)),
    ],
    ids=str,
)
@pytest.mark.parametrize("width", [6, 45])
def test_steps_agree_with_scikit_learn(step, peer, width):
    X, y = blobs(width=width)
    ours, theirs = (one.fit(X[:40], y[:40]).transform(X[40:]) for one in (step, peer))
    np.testing.assert_allclose(ours, theirs, atol=1e-8)


@pytest.mark.parametrize(("step", "width"), [(Pca(99), 4), (Fisher(99), 2), (KBest(99), 4)])
def test_a_size_above_what_the_data_has_means_all(step, width):
    assert step.fit_transform(*blobs()).shape == (110, width)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@settings(max_examples=10)
@given(random=randoms)
def test_kbest_ranks_by_f_for_values_and_for_several_labels(form, random):
    X, values, labels = random.randn(30, 8) + 2, random.randn(30), random.randint(0, 2, (30, 3))
    best_of_labels = np.max([feature_selection.f_classif(X, column)[0] for column in labels.T], axis=0)
    for target, scores in ((values, feature_selection.f_regression(X, values)[0]), (labels, best_of_labels)):
        assert np.array_equal(KBest().fit(form(X), target).order_, np.argsort(-scores))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@given(random=randoms)
def test_kbest_puts_a_perfect_column_first_and_a_constant_one_last(form, random):
    y = np.arange(31) % 3
    noise, fair = random.randn(2, 31)
    X = np.column_stack([np.full(31, random.rand()), noise, random.rand(3)[y], 1e9 + y + fair / 5])
    assert KBest().fit(form(X), y).order_.tolist() == [2, 3, 1, 0]


@pytest.mark.parametrize("rows", [3, 12])
def test_fisher_explains_classes_without_any_spread(rows):
    y = np.arange(rows) % 3
    with pytest.raises(UsageError, match="rows that differ within a class"):
        Fisher().fit(np.eye(3)[y], y)


def test_a_polynomial_too_large_for_memory_is_refused():
    with pytest.raises(UsageError, match="Degree 9"):
        Polynomial(9).fit(np.zeros((10, 100)))
