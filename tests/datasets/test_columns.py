import numpy as np
import pytest
import yaml
from data_support import file_config, labels, option, read, roles, table, written

from prexp.core.dataset import GAP
from prexp.core.errors import UsageError
from prexp.datasets import describe, has_several_targets, load, roles_in_brief

ROWS = 30
X = np.random.default_rng(0).normal(size=ROWS).round(3).tolist()
Y = ["a", "b"] * (ROWS // 2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.csv"


def with_labels(path, names, kind="classes", **keys):
    return read(table(path, x=X[: len(names)], y=names), kind, **keys)


@pytest.fixture
def mixed(path):
    return table(
        path,
        n=range(1, ROWS + 1),
        Code=[f"K{row * 37}" for row in range(ROWS)],
        x=X,
        colour=["red", "?", "None"] * 10,
        day=[f"{day}/01/1970" for day in range(1, ROWS + 1)],
        remark=[f"a remark of some length with the number {row}" for row in range(ROWS)],
        nothing=[""] * ROWS,
        y=Y,
    )


def test_roles_follow_the_content(mixed):
    dataset = read(mixed)
    assert roles_in_brief(dataset) == (
        "1 number, 1 category, 1 date; left out: n (identifier), Code (identifier), "
        "remark (free text), nothing (empty)"
    )
    np.testing.assert_array_equal(dataset.inputs.numbers, np.column_stack([X, range(ROWS)]))
    assert dataset.inputs.categories[:3, 0].tolist() == [1, GAP, 0]


def test_roles_can_be_overridden_by_name_case_or_position(mixed):
    found = roles(read(mixed, roles={"number": ["0"], "category": ["code"]}, text="-3", drop="2:4"))
    assert list(found.values()) == [
        "number",
        "category",
        "dropped",
        "dropped",
        "date",
        "text",
        "empty",
        "target",
    ]


def test_the_described_config_reads_the_same_data(mixed):
    description = describe(file_config(mixed))
    assert (description.rows, description.target, description.class_counts) == (
        ROWS,
        "2 classes",
        {"a": 15, "b": 15},
    )
    colour = description.columns[3]
    assert (colour.role, colour.gaps, colour.distinct, colour.examples) == (
        "category",
        10,
        2,
        ("red", "None"),
    )
    keys = yaml.safe_load(description.config)
    assert keys.pop("defaults") == ["file", "_self_"]
    assert load(option("file", **keys), "classes").digest == read(mixed).digest
    assert describe(file_config(mixed, target="x")).target == "continuous"
    assert "dataset.target" in describe(file_config(mixed, target="remark")).alerts[0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "colur"}, "dataset.target.*Did you mean 'colour'"),
        ({"drop": "8"}, "dataset.drop.*from 0 to 7"),
        ({"group": "y"}, "also dataset.target"),
        ({"drop": "0:7"}, "no column left"),
        ({"target": "none"}, "has no target"),
        ({"target": "x"}, "regressor=ridge"),
        ({"group_pattern": "x"}, "needs a column in dataset.group"),
        ({"group": "Code", "group_pattern": "("}, "no regular expression"),
        ({"group": "Code", "group_pattern": "K0"}, "matches nothing in 'K37'"),
        ({"group": "colour"}, "data row 2 is empty"),
    ],
)
def test_a_wrong_key_is_named(mixed, keys, message):
    with pytest.raises(UsageError, match=message):
        read(mixed, **keys)


def test_a_stray_word_is_reported_and_can_be_a_gap(path):
    table(path, x=[*X[:6], "broken", -999, *X[8:]], y=Y)
    with pytest.raises(UsageError, match=r"column 'x', data row 7: 'broken'.*dataset\.gaps"):
        read(path)
    assert np.flatnonzero(np.isnan(read(path, gaps=["broken", -999]).inputs.numbers)).tolist() == [6, 7]
    with pytest.raises(UsageError, match="data row 1: the value is infinite"):
        read(table(path, x=["-inf", *X[1:]], y=Y))
    assert np.isnan(read(path, gaps="inf").inputs.numbers[0, 0])


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,234.50", 1234.5),
        ("1.234,5 €", 1234.5),
        ("12%", 0.12),
        ("−3", -3),
        ("(4)", -4),
        ("5-", -5),
        ("１２", 12),
    ],
)
def test_numbers_as_people_write_them(path, cell, value):
    assert read(written(path, f"x;y\n{cell};a\n7;b\n")).inputs.numbers.ravel().tolist() == [value, 7]


def test_unclear_numbers_and_dates_are_asked_about(path):
    written(path, "x;y\n1,234;a\n7;b\n")
    with pytest.raises(UsageError, match=r"dataset\.decimal"):
        read(path)
    assert [read(path, decimal=mark).inputs.numbers[0, 0] for mark in ".,"] == [1234, 1.234]
    assert read(written(path, "x;z;y\n1.234;0,5;a\n7;1;b\n")).inputs.numbers[0].tolist() == [1234, 0.5]
    table(path, day=["01/02/1970", "03/01/1970"], y=["a", "b"])
    with pytest.raises(UsageError, match=r"dataset\.date_format"):
        read(path)
    assert read(path, date_format="%d/%m/%Y").inputs.numbers.ravel().tolist() == [31, 2]


@pytest.mark.parametrize(
    "names", [["NA", "EU"], ["None", "no"], ["007", "010"], ["<=50K", "是"], ["+", "-"], ["true", "false"]]
)
def test_labels_keep_their_spelling(path, names):
    assert labels(with_labels(path, names * 2)) == names * 2


def test_labels_that_are_one(path):
    dataset = with_labels(path, ["1", "1.0", " 1", "10", "2", "NA", ""])
    assert dataset.classes == ("1", "2", "10")
    assert labels(dataset) == ["1", "1", "1", "10", "2", None, None]
    assert "'1.0' as '1'" in " ".join(dataset.notes) and "2 rows without a target." in dataset.notes


def test_labels_that_may_be_one(path):
    names = ["yes", "Yes", "yes", "no"]
    with pytest.raises(UsageError, match=r"dataset\.merge_labels"):
        with_labels(path, names)
    assert with_labels(path, names, merge_labels=True).classes == ("no", "yes")
    assert labels(with_labels(path, names, merge_labels=False)) == names


def test_targets_of_each_kind(path):
    with pytest.raises(UsageError, match="only the class 'a'"):
        with_labels(path, ["a", "a", "a"])
    np.testing.assert_array_equal(with_labels(path, ["1.5", "NA", "2"], "values").targets, [1.5, np.nan, 2])
    assert len(with_labels(path, X, roles={"category": "y"}).classes) == len(set(X))
    clustered = with_labels(path, X[::-1], "reference")
    assert clustered.classes == () and clustered.inputs.numbers.shape == (ROWS, 2)
    assert with_labels(path, Y, "reference").classes == ("a", "b")
    assert with_labels(path, Y, "reference", target="none").inputs.categories.shape == (ROWS, 1)


def test_several_targets(path):
    table(path, x=X[:3], loud=["yes", "no", "Yes"], calm=[0, 1, ""])
    dataset = read(path, "labels", target=["calm", "loud"])
    assert dataset.classes == ("calm", "loud") and dataset.targets.tolist() == [[0, 1], [1, 0], [GAP, 1]]
    assert read(path, "labels", target="-2:").classes == ("loud", "calm")
    given = ["-2:", "1:3", ["a", "b"], ["a"], "a", "-1", "MDVP:Fo", None]
    assert [has_several_targets(file_config(path, target=target)) for target in given] == [True] * 3 + [
        False
    ] * 5
    with pytest.raises(UsageError, match="is not 0 or 1"):
        read(path, "labels", target=["x", "calm"], merge_labels=True)


def test_a_test_file_is_matched_by_name(path, tmp_path):
    table(path, x=[1.5, 2.5, 0.5], colour=["red", "blue", "red"], who=["p", "q", "p"], y=["a", "b", "a"])
    test = table(
        tmp_path / "test.csv", Y=["b.", "a."], who=["r", "q"], COLOUR=["red", "green"], extra=[1, 2], x=[7, 8]
    )
    dataset = read(path, test_path=test, group="who")
    assert dataset.test_start == 3 and labels(dataset) == ["a", "b", "a", "b", "a"]
    assert dataset.inputs.numbers.ravel().tolist() == [1.5, 2.5, 0.5, 7, 8]
    assert dataset.inputs.categories.ravel().tolist() == [1, 0, 1, 1, 2]
    assert dataset.groups.tolist() == [0, 1, 0, 2, 1]
    with pytest.raises(UsageError, match=r"test\.csv lacks 1 column of the training data: 'who'"):
        read(path, test_path=table(test, x=[1], colour=["red"], y=["a"]))


def test_the_longest_text_is_the_input_where_nothing_else_is(path):
    strings = ["".join(np.random.default_rng(row).choice(list("acgt"), 20)) for row in range(8)]
    written(path, "".join(f"{'+-'[row % 2]},S{row},\t\t{string}\n" for row, string in enumerate(strings)))
    inputs = read(path, target=0).inputs
    assert inputs.kind == "string" and inputs.objects.tolist() == strings


@pytest.mark.parametrize("form", ["{} mm", "{}kg", "{} °C", "{} m/s2"])
def test_numbers_with_a_unit(tmp_path, form):
    sizes = [row * 1.25 - 2 for row in range(12)]
    path = table(tmp_path / "data.csv", size=["NA", *map(form.format, sizes[1:])], y="ab" * 6)
    dataset = read(path)
    np.testing.assert_array_equal(dataset.inputs.numbers[:, 0], [np.nan, *sizes[1:]])
    assert any("without the unit: 'size'" in note for note in dataset.notes)
    with pytest.raises(UsageError, match="'3 cm' is not a number"):
        read(path, test_path=table(tmp_path / "test.csv", size=["3 cm"], y="a"))


def test_codes_and_exponents_have_no_unit(tmp_path):
    seats = [f"{row}{letter}" for row in range(1, 5) for letter in "ABC"]
    powers = ["-", *(f"{row}e3" for row in range(1, 12))]
    path = table(tmp_path / "data.csv", seat=seats, doors=["2 doors", "4 doors"] * 6, x=powers, y="ab" * 6)
    dataset = read(path, roles={"number": ["x"]})
    assert list(roles(dataset).values()) == ["identifier", "category", "number", "target"]
    assert dataset.inputs.numbers[-1].tolist() == [11_000]


def test_merged_categories_are_one_subgroup(tmp_path):
    path = table(tmp_path / "data.csv", sex=["male", "MALE", "male", "female"] * 3, y="ab" * 6)
    assert read(path, merge_labels=True, subgroups=["sex"]).subgroups["sex"].names == ("female", "male")
    assert read(path, merge_labels=False).columns[0].levels == ("MALE", "female", "male")
