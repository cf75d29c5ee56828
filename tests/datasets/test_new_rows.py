import numpy as np
import pandas as pd
import pytest
from data_support import (
    SHIPPED,
    assert_same_inputs,
    file_config,
    full,
    labels,
    option,
    read,
    shipped,
    table,
    written,
)
from scipy import sparse

from prexp.core.dataset import GAP
from prexp.core.errors import UsageError
from prexp.datasets import frame_from_inputs, inputs_from_frame, read_inputs, store_data

X = np.array([[0.5, 0], [0, 1.5], [3, 0], [0, 0.25]])


def assert_round_trips(dataset, config, folder):
    inputs = dataset.inputs.take(np.arange(min(len(dataset), 12)))
    frame = frame_from_inputs(inputs, dataset.columns)
    assert_same_inputs(inputs_from_frame(frame, dataset.columns, inputs.image_shape), inputs)
    frame.to_parquet(folder / "new.parquet")
    frame.to_csv(folder / "new.csv", index=False)
    for name in ("new.parquet", "new.csv"):
        assert_same_inputs(
            read_inputs(str(folder / name), config, dataset.columns, inputs.image_shape), inputs
        )


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_inputs_round_trip(tmp_path, name):
    assert_round_trips(shipped(name), option(name), tmp_path)


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (
            "x;code;day;note;y\n1,5;007;13.01.2020;a, b;p\n;8;;;q\n2,25;;01.02.2021;c;p\n",
            {"text": "note", "roles": {"category": "code"}},
        ),
        ("1.5 red a\n2.5 blue b\n3.5 red a\n4.5 blue b\n", {"header": False}),
        ("1 1:0.5 3:2\n2 2:1.5\n", {}),
    ],
)
def test_a_files_inputs_round_trip(tmp_path, content, keys):
    path = written(tmp_path / "data.csv", content)
    assert_round_trips(read(path, **keys), file_config(path, **keys), tmp_path)


@pytest.fixture
def predict(tmp_path):
    path = table(tmp_path / "data.csv", id=[7, 8, 9], x=[1.5, 2.5, -9], code=["01", "B", "C"], y=list("aba"))
    columns = read(path, gaps=-9).columns

    def inputs(content):
        return read_inputs(str(written(tmp_path / "new.csv", content)), file_config(path), columns, None)

    inputs.columns = columns
    return inputs


@pytest.mark.parametrize(
    "content",
    ["CODE,other,X\nZ,1,4\n01,2,-9\n,3,5\n", "1,4,Z,a\n2,-9,01,b\n3,5,,a\n", "1,4,Z\n2,,01\n3,5,?\n"],
)
def test_new_rows_by_name_or_by_order(predict, content):
    inputs = predict(content)
    np.testing.assert_array_equal(inputs.numbers.ravel(), [4, np.nan, 5])
    assert inputs.categories.ravel().tolist() == [3, 0, GAP]
    frame = frame_from_inputs(inputs, predict.columns)
    assert_same_inputs(inputs_from_frame(frame, predict.columns, None), inputs)


def test_one_new_row_and_rows_of_gaps_are_kept(predict):
    assert len(predict("x,code\n4,B\n")) == len(predict("4,B\n")) == 1
    assert len(predict("x,code\n4,B\n,\n5,C\n")) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,kode\n4,B\n", "lacks 1 column.*'code'"),
        ("1,2,3,4,5\n", "has 5 columns"),
        ("x,code\nfour,B\n", "not a number"),
    ],
)
def test_unfit_new_rows_get_a_message(predict, content, message):
    with pytest.raises(UsageError, match=message):
        predict(content)


def stored(data, folder, kind="classes"):
    return read(kind=kind, **store_data(data, folder))


@pytest.mark.parametrize("make", [np.array, np.ndarray.tolist, sparse.coo_array, pd.DataFrame])
@pytest.mark.parametrize(
    "target", [["b", "a", None, "a"], pd.Series(["b", "a", None, "a"], index=[7, 5, 3, 1])]
)
def test_stored_pairs(tmp_path, make, target):
    dataset = stored((make(X), target), tmp_path)
    np.testing.assert_array_equal(full(dataset.inputs.numbers), X)
    assert labels(dataset) == ["b", "a", None, "a"]
    assert sparse.issparse(dataset.inputs.numbers) == (make is sparse.coo_array)


def test_stored_data_is_named_by_its_content(tmp_path):
    frame = pd.DataFrame({"x": X[:, 0], "mixed": [1, "a", "b", None], "y": list("abab")})
    for one, other in ((frame, frame.assign(x=X[:, 1])), ((X, [0, 1, 0, 1]), (X, [1, 0, 0, 1]))):
        assert store_data(one, tmp_path) == store_data(one, tmp_path) != store_data(other, tmp_path)
    assert len(list(tmp_path.iterdir())) == 4
    assert stored(frame, tmp_path).columns[1].levels == ("1", "a", "b")


def test_stored_data_for_other_tasks(tmp_path):
    tags = pd.DataFrame({"loud": [1, 0, 1, 0], "calm": [0, 0, 1, 1]})
    assert stored((X, tags), tmp_path, "labels").classes == ("loud", "calm")
    assert (
        stored((pd.DataFrame(X), tags.to_numpy()), tmp_path, "labels").targets.tolist()
        == tags.to_numpy().tolist()
    )
    assert stored((X, X[:, 0]), tmp_path, "values").targets.tolist() == X[:, 0].tolist()
    assert stored((X, None), tmp_path, "reference").inputs.numbers.shape == X.shape
    with pytest.raises(UsageError, match="X has 4 rows"):
        store_data((X, [0, 1]), tmp_path)
