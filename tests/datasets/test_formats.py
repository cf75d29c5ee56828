import datetime
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from data_support import full, labels, loaded, option, read, roles, written
from pyarrow import parquet
from scipy import io, sparse
from sklearn import datasets
from sklearn.utils import Bunch

from prexp.core.errors import UsageError
from prexp.datasets import load

X = np.array([[0.5, 0, 2], [0, 1.5, 0], [3, 0, 0], [0, 0, 4.25]])
Y = np.array([1, 2, 1, 2])


def assert_matrix(dataset, is_sparse=False):
    numbers = dataset.inputs.numbers
    np.testing.assert_array_equal(full(numbers), X)
    assert labels(dataset) == ["1", "2", "1", "2"] and numbers.dtype == np.float64
    assert (
        (numbers.format == "csr" and numbers.indices.dtype == np.int32)
        if is_sparse
        else numbers.flags.c_contiguous
    )


def test_a_workbook_with_notes_a_title_and_a_margin(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], ["x", "text", "day", "y"], [1.125, "0,5", datetime.date(1970, 1, 2), 1], []]:
        sheet.append([None, *row])
    sheet.append([None, None, 1.125, datetime.datetime(1970, 1, 3, 12), "007"])
    book.save(tmp_path / "data.xlsx")
    dataset = read(tmp_path / "data.xlsx")
    np.testing.assert_array_equal(dataset.inputs.numbers, [[1.125, 0.5, 1], [np.nan, 1.125, 2.5]])
    assert labels(dataset) == ["1", "007"] and "1 blank row dropped." in dataset.notes
    with pytest.raises(UsageError, match="Did you mean 'Data'"):
        read(tmp_path / "data.xlsx", sheet="Date")


def test_parquet_with_typed_columns_and_a_stored_index(tmp_path):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 7], "Int64"),
            "grade": pd.Categorical([3, 1, 3]),
            "flag": [True, False, True],
            "day": pd.to_datetime(["1970-01-02", None, "1970-01-04"]),
            "y": ["no", "NA", None],
        },
        index=[9, 4, 20],
    )
    frame.to_parquet(tmp_path / "data.parquet")
    dataset = read(tmp_path / "data.parquet")
    assert list(roles(dataset).values()) == ["identifier", "number", "category", "category", "date", "target"]
    np.testing.assert_array_equal(dataset.inputs.numbers, [[1, 1], [np.nan, np.nan], [7, 3]])
    assert labels(dataset) == ["no", "NA", None]


def test_periods_and_intervals_in_parquet_and_in_a_frame(tmp_path):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("1970-01", periods=4, freq="M"),
            "span": pd.arrays.IntervalArray.from_tuples([(0, 1), (1, 2)] * 2),
            "y": Y,
        }
    )
    frame.to_parquet(tmp_path / "data.parquet")
    cut = frame.assign(span=pd.cut([0.5, 1.5] * 2, [0, 1, 2]))
    for dataset in (read(tmp_path / "data.parquet"), loaded(frame), loaded(cut)):
        assert dataset.inputs.numbers[:, 0].tolist() == [0, 31, 59, 90]
        assert dataset.columns[1].levels == ("(0, 1]", "(1, 2]")
        assert dataset.inputs.categories[:, 0].tolist() == [0, 1, 0, 1]


def test_uuids_in_parquet(tmp_path):
    ids = [uuid.UUID(int=2**127 + place % 2) for place in range(4)]
    table = pa.table({"site": pa.array([one.bytes for one in ids], pa.uuid()), "x": X[:, 0], "y": Y})
    parquet.write_table(table, tmp_path / "data.parquet")
    dataset = read(tmp_path / "data.parquet", roles={"category": ["site"]})
    assert dataset.columns[0].levels == tuple(map(str, ids[:2]))


def test_dense_arff(tmp_path):
    content = (
        "% a comment\n@relation r\n@attribute 'the size' real\n@attribute grade {1,2,3}\n"
        "@attribute note string\n@attribute day date 'yyyy-MM-dd'\n@attribute y {'b b',a}\n"
        "@data\n1.5,3,'x, y',1970-01-03,'b b'\n?,1,z,?,a\n"
    )
    dataset = read(written(tmp_path / "data", content), text="note")
    np.testing.assert_array_equal(dataset.inputs.numbers, [[1.5, 2], [np.nan, np.nan]])
    assert dataset.columns[1].levels == ("1", "3") and dataset.inputs.texts.ravel().tolist() == ["x, y", "z"]
    assert labels(dataset) == ["b b", "a"]


def test_sparse_arff_omits_zeros_and_first_values(tmp_path):
    header = "@relation r\n@attribute y {1,2}\n" + "".join(f"@attribute {name} numeric\n" for name in "abc")
    rows = "@data\n{1 0.5,3 2}\n{0 2,2 1.5}\n{1 3}\n{0 2,3 4.25}\n"
    assert_matrix(read(written(tmp_path / "data.arff", header + rows), target="y"), is_sparse=True)


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_and_a_test_file_of_other_width(tmp_path, zero_based):
    train, test = tmp_path / "train", tmp_path / "test"
    datasets.dump_svmlight_file(X, Y, str(train), zero_based=zero_based)
    assert_matrix(read(train), is_sparse=True)
    for row in ([0, 9, 0, 0, 0], [0, 9, 0, 0, 5]):
        datasets.dump_svmlight_file([row], [2], str(test), zero_based=zero_based)
        assert full(read(train, test_path=test).inputs.numbers)[-1].tolist() == [0, 9, 0]


def test_libsvm_with_several_labels_or_too_many_columns(tmp_path):
    dataset = read(written(tmp_path / "data", "0,2 1:1\n1 2:1\n"), "labels", target="-3:")
    assert dataset.targets.tolist() == [[1, 0, 1], [0, 1, 0]]
    with pytest.raises(UsageError, match="past the limit"):
        read(written(tmp_path / "data", "1 2000000000:1\n2 1:1\n"))


def test_npz(tmp_path):
    np.savez(tmp_path / "data.npz", X=np.asfortranarray(X, np.float32), y=Y, subject=[5, 5, 6, 6])
    assert_matrix(read(tmp_path / "data.npz"))
    assert read(tmp_path / "data.npz", group="subject").groups.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "bsr", "dia"])
def test_scipys_sparse_npz(tmp_path, layout):
    sparse.save_npz(tmp_path / "data.npz", sparse.csr_array(X).asformat(layout))
    np.testing.assert_array_equal(read(tmp_path / "data.npz", "reference").inputs.numbers.toarray(), X)


def test_pickles_are_refused(tmp_path):
    np.savez(tmp_path / "data.npz", X=X, y=Y.astype(object))
    pd.DataFrame(X).to_pickle(tmp_path / "data.pkl")
    for name in ("data.npz", "data.pkl"):
        with pytest.raises(UsageError, match="could run code"):
            read(tmp_path / name)


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "Y": Y[:, None]},
        {"fea": sparse.csc_matrix(X), "gnd": Y},
        {"samples": X.T, "labels": Y.astype(str).astype(object)},
    ],
)
def test_mat(tmp_path, arrays):
    io.savemat(tmp_path / "data.mat", arrays)
    assert_matrix(read(tmp_path / "data.mat"), is_sparse="fea" in arrays)


@pytest.mark.parametrize(
    "suffix",
    [
        "xlsx",
        "npz",
        "mat",
        "arff",
        "libsvm",
        "ts",
        "graphml",
        "zip",
        "png",
        "parquet",
        "json",
        "dta",
        "sav",
        "sas7bdat",
    ],
)
def test_a_damaged_file_gets_a_message(tmp_path, suffix):
    with pytest.raises(UsageError, match=rf"data\.{suffix}"):
        read(written(tmp_path / f"data.{suffix}", "this is not what the name says\n"))


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("data.h5", b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        ("data.bin", b"SQLite format 3\0\x10\0", "a database"),
        ("data.rds", b"X\n\0\0\0\x03", "a file of R"),
        ("data.xls", b"<html><table><tr><td>1,2</td></tr>\n" * 9, "a web page"),
        ("data.txt", b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 0.5\n", "Matrix Market"),
        ("data.txt", b">one\nACGTACGTAC\n>two\nACGTACGTTT\n", "FASTA"),
        ("data.txt", b"{'x': 1.5, 'y': 'a'}\n{'x': 2.5, 'y': 'b'}\n" * 9, "Python's dictionaries"),
        ("data.csv", b"version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS"),
        ("data.bin", np.random.default_rng(0).bytes(5000), "not text"),
        ("data.csv", b"x,y\n1.5,a\n2.5,b\0\n", "line 3 has a zero byte"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_what_is_not_read_is_named(tmp_path, name, content, what):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=what) as refusal:
        read(tmp_path / name)
    assert "encoding" not in str(refusal.value)


def test_the_unread_files_of_a_tu_folder_are_noted(tmp_path):
    parts = {"A": "1, 2", "graph_indicator": "1\n1\n2", "graph_labels": "1\n2", "node_attributes": "1\n2\n3"}
    for part, content in parts.items():
        written(tmp_path / f"T_{part}.txt", content)
    assert any("not T_node_attributes.txt" in note for note in read(tmp_path).notes)


def test_openml_against_a_stand_in(monkeypatch):
    frame = pd.DataFrame(X, columns=list("abc"))
    frame.insert(0, "y", pd.Categorical(Y.astype(str)))
    common = {"details": {"name": "toy"}, "target_names": ["y"], "feature_names": list("abc")}

    def fetch(name=None, version=None, data_id=None, **_):
        if (name, version) == ("toy", 2):
            return Bunch(frame=frame, **common)
        if data_id == 7:
            return Bunch(frame=None, data=sparse.csr_matrix(X), target=Y.astype(str).astype(object), **common)
        raise OSError("no route")

    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    assert_matrix(load(option("openml", name="toy", version=2), "classes"))
    assert_matrix(load(option("openml", id=7), "classes"), is_sparse=True)
    with pytest.raises(UsageError, match=r"no route.*dataset\.name"):
        load(option("openml", name="other"), "classes")
