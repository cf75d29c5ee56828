import numpy as np
import pandas as pd
import pytest
from data_support import full, labels, loaded, loader_config, read, roles, written
from scipy import sparse

from prexp.core.errors import UsageError
from prexp.datasets import has_several_targets, load, read_inputs

X = np.array([[0.5, 0], [0, 1.5], [3, 0], [0, 0.25]])
Y = ["b", "a", None, "a"]


def test_a_frame_is_read_as_its_file_is(tmp_path):
    frame = pd.DataFrame(
        {"y": Y, "x": [1, -9, 3, 4], "zip": [7, 8, 7, 9], "who": list("ppqq"), "old": X[:, 0]}
    )
    frame.to_csv(tmp_path / "data.csv", index=False)
    keys = {"target": "y", "group": "who", "drop": "old", "gaps": -9, "roles": {"category": "zip"}}
    dataset = loaded(frame, **keys)
    assert (dataset.name, dataset.digest) == ("patients", read(tmp_path / "data.csv", **keys).digest)


@pytest.mark.parametrize("make", [np.array, np.ndarray.tolist, sparse.coo_array, pd.DataFrame])
def test_a_pair(tmp_path, make):
    dataset = loaded((make(X), pd.Series(Y, index=[7, 5, 3, 1])))
    np.testing.assert_array_equal(full(dataset.inputs.numbers), X)
    assert labels(dataset) == Y
    assert sparse.issparse(dataset.inputs.numbers) == (make is sparse.coo_array)
    new = read_inputs(str(written(tmp_path / "new.csv", "2.5,1\n")), loader_config(), dataset.columns, None)
    assert full(new.numbers).tolist() == [[2.5, 1]]


@pytest.mark.parametrize("make", [np.array, pd.DataFrame])
def test_several_labels_and_none(make):
    tags = pd.DataFrame({"loud": [1, 0, 1, 0], "calm": [0, 0, 1, 1], "sad": [0, 1, 1, 0]})
    assert has_several_targets(loader_config(target=["loud", "calm"]))
    assert not has_several_targets(loader_config())
    dataset = loaded((make(X), tags), "labels", target=["loud", "calm"])
    assert dataset.classes == ("loud", "calm") and roles(dataset)["sad"] == "dropped"
    with pytest.raises(UsageError, match="has 3 targets"):
        loaded((make(X), tags))
    assert loaded((make(X), None), "reference").inputs.numbers.shape == X.shape


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "returned None. It must return"),
        (X, "of the type ndarray"),
        ({"X": X, "y": Y}, "of the type dict"),
        ((X, Y, Y), "returned 3 values"),
        ((X, Y[:3]), "X has 4 rows"),
        ((X, [[0], [0, 1], [1], []]), "rows of y differ"),
        (("a.csv", "b.csv"), "a row of one length"),
        (pd.DataFrame(), "no data"),
    ],
)
def test_a_wrong_return_value(data, message):
    with pytest.raises(UsageError, match=rf"mine\.patients.*{message}"):
        loaded(data)


def test_the_loaders_own_error_passes_through():
    error = OSError("no database")

    def broken():
        raise error

    with pytest.raises(OSError) as caught:
        load(loader_config(), "classes", loader=broken)
    assert caught.value is error
