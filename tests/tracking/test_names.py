from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prexp.core.settings import Naming, job_names, name_key, shown


@pytest.mark.parametrize(
    ("key", "values", "names"),
    [
        ("classifier.k", [1, 3], ["k=1", "k=3"]),
        ("classifier.k", [3, 3], ["#0 k=3", "#1 k=3"]),
        ("dataset.path", ["/data/iris.csv", "C:\\data\\wine.csv"], ["iris.csv", "wine.csv"]),
        ("dataset.path", ["/data/north/all.csv", "/data/south/all.csv"], ["north/all.csv", "south/all.csv"]),
        ("dataset.path", ["/data/cats/", "/data/dogs/"], ["cats/", "dogs/"]),
        ("dataset.path", [f"patients_admitted_in_{year}.csv" for year in (21, 22)], ["…21.csv", "…22.csv"]),
        ("classifier._target_", ["sklearn.svm.SVC", "mine.Net"], ["_target_=SVC", "_target_=Net"]),
        ("cost.matrix", [None, [[0, 1], [5, 0]]], ["costs=default", "costs=1:5"]),
        (
            "cost.matrix",
            [[[0, 1, 1], [2, 0, 2], [9, 9, 0]], [[0, 2], ["fee", 0]]],
            ["costs=1:2:9", "costs=2:fee"],
        ),
    ],
)
def test_names(key, values, names):
    assert job_names([{key: value} for value in values]) == names


def test_names_that_would_begin_alike_are_numbered():
    settings = [{"a.learning_rate": 0.01, "a.max_depth": 3, "a.max_iter": most} for most in (10, 20)]
    assert job_names(settings)[1] == "#1 learning_rate=0.01 max_depth=3 max_iter=20"


def test_the_key_explains_only_what_is_shortened():
    varied = {"dataset.path": "/data/a.csv", "cost.matrix": [[0, 1], [5, 1]], "cost.reject": 0.2}
    (name,) = job_names([varied])
    assert name_key([SimpleNamespace(varied=varied, costs="in words; rejecting costs 0.2")]) == {
        "a.csv": "dataset.path=/data/a.csv",
        name.split()[1]: "cost.matrix=[[0,1],[5,1]] (in words)",
    }


PATHS = st.lists(st.sampled_from(["a", "b", "/", "_", ".csv", "a_long_name_of_a_folder"]), max_size=6)
MATRICES = st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=2), min_size=2, max_size=2)
SETTINGS = st.fixed_dictionaries({"dataset.path": PATHS.map("".join), "cost.matrix": MATRICES})


@given(st.lists(SETTINGS, max_size=12, unique_by=shown))
def test_different_settings_have_different_names(settings):
    assert len({name[:30] for name in job_names(settings)}) == len(settings)
    naming = Naming(settings)
    for key in ("dataset.path", "cost.matrix"):
        names = {naming.name({key: one[key]}) for one in settings}
        assert len(names) == len({shown(one[key]) for one in settings})
