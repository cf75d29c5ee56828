"""Stochastic grammars, against slow and obvious versions."""

import math
import re
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prexp.core.errors import UsageError
from prexp.learners.syntactic.chart import Parser
from prexp.learners.syntactic.classifier import Grammar
from prexp.learners.syntactic.context_free import MOST_SYMBOLS, ContextFree
from prexp.learners.syntactic.rules import Symbol, productions_in

GRAMMARS = {
    "nested": "S -> a S b | a b",
    "ambiguous": "S -> S S | a S b | a | b",
    "units": "S -> A | S A\nA -> B | a\nB -> b | 'ab' | A b",
    "empty": "S -> a S b S | A\nA -> b A | ε",
    "long rules": "S -> A A b A | a\nA -> a | S a | ''",
}
STRINGS = ["".join(letters) for length in range(6) for letters in product("ab", repeat=length)]


def at_random(rules, seed=0):
    grammar = ContextFree(productions_in(rules, "characters", "rules"), smoothing=0)
    grammar.probabilities = grammar._shares(
        np.random.RandomState(seed).uniform(0.2, 1, len(grammar.form.heads))
    )
    return grammar


def derivations(rules, probabilities, longest=5):
    """For each short string, all its leftmost derivations: their probabilities, and the rules they use."""
    productions, found = productions_in(rules, "characters", "rules"), defaultdict(list)
    may_vanish = {one.head for one in productions if not one.body} | ({"S"} if "ε" in rules else set())
    waiting = [("", (Symbol("S", False),), 1.0, ())]
    while waiting:
        done, rest, probability, used = waiting.pop()
        if len(done) + sum(one.is_terminal or one.text not in may_vanish for one in rest) > longest:
            continue
        if not rest:
            found[done].append((probability, used))
        elif rest[0].is_terminal:
            waiting.append((done + rest[0].text, rest[1:], probability, used))
        else:
            for number, (head, body) in enumerate(productions):
                if head == rest[0].text:
                    waiting.append(
                        (done, body + rest[1:], probability * probabilities[number], (*used, number))
                    )
    return found


def expected_counts(grammar, strings):
    parser = Parser(grammar.form, grammar.probabilities)
    batches, _ = grammar._batches(strings)
    return sum(parser.expected_counts(batch, np.ones(len(batch.lengths)))[0] for _, batch in batches)


@pytest.mark.parametrize("rules", GRAMMARS.values(), ids=GRAMMARS)
def test_inside_and_outside_agree_with_brute_force(rules):
    grammar = at_random(rules)
    found = derivations(rules, grammar.probabilities)
    totals = {string: sum(probability for probability, _ in found[string]) for string in STRINGS}
    assert np.exp(grammar.log_likelihoods(STRINGS)) == pytest.approx(list(totals.values()), rel=1e-10, abs=0)
    counts = np.zeros(len(grammar.written))
    for string in STRINGS:
        for probability, used in found[string]:
            counts += np.bincount(used, minlength=len(counts)) * probability / totals[string]
    assert counts.min() > 0
    assert expected_counts(grammar, STRINGS)[: len(counts)] == pytest.approx(counts, rel=1e-9)


@pytest.mark.parametrize("rules", GRAMMARS.values(), ids=GRAMMARS)
def test_the_tree_is_the_likeliest_derivation(rules):
    grammar = at_random(rules, seed=1)
    found, chances = derivations(rules, grammar.probabilities), dict(grammar.rules())

    def probability(tree):
        body = " ".join(repr(child) if isinstance(child, str) else child[0] for child in tree[1:])
        below = [probability(child) for child in tree[1:] if not isinstance(child, str)]
        return chances[f"{tree[0]} -> {body or 'ε'}"] * math.prod(below)

    def leaves(tree):
        return tree if isinstance(tree, str) else "".join(map(leaves, tree[1:]))

    for string in STRINGS:
        if tree := grammar.tree(string):
            assert (leaves(tree), probability(tree)) == (string, pytest.approx(max(found[string])[0]))
        else:
            assert not found[string]


def test_rules_that_go_round_in_circles():
    """Each string has endless derivations. So the checks are a closed form, and the counts as derivatives."""
    grammar = at_random("S -> A | a\nA -> S | b")
    to_a, a, to_s, b = grammar.probabilities
    assert np.exp(grammar.log_likelihoods("ab")) == pytest.approx(np.array([a, to_a * b]) / (1 - to_a * to_s))

    grammar = at_random("S -> S S | a S b | ε")
    counts, start = expected_counts(grammar, strings := ["", "ab", "abab", "aabbab"]), grammar.probabilities
    pair, _, nothing = start[:3]
    assert np.exp(grammar.log_likelihoods([""])) == pytest.approx(
        (1 - (1 - 4 * pair * nothing) ** 0.5) / 2 / pair
    )
    for rule in range(3):
        totals = []
        for step in (1e-6, -1e-6):
            grammar.probabilities = start * np.exp(step * (np.arange(len(start)) == rule))
            totals.append(grammar.log_likelihoods(strings).sum())
        assert counts[rule] == pytest.approx((totals[0] - totals[1]) / 2e-6, rel=1e-6)


def test_a_long_string_does_not_underflow():
    grammar = at_random("S -> a S b | c")
    grammar.probabilities[:2] = 1e-4, 1 - 1e-4
    string = "a" * 140 + "c" + "b" * 140
    assert grammar.log_likelihoods([string]) == pytest.approx(140 * math.log(1e-4) + math.log(1 - 1e-4))
    assert expected_counts(grammar, [string])[:2] == pytest.approx([140, 1])


def test_fitted_probabilities_are_the_smoothed_shares_of_use():
    model = Grammar({"x": "S -> a S b | c", "y": "S -> a S | c"}, smoothing=0.5)
    model.fit(["aacbb", "c", "acb", "ac", "c", "ac"], list("xxxxyy"), sample_weight=[1, 2, 1, 1, 1, 1])
    assert dict(model.grammars_[0].rules()) == pytest.approx({"S -> 'a' S 'b'": 3.5 / 8, "S -> 'c'": 4.5 / 8})
    assert model.unparsed_ == [0.2, 0]
    posteriors, refused, _ = model.answers(["c", "acb", "aac", "b", ""])
    joint = np.array([5 / 7 * 4.5 / 8, 2 / 7 * 2.5 / 4])
    assert posteriors == pytest.approx(np.array([joint / joint.sum(), [1, 0], [0, 1], *[[5 / 7, 2 / 7]] * 2]))
    assert refused.tolist() == [False, False, False, True, True]


def test_an_ambiguous_grammar_finds_the_probabilities_that_made_the_strings():
    random, chances = np.random.RandomState(0), [0.2, 0.15, 0.45, 0.2]

    def made():
        body = random.choice(["SS", "aSb", "a", "b"], p=chances)
        return "".join(made() if symbol == "S" else symbol for symbol in body)

    grammar = at_random(GRAMMARS["ambiguous"])
    grammar.fit([made() for _ in range(1500)], np.ones(1500))
    assert grammar.probabilities[:4] == pytest.approx(chances, abs=0.03)


def slow_likelihood(string, training, alphabet, memory, smoothing):
    def steps(string):
        padded = "^" * memory + string + "$"
        return [(padded[at : at + memory], padded[at + memory]) for at in range(len(string) + 1)]

    def chance(before, symbol):
        shorter = chance(before[1:], symbol) if before else 1 / (len(alphabet) + 1)
        after = Counter(one for own in training for past, one in steps(own) if past.endswith(before))
        if not after:
            return shorter if smoothing else 0
        return (after[symbol] + smoothing * len(after) * shorter) / (after.total() + smoothing * len(after))

    return math.prod(chance(*step) for step in steps(string))


@given(
    st.lists(st.text("ab", max_size=6), min_size=1, max_size=6), st.integers(0, 3), st.sampled_from([0, 0.7])
)
def test_an_inferred_grammar_agrees_with_counting(training, memory, smoothing):
    model = Grammar(memory=memory, smoothing=smoothing).fit([*training, "aabb"], [0] * len(training) + [1])
    slow = [slow_likelihood(string, training, "ab", memory, smoothing) for string in STRINGS[:15]]
    assert np.exp(model.log_likelihoods(STRINGS[:15])[:, 0]) == pytest.approx(slow, rel=1e-10, abs=0)


def test_the_inferred_rules_that_are_shown_are_the_grammar():
    model = Grammar(smoothing=0).fit(["abab", "aab", "b", "abba", "bb"], [0, 0, 0, 0, 1])
    rules = sorted(model.grammars_[0].rules())
    rules.sort(key=lambda rule: not rule[0].startswith("<>"))
    written = at_random([text for text, _ in rules])
    written.probabilities[: len(rules)] = [chance for _, chance in rules]
    assert written.log_likelihoods(STRINGS) == pytest.approx(model.log_likelihoods(STRINGS)[:, 0])
    assert written.tree("abab") == model.grammars_[0].tree("abab")


def test_a_new_symbol_is_parsed_only_where_new_symbols_are_to_be_expected():
    closed = Grammar().fit(["acgt", "tgca"], [0, 1])
    assert closed.answers(["aaaa", "", "acxt"]).refused.tolist() == [False, False, True]
    words = Grammar(symbols="words").fit(["win a prize", "win cash", "see you soon"], [0, 0, 1])
    assert not words.answers(["win a holiday"]).refused.any()
    assert words.predict(["win a holiday", "see you tomorrow"]).tolist() == [0, 1]


def test_the_ways_of_writing_rules():
    def read(rules, unit="characters"):
        return [str(one) for one in productions_in(rules, unit, "rules")]

    plain = read("S -> a S b\nS -> '|' '#'\nS -> ε")
    assert plain == ["S -> 'a' S 'b'", "S -> '|' '#'", "S -> ε"]
    assert read("# nested\r\n\r\nS→a S\tb # it's so\r\n  | \"|#\" | '' | a S b") == plain
    assert read(["S->a S b|'|#'", "S -> ''"]) == plain
    assert read("S -> 'S' S | -") == ["S -> 'S' S", "S -> '-'"]
    assert read("S -> 'turn on' the-light", "words") == ["S -> 'turn' 'on' 'the-light'"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("rules.txt", "`rules.txt` is no rule"),
        ("S -> a; A -> b", "two arrows"),
        ("S -> 'a", "leaves a quote open"),
        ("S -> a |", "an alternative with nothing in it"),
        ("S -> a [0.5] | b [0.5]", "Remove [0.5]"),
        ("Sum -> a | a Smu", "Smu has no rule"),
        ("S -> a | A\nA -> a A", "no string comes of A"),
        ("A -> a\nS -> A A", "nothing leads from the start symbol A to S"),
        ("# none", "has no rule"),
        ({"x": "S -> a"}, "must name each class once"),
        ({"x": "S -> a", "z": "S -> b"}, "no class 'z'"),
        ({"x": "S -> a", "y": {"S": "b"}}, "classifier.rules.y must be a text"),
        ("S -> '" + "ab" * 300 + "'", "the limit is 500"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_rules(rules, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        Grammar(rules).fit(["a", "b"], ["x", "y"])


def test_only_written_rules_limit_the_length():
    strings = ["a" * (MOST_SYMBOLS + 1), "b"]
    assert Grammar().fit(strings, [0, 1]).predict(strings).tolist() == [0, 1]
    with pytest.raises(UsageError, match="at most 300 symbols, and one has 301"):
        Grammar("S -> a S | b").fit(strings, [0, 1])
