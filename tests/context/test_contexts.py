"""Each context against the slow, obvious way to the same posteriors."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prexp.context import Known, Layout, make_context
from prexp.context.field import PottsField
from prexp.context.lexicon import Lexicon
from prexp.context.markov import MarkovChain
from prexp.core.dataset import GAP, Dataset, Inputs
from prexp.core.errors import UsageError
from prexp.core.schema.context_keys import LexiconContext

SEEDS = st.integers(0, 10_000)
LENGTHS = st.lists(st.integers(1, 5), min_size=1, max_size=5)


def chains(lengths, random=None):
    """With a generator, the rows come in any order."""
    groups = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.concatenate([np.arange(length) for length in lengths])[:, None] * 2.5
    order = random.permutation(len(groups)) if random else np.arange(len(groups))
    return Layout(groups[order], positions[order])


def rows_of(layout, group):
    rows = np.flatnonzero(layout.groups == group)
    return rows[np.argsort(layout.positions[rows, 0])]


def marginals(labellings, weights, classes):
    sums = np.tensordot(weights, np.eye(classes)[np.array(labellings)], 1)
    return sums / np.sum(weights)


@given(SEEDS, LENGTHS)
def test_forward_backward_equals_the_sum_over_all_labellings(seed, lengths):
    random = np.random.default_rng(seed)
    layout = chains(lengths, random)
    own, (priors, start, *moves) = np.split(random.dirichlet(np.ones(3), sum(lengths) + 5), [-5])
    found = MarkovChain(start, np.array(moves)).posteriors(own, priors, layout)
    for group, length in enumerate(lengths):
        rows, labellings = rows_of(layout, group), list(product(range(3), repeat=length))
        weights = [
            start[labels[0]]
            * np.prod([moves[labels[at - 1]][labels[at]] for at in range(1, length)])
            * np.prod((own / priors)[rows, labels])
            for labels in labellings
        ]
        np.testing.assert_allclose(found[rows], marginals(labellings, weights, 3), atol=1e-12)


def test_a_long_chain_does_not_underflow():
    own = np.tile([[0.999, 0.001], [0.001, 0.999]], (1500, 1))
    sticky = MarkovChain(np.full(2, 0.5), np.array([[0.9, 0.1], [0.1, 0.9]]))
    found = sticky.posteriors(own, np.full(2, 0.5), chains([3000]))
    np.testing.assert_array_equal(found.argmax(axis=1), own.argmax(axis=1))


def test_transitions_are_counted_within_groups_and_between_training_rows():
    labels, weights = np.array([0, 0, 1, 1, GAP, 0, 1]), np.array([1, 1, 3, 1, 0, 1, 1.0])
    chain = MarkovChain().fitted(Known(chains([3, 4]), labels, weights, np.array([0.25, 0.75])))
    np.testing.assert_allclose(chain.start, [1.5 / 4, 2.5 / 4])
    np.testing.assert_allclose(chain.transitions, [[1.5 / 7, 5.5 / 7], [0.25, 0.75]])


@given(SEEDS, LENGTHS)
def test_a_chain_that_has_seen_nothing_changes_nothing(seed, lengths):
    random, layout = np.random.default_rng(seed), chains(lengths)
    priors, *own = random.dirichlet(np.ones(4), sum(lengths) + 1)
    chain = MarkovChain().fitted(Known(layout, np.full(len(own), GAP), np.zeros(len(own)), priors))
    np.testing.assert_allclose(chain.posteriors(np.array(own), priors, layout), own)


@given(SEEDS, LENGTHS)
def test_a_lexicon_equals_the_sum_over_its_words_and_leaves_other_lengths_alone(seed, lengths):
    random = np.random.default_rng(seed)
    layout = chains(lengths, random)
    own, (priors,) = np.split(random.dirichlet(np.full(3, 2), sum(lengths) + 1), [-1])
    words = {length: np.unique(random.integers(3, size=(4, length)), axis=0) for length in (1, 2, 4, 5)}
    found = Lexicon(tuple(words.values())).posteriors(own, priors, layout)
    for group, length in enumerate(lengths):
        expected = own[rows := rows_of(layout, group)]
        if length in words:
            weights = [np.prod((own / priors)[rows, word]) for word in words[length]]
            expected = marginals(words[length], weights, 3)
        np.testing.assert_allclose(found[rows], expected, atol=1e-12)


def test_where_every_word_is_impossible_the_nearest_wins():
    lexicon = Lexicon((np.array([[0, 0, 1], [1, 1, 1]]),))
    found = lexicon.posteriors(np.eye(2)[[0, 0, 0]], np.full(2, 0.5), chains([3]))
    np.testing.assert_allclose(found, np.eye(2)[[0, 0, 1]], atol=1e-9)


def lexicon_of(path, classes):
    layout = chains([2, 2])
    inputs = Inputs(np.empty((4, 0)), np.empty((4, 0)), np.empty((4, 0)), **vars(layout))
    dataset = Dataset("", inputs, np.zeros(4, int), tuple(classes), groups=layout.groups)
    return make_context(LexiconContext(method="lexicon", path=str(path)), dataset)


@pytest.mark.parametrize(
    ("classes", "content"),
    [
        ("abé", "ab\néa\n".encode()),
        ("abé", "\ufeffAB\r\n\r\n e\u0301 a \r\nab".encode()),
        ("abé", "ab\r\néa\r\n".encode("utf-16")),
        (["rem", "wake", "deep"], b"rem wake\ndeep\trem\n"),
    ],
)
def test_a_lexicon_is_read_however_it_was_saved(tmp_path, classes, content):
    (tmp_path / "words.txt").write_bytes(content)
    (words,) = lexicon_of(tmp_path / "words.txt", classes).words
    assert words.tolist() == [[0, 1], [2, 0]]


def test_words_that_cannot_be_spelt_are_named_and_a_useless_lexicon_is_refused(tmp_path):
    (path := tmp_path / "words.txt").write_text("ab\nxy\n")
    assert (
        "1 word from words.txt; left out, for a letter that is no class: 'xy'" in lexicon_of(path, "ab").note
    )
    with pytest.raises(UsageError, match="is a word that a group could spell"):
        lexicon_of(path, "cd")
    with pytest.raises(UsageError, match="there is no file"):
        lexicon_of(tmp_path, "ab")


def scenes(random):
    """Two images of 3 × 3 cells, of which some are missing. With who is whose neighbour."""
    cells = random.permutation(list(product(range(2), range(-1, 2), range(3))))[:15]
    steps = np.abs(cells[:, None] - cells)
    return Layout(cells[:, 0], cells[:, 1:].astype(float)), (steps[..., 0] == 0) & (steps.sum(axis=2) == 1)


@given(SEEDS)
def test_the_field_solves_the_mean_field_equations(seed):
    random = np.random.default_rng(seed)
    (layout, neighbours), own = scenes(random), random.dirichlet(np.ones(3), 15)
    found = PottsField(0.5).posteriors(own, np.full(3, 1 / 3), layout)
    expected = own * np.exp(0.5 * neighbours @ found)
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-8)
    np.testing.assert_allclose(PottsField(0).posteriors(own, np.full(3, 1 / 3), layout), own)


def test_a_weak_field_is_near_the_sum_over_all_labellings():
    random = np.random.default_rng(0)
    (layout, neighbours), own = scenes(random), random.dirichlet(np.ones(2), 15)
    labellings, (first, second) = (
        np.array(list(product(range(2), repeat=15))),
        np.nonzero(np.triu(neighbours)),
    )
    agreeing = (labellings[:, first] == labellings[:, second]).sum(axis=1)
    exact = marginals(labellings, own[np.arange(15), labellings].prod(axis=1) * np.exp(0.2 * agreeing), 2)
    found = PottsField(0.2).posteriors(own, np.full(2, 0.5), layout)
    assert np.abs(found - exact).max() < 0.01 < 0.05 < np.abs(own - exact).max()
