"""The policy that buys columns, on problems small enough to be solved exactly."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from prexp.decisions.prices import RowCharge, Stakes
from prexp.learners import Sequential
from prexp.learners.sequential.discriminant import Discriminant
from prexp.learners.sequential.mixture import Layout, Rows


def noisy_tests():
    """Five tests that are independent in each class, and the dearer the surer."""
    rows = np.array(list(product((0, 1), repeat=5)))
    sure = np.array([0.7, 0.75, 0.8, 0.9, 0.97])
    joint = [
        prior * np.where(rows == truth, sure, 1 - sure).prod(axis=1) for truth, prior in enumerate((0.6, 0.4))
    ]
    return rows, np.column_stack(joint), Stakes(np.array([1.0, 1, 2, 6, 14]), np.array([[0, 60.0], [100, 0]]))


def signpost():
    """The first column says nothing of the class, but tells which of the next three does."""
    rows = np.array(list(product(range(3), repeat=5)))
    telling = rows[np.arange(len(rows)), 1 + rows[:, 0]]
    joint = np.where(telling[:, None] == np.arange(3), 0.94, 0.03) / len(rows)
    return rows, joint, Stakes(np.array([2.0, 8, 8, 8, 1]), 100 * (1 - np.eye(3)))


def with_rejection():
    rows, joint, stakes = noisy_tests()
    return rows, joint, Stakes(stakes.prices, 10 * stakes.charges, reject=22.0)


def charges_of(stakes):
    rejecting = np.full(len(stakes.charges), stakes.reject or 1e9)
    return np.column_stack([stakes.charges, rejecting])


def optimum(rows, joint, stakes):
    """Value iteration. A state has -1 for a column that is not bought, and its value is times its chance."""
    levels = range(rows.max() + 1)
    states = list(product([-1, *levels], repeat=rows.shape[1]))
    stopping = {
        state: (joint[((rows == state) | (np.array(state) < 0)).all(axis=1)].sum(axis=0)) for state in states
    }
    values = {state: (stopping[state] @ charges_of(stakes)).min() for state in states}
    for _ in stakes.prices:
        for state, column in product(states, range(len(stakes.prices))):
            if state[column] < 0:
                after = sum(values[(*state[:column], level, *state[column + 1 :])] for level in levels)
                values[state] = min(values[state], stakes.prices[column] * stopping[state].sum() + after)
    return values[states[0]]


def cost_of_fixed_set(rows, joint, stakes, columns):
    """With the true probabilities, which no learner has."""
    cells = pd.DataFrame(joint).groupby(rows[:, columns] @ 10 ** np.arange(len(columns))).sum().to_numpy()
    return stakes.prices[columns].sum() + (cells @ charges_of(stakes)).min(axis=1).sum()


def learnt(rows, joint, stakes, count=4000, seed=0):
    drawn = np.random.RandomState(seed).choice(joint.size, count, p=joint.ravel())
    places, truth = np.divmod(drawn, joint.shape[1])
    return Sequential(stakes=stakes, random_state=seed).fit(rows[places], truth)


def cost_of_policy(model, rows, joint, stakes):
    posteriors, _, bought = model.answers(rows)
    decisions = (posteriors @ charges_of(stakes)).argmin(axis=1)
    return (joint * charges_of(stakes).T[decisions]).sum() + joint.sum(axis=1) @ (bought > 0) @ stakes.prices


@pytest.mark.parametrize("problem", [noisy_tests, signpost, with_rejection])
def test_it_comes_near_the_optimum_and_beats_every_fixed_set(problem):
    rows, joint, stakes = problem()
    cost, least = (
        cost_of_policy(learnt(rows, joint, stakes), rows, joint, stakes),
        optimum(rows, joint, stakes),
    )
    assert least - 1e-9 <= cost <= 1.05 * least
    sets = [list(columns) for size in range(6) for columns in combinations(range(5), size)]
    assert cost < min(cost_of_fixed_set(rows, joint, stakes, columns) for columns in sets)


def test_the_optimum_of_the_signpost_is_to_follow_it():
    assert optimum(*signpost()) == pytest.approx(2 + 8 + 6)


def mixed_table(count, random):
    truth = random.randint(2, size=count)
    table = pd.DataFrame(
        {f"x{at}": truth * shift + random.randn(count) for at, shift in enumerate((0.5, 1, 2, 3))}
    )
    table["x1"] += table["x0"]
    table["kind"] = pd.Categorical(np.where(random.rand(count) < 0.3 + 0.4 * truth, "p", "q"))
    table["day"] = np.datetime64("2020-01-01") + random.randint(300, size=count) + 100 * truth
    return table.mask(random.rand(*table.shape) < 0.05), truth


def test_a_column_that_was_not_bought_changes_nothing():
    random = np.random.RandomState(0)
    stakes = Stakes(np.array([0, 1.0, 4, 9, 1, 1]), 100 * (1 - np.eye(2)))
    model = Sequential(components=2, stakes=stakes, random_state=0).fit(*mixed_table(600, random))
    table, others = mixed_table(500, random)[0], mixed_table(500, random)[0]
    posteriors, _, bought = model.answers(table)
    assert len(np.unique(bought, axis=0)) > 4
    assert (bought[:, 0] == 1).all()
    for changed in (table.where(bought > 0, others), table.where(bought > 0)):
        assert not changed.equals(table)
        assert np.array_equal(model.answers(changed).posteriors, posteriors)
        assert np.array_equal(model.answers(changed).bought, bought)
    # Nor can a column have had a say in its own purchase.
    first = np.flatnonzero((bought == 2).any(axis=1))
    unseen = model.answers(table.where(bought == 1, others)).bought
    assert np.array_equal(unseen[first] == 2, bought[first] == 2)
    assert not np.array_equal(unseen, bought)


def test_the_unit_of_money_does_not_matter():
    rows, joint, stakes = noisy_tests()
    bought = [
        learnt(rows, joint, Stakes(stakes.prices * unit, stakes.charges * unit), 500).answers(rows).bought
        for unit in (1, 2.0**-40, 2.0**200)
    ]
    assert bought[0].any()
    assert np.array_equal(bought[0], bought[1]) and np.array_equal(bought[0], bought[2])


def test_it_buys_more_where_more_is_at_stake():
    random = np.random.RandomState(0)
    truth, amounts = random.randint(2, size=800), random.choice([1.0, 1000], 800)
    rows = np.column_stack([amounts, 3 * truth + random.randn(800)])
    stakes = Stakes(np.array([0, 5.0]), np.array([[0, 50.0], [0, 0]]), of_rows=(RowCharge(1, 0, 0),))
    bought = Sequential(stakes=stakes, random_state=0).fit(rows, truth).answers(rows).bought
    assert np.array_equal(bought[:, 1] > 0, amounts == 1000)


def test_the_discriminants_of_a_subset_are_those_of_lda_on_it(monkeypatch):
    monkeypatch.setattr("prexp.learners.sequential.discriminant._RIDGE_ROWS", 0)
    random = np.random.RandomState(0)
    truth = np.arange(90) % 3
    values = (random.randn(90, 5) + random.randn(3, 5)[truth]) @ random.randn(5, 5)
    layout = Layout(np.arange(6), np.arange(0), classes=3, free=(1, 4))
    ours = Discriminant.fitted(Rows(values, truth, np.ones(90)), layout)
    logs = (ours.of_free_columns(values) + ours.of_columns((0, 3), ours.residuals(values))).T
    seen = values[:, [0, 1, 3, 4]]
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(seen, truth).decision_function(seen)
    assert np.diff(logs) == pytest.approx(np.diff(theirs))
