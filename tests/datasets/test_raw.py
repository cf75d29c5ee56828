import numpy as np
import pandas as pd
import pytest
from data_support import file_config, loaded, option
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from prexp.core.errors import UsageError
from prexp.datasets import frame_from_inputs, inputs_from_frame, load, read_inputs

ROWS = range(60)
TABLE = pd.DataFrame(
    {
        "n": ROWS,
        "key": [f"K{row * 37}" for row in ROWS],
        "name": [f"Ms {chr(65 + row % 26)}{'e' * (row // 26)}" for row in ROWS],
        "age": [np.nan, *np.linspace(20, 70, 59)],
        "port": ["S", "C", None] * 20,
        "day": [None, *pd.date_range("2021-03-01 10:30:07", periods=59)],
        "remark": [None, *(f"a remark of some length with the number {row}" for row in ROWS[1:])],
        "ward": [row // 10 for row in ROWS],
        "old": 1.5,
        "y": ["a", "b", "b"] * 20,
    }
)
KEYS = {"group": "ward", "drop": "old"}


@pytest.fixture
def with_test_file(tmp_path):
    def make(port):
        TABLE.to_csv(tmp_path / "data.csv", index=False)
        TABLE[:3].assign(port=[port, "C", "Aden"]).to_csv(tmp_path / "test.csv", index=False)
        config = file_config(tmp_path / "data.csv", test_path=tmp_path / "test.csv", **KEYS)
        return config, load(config, "classes", raw=True)

    return make


def test_the_frame_is_the_table_as_read():
    frame = loaded(TABLE, raw=True, **KEYS).inputs.frame
    assert list(frame) == ["name", "age", "port", "day", "remark"]
    assert list(map(str, frame.dtypes)) == ["object", "float64", "category", "datetime64[us]", "object"]
    for name in ("name", "age", "port", "day"):
        assert frame[name].isna().equals(TABLE[name].isna())
        assert frame[name].dropna().tolist() == TABLE[name].dropna().tolist()
    assert frame["remark"].tolist() == ["", *TABLE["remark"][1:]]
    assert "name" not in loaded(TABLE, raw=True, roles={"identifier": "name"}).inputs.frame


def test_unseen_words_are_kept_and_digested(with_test_file):
    _, dataset = with_test_file("Rome")
    assert dataset.inputs.frame["port"][60:].tolist() == ["Rome", "C", "Aden"]
    assert dataset.digest == with_test_file("Rome")[1].digest != with_test_file("Oslo")[1].digest
    assert loaded(TABLE, raw=True).digest != loaded(TABLE.replace("Ms A", "Mr A"), raw=True).digest


def test_new_rows_give_the_same_frame(with_test_file):
    config, dataset = with_test_file("Rome")
    frame = frame_from_inputs(dataset.inputs.take(np.arange(60, 63)), dataset.columns)
    pd.testing.assert_frame_equal(read_inputs(config.test_path, config, dataset.columns, None).frame, frame)
    pd.testing.assert_frame_equal(inputs_from_frame(frame, dataset.columns, None).frame, frame)


def test_libraries_take_the_frame(with_test_file):
    _, dataset = with_test_file("Rome")
    frame, targets = dataset.inputs.frame, dataset.targets
    words = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    steps = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        (words, make_column_selector(dtype_include="category")),
        (OneHotEncoder(handle_unknown="ignore"), ["port", "name"]),
        (TfidfVectorizer(), "remark"),
    )
    model = make_pipeline(steps, LogisticRegression(max_iter=500)).fit(frame[:60], targets[:60])
    assert model.score(frame[:60], targets[:60]) == 1 and model.predict(frame[60:])[1] == 1
    lightgbm = pytest.importorskip("lightgbm")
    plain = frame[["age", "port"]]
    small = {"min_child_samples": 5, "min_data_per_group": 5, "n_estimators": 20, "n_jobs": 1, "verbose": -1}
    for booster in (HistGradientBoostingClassifier(max_iter=20), lightgbm.LGBMClassifier(**small)):
        assert booster.fit(plain[:60], targets[:60]).score(plain[:60], targets[:60]) == 1
        assert booster.predict(plain[60:])[1] == 1


def test_what_is_no_table_is_refused():
    for name in ("sequences", "graphs"):
        with pytest.raises(UsageError, match=r"preprocess=raw.*sequences or graphs"):
            load(option(name), "classes", raw=True)
    with pytest.raises(UsageError, match="a sparse matrix"):
        loaded((sparse.eye(4), [0, 1, 0, 1]), raw=True)
