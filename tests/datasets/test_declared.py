"""The formats that declare their types, levels, weights or target: what they say wins over a guess."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from data_support import file_config, labels, read, roles, written
from scipy.io import arff

from prexp.core.errors import UsageError
from prexp.datasets import read_inputs

X = np.random.default_rng(0).normal(size=40).round(2)
Y = ["no", "yes"] * 20


def body(*columns, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def arff_of(tmp_path, declared, cells, **keys):
    """A file with one attribute and a class."""
    header = f"@relation r\n@attribute x {declared}\n@attribute y {{no,yes}}\n@data\n"
    return read(written(tmp_path / "data.arff", header + body(cells, Y[: len(cells)])), **keys)


def test_an_arff_integer_keeps_its_fraction(tmp_path):
    assert arff_of(tmp_path, "integer", [1.5, 2]).inputs.numbers.tolist() == [[1.5], [2]]


@pytest.mark.parametrize(
    ("declared", "cells", "days"),
    [
        ('"MM/dd/yyyy"', ["02/01/1970", "01/02/1970"], [31, 1]),
        ('"dd/MM/yyyy"', ["02/01/1970", "01/02/1970"], [1, 31]),
        ("yyyyMMdd", ["19700103", "?"], [2, np.nan]),
        ("", ["1970-01-02T12:00:00", "1970-01-01T06:00:00"], [1.5, 0.25]),
        ('"yyyy-MM-dd HH:mm Z"', ['"1970-01-02 12:00 UTC"', '"1970-01-02 12:00 +0600"'], [1.5, 1.25]),
    ],
)
def test_an_arff_date_has_its_declared_format(tmp_path, declared, cells, days):
    np.testing.assert_array_equal(arff_of(tmp_path, f"date {declared}", cells).inputs.numbers[:, 0], days)


def test_declared_levels_stand_as_they_are(tmp_path):
    dataset = arff_of(tmp_path, "{NA,Aa,AA}", ["NA", "Aa", "AA", "?"])
    assert dataset.columns[0].levels == ("AA", "Aa", "NA")
    assert dataset.inputs.categories[:, 0].tolist() == [2, 1, 0, -1]


def test_arff_with_tabs_and_comments(tmp_path):
    content = (
        "@RELATION\tr % made up\n@ATTRIBUTE\tx\tREAL % cm\n@attribute y\t{no, '5% yes'} % the class\n"
        "@DATA\n1.5\tno % first\n% between\n2.5 ,\t'5% yes'\n"
    )
    dataset = read(written(tmp_path / "data.arff", content))
    assert dataset.inputs.numbers.tolist() == [[1.5], [2.5]] and labels(dataset) == ["no", "5% yes"]


def test_arff_agrees_with_scipy(tmp_path):
    dataset = arff_of(tmp_path, "numeric", ["?", *X[1:]])
    expected, _ = arff.loadarff(tmp_path / "data.arff")
    np.testing.assert_array_equal(dataset.inputs.numbers[:, 0], expected["x"])
    assert labels(dataset) == expected["y"].astype(str).tolist()


@pytest.mark.parametrize("row", ["{x},{y}", "{{0 {x},1 {y}}}"])
def test_arff_weights_are_the_rows(tmp_path, row):
    weights = [place % 4 / 2 + 0.5 for place in range(40)]
    rows = [row.format(x=x, y=y) + f", {{{w}}}" * (w != 1) for x, y, w in zip(X, Y, weights, strict=True)]
    path = written(
        tmp_path / "data", "@relation r\n@attribute x real\n@attribute y {no,yes}\n@data\n" + body(rows)
    )
    assert read(path).weights.tolist() == weights and labels(read(path)) == Y
    assert read(path, weight="none").weights is None


@pytest.mark.parametrize(
    ("declared", "cell", "message"),
    [
        ("real", "high", "data row 1: 'high' is not a number"),
        ("{a,b}", "c", "'c' is not one of its levels"),
        ("real", "1,2", "line 5: there are 3 values for 2 attributes"),
        ("relational", "1", "the relational attribute 'x', which is not read"),
    ],
)
def test_arff_that_belies_its_header(tmp_path, declared, cell, message):
    with pytest.raises(UsageError, match=message):
        arff_of(tmp_path, declared, [cell])


def test_meka_counts_its_labels(tmp_path):
    header = "@relation 'r: -C 2'\n@attribute p {0,1}\n@attribute q {0,1}\n@attribute x real\n@data\n"
    dataset = read(written(tmp_path / "data.arff", header + "1,0,0.5\n1,1,1.5\n"), "labels")
    assert dataset.targets.tolist() == [[1, 0], [1, 1]]


def test_keel_names_its_inputs_and_output(tmp_path):
    header = (
        "@relation r\n@attribute Class {no, yes}\n@attribute A real [-3.0, 3.0]\n@attribute B integer[0,39]\n"
        "@attribute C real [-3.0, 3.0]\n@inputs A, B\n@outputs Class\n@data\n"
    )
    rows = body(Y, ["<null>", *X[1:]], range(40), X, delimiter=", ")
    dataset = read(written(tmp_path / "data.dat", header + rows))
    assert roles(dataset) == {"Class": "target", "A": "number", "B": "number", "C": "dropped"}
    np.testing.assert_array_equal(dataset.inputs.numbers, np.column_stack([[np.nan, *X[1:]], range(40)]))
    assert labels(dataset) == Y


def test_orange_with_only_categories(tmp_path):
    header = "colour\tsize\tripe\ndiscrete\tdiscrete\tdiscrete\n\t\tclass\n"
    rows = body(["red", "green"] * 20, ["big"] * 20 + ["small"] * 20, Y, delimiter="\t")
    dataset = read(written(tmp_path / "data.tab", header + rows))
    assert labels(dataset) == Y and dataset.columns[0].levels == ("green", "red")


@pytest.mark.parametrize(
    "header",
    [
        "ripe\tmass\tgrade\tnote\tspare\tw\nno yes\tc\td\ts\tc\tc\nclass\t\t\tmeta\tignore\tweight\n",
        "cD#ripe\tC#mass\tD#grade\tmS#note\ti#spare\tw#w\n",
    ],
)
def test_orange_declares_types_and_roles(tmp_path, header):
    rows = body(Y, ["~", *X[1:]], [1, 2, 3, 4] * 10, ["n"] * 40, X, [1, 2] * 20, delimiter="\t")
    dataset = read(written(tmp_path / "data.tab", header + rows))
    assert list(roles(dataset).values()) == [
        "target",
        "number",
        "category",
        "identifier",
        "dropped",
        "weight",
    ]
    np.testing.assert_array_equal(dataset.inputs.numbers[:, 0], [np.nan, *X[1:]])
    assert labels(dataset) == Y and dataset.weights.tolist() == [1, 2] * 20


@pytest.mark.parametrize("name", ["ucr.tsv", "Waves_TRAIN.tsv"])
def test_ucr_has_the_label_and_then_the_steps(tmp_path, name):
    steps = np.random.default_rng(0).normal(size=(20, 30)).round(3)
    steps[-1, -5:] = np.nan
    path = written(tmp_path / name, body([1, 2] * 10, *steps.T, delimiter="\t").replace("nan", "NaN"))
    dataset = read(path, test_path=path)
    assert labels(dataset) == ["1", "2"] * 20
    for found, expected in zip(dataset.inputs.structures, [*steps] * 2, strict=True):
        np.testing.assert_array_equal(found[:, 0], expected[~np.isnan(expected)])


def test_a_tsv_whose_target_is_named_is_a_table(tmp_path):
    path = written(tmp_path / "data_TRAIN.tsv", body([1, 2] * 20, X, X[::-1], delimiter="\t"))
    assert read(path, target=0).inputs.numbers.shape == (40, 2)


SURVEY = pd.DataFrame(
    {
        "x": [np.nan, *X[1:]],
        "region": [1, 2, 2, 1] * 10,
        "income": [99, 3.5, 4.25, 1.5] * 10,
        "day": pd.date_range("1970-01-01", periods=40),
        "y": [0, 1] * 20,
    }
)
VALUE_LABELS = {"region": {1: "NA", 2: "Île"}, "income": {99: "refused"}, "y": {0: "no", 1: "yes"}}


@pytest.mark.parametrize(("suffix", "write"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)])
def test_value_labels_name_categories_and_classes(tmp_path, suffix, write):
    write(SURVEY, path := str(tmp_path / f"survey.{suffix}"), variable_value_labels=VALUE_LABELS)
    dataset = read(path)
    assert list(roles(dataset).values()) == ["number", "category", "number", "date", "target"]
    np.testing.assert_array_equal(dataset.inputs.numbers, np.c_[SURVEY[["x", "income"]], range(40)])
    assert labels(dataset) == Y and dataset.columns[1].levels == ("NA", "Île")
    assert any("99 is 'refused'" in note for note in dataset.notes)
    assert np.isnan(read(path, gaps=[99]).inputs.numbers[::4, 1]).all()
    assert read(path, roles={"number": ["region"]}).inputs.numbers[:, 1].tolist() == [1, 2, 2, 1] * 10
    again = read_inputs(path, file_config(path), dataset.columns, None)
    assert again.categories[:, 0].tolist() == [0, 1, 1, 0] * 10


def test_spss_declares_its_gaps(tmp_path):
    pyreadstat.write_sav(SURVEY, path := str(tmp_path / "survey"), missing_ranges={"income": [99]})
    assert read(path).columns[2].gaps == 10


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_as_pandas_writes_it(tmp_path, version):
    frame = pd.DataFrame({"x": X, "y": pd.Categorical(["guéri", "décédé"] * 20)})
    frame.to_stata(tmp_path / "survey.dta", write_index=False, version=version)
    dataset = read(tmp_path / "survey.dta")
    assert dataset.inputs.numbers[:, 0].tolist() == X.tolist() and labels(dataset) == frame["y"].tolist()


def test_a_transport_file_of_sas(tmp_path):
    pyreadstat.write_xport(SURVEY, path := str(tmp_path / "survey.xpt"))
    dataset = read(path)
    np.testing.assert_allclose(dataset.inputs.numbers, np.c_[SURVEY[["x", "region", "income"]], range(40)])
    assert labels(dataset) == ["0", "1"] * 20
