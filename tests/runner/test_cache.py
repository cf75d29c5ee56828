import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import prexp
from prexp.core.digests import digest
from prexp.core.disk_cache import DiskCache
from prexp.core.errors import UsageError
from prexp.core.memo import Memo
from prexp.fitting.model import Fitter

KEY = digest("key")
ARRAYS = {"scores": np.arange(12.0).reshape(4, 3), "rows": np.arange(4)}
COUNTING = """
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Counting(LogisticRegression):
    def __init__(self, C=1.0, prior=None, max_iter=100):
        super().__init__(C=C, max_iter=max_iter)
        self.prior = prior

    def fit(self, X, y):
        with Path("fits").open("a") as log:
            log.write(".")
        return super().fit(X, y)
"""
OWN = ["classifier._target_=counting.Counting", "tracking=none", "workers=1", "splitter.folds=2"]


def fits_since():
    count = len(Path("fits").read_text()) if Path("fits").exists() else 0
    Path("fits").unlink(missing_ok=True)
    return count


@given(st.data())
def test_a_damaged_entry_is_missed_and_never_misread(tmp_path_factory, data):
    cache = DiskCache(tmp_path_factory.mktemp("cache"), 10**6)
    cache.write(KEY, ARRAYS)
    (path,) = cache.folder.iterdir()
    content = bytearray(path.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[: data.draw(st.sampled_from([None, place]))])
    if (found := cache.read(KEY)) is not None:
        np.testing.assert_equal(found, ARRAYS)


def test_what_was_used_longest_ago_goes_first_and_other_files_stay(tmp_path):
    cache, keys = DiskCache(tmp_path, 10**6), [digest(number) for number in range(4)]
    for age, key in enumerate(keys):
        cache.write(key, ARRAYS)
        os.utime(tmp_path / f"{key}.entry", (age, age))
    for name in ("notes.entry", f"{KEY}.draft"):
        (tmp_path / name).write_bytes(b"half")
        os.utime(tmp_path / name, (0, 0))
    cache.read(keys[0])
    DiskCache(tmp_path, 2 * 4096).trim()
    assert {path.stem for path in tmp_path.iterdir()} == {keys[0], keys[3], "notes"}


@pytest.fixture
def fitted(assessed, study, monkeypatch):
    """The assessments of a sweep that uses the study's cache, and how many fits it took."""
    original, calls = Fitter.models, []
    monkeypatch.setattr(Fitter, "models", lambda *args: calls.append(1) or original(*args))

    def run(*overrides):
        calls.clear()
        return assessed(*overrides, memo=Memo(disk=DiskCache(study, 10**8))), len(calls)

    return run


BASE = ["dataset=patients", "classifier=lda", "splitter.folds=2"]
NESTED = ["classifier=knn", "selection=nested", "+selection.grid.classifier.k=[1,9]", "splitter.folds=2"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([*BASE, "cost.reject=0.2"], [*BASE, "cost.reject=0.3", "decision.priors=equal"]),
        ([*BASE, "decision=target"], [*BASE, "decision=target", "decision.value=0.7"]),
        (BASE, [*BASE, "metric=full", "+dataset.subgroups=[sex]"]),
        ([*BASE, "metric.importance=true"], [*BASE, "metric.importance=true", "metric.rank=f1"]),
        ([*BASE, "metric.importance=true"], BASE),
        (NESTED, [*NESTED, "selection.metric=balanced_accuracy"]),
        (
            ["splitter=loo", "preprocess=none", "classifier.k=1,3"],
            ["splitter=loo", "preprocess=none", "classifier.k=3"],
        ),
    ],
)
def test_what_acts_on_scores_needs_no_fit_and_gives_the_same(fitted, assessed, first, second):
    assert fitted(*first)[1] > 0
    (warm,), fits = fitted(*second)
    (cold,) = assessed(*second)
    assert fits == 0
    np.testing.assert_array_equal(warm.prediction.scores, cold.prediction.scores)
    np.testing.assert_array_equal(warm.decisions.final, cold.decisions.final)
    assert len(warm.prediction.shuffled) == len(cold.prediction.shuffled)


@pytest.mark.parametrize(
    "change",
    [
        "seed=1",
        "dataset.rows=300",
        "preprocess=minmax",
        "classifier.shrinkage=0.1",
        "splitter.train_share=0.5",
    ],
)
def test_what_decides_scores_is_in_the_key(fitted, change):
    fitted(*BASE)
    assert fitted(*BASE, change)[1] == 2


def test_a_new_method_runs_alone(fitted):
    fitted("classifier=lda,qda")
    assert fitted("classifier=lda,tree,qda")[1] == 5


def test_the_command_reuses_says_so_and_notices_changes(command, study):
    (study / "counting.py").write_text(COUNTING)
    (study / "prior.txt").write_text("1")
    own = [*OWN, "classifier.prior=prior.txt", "classifier.max_iter=2"]
    cold = command(*own)
    assert (fits_since(), "Reused" in cold.stdout) == (2, False)
    warm = command(*own)
    assert (fits_since(), "Reused:  all scores" in warm.stdout) == (0, True)
    assert "ConvergenceWarning" in cold.stdout and "ConvergenceWarning" in warm.stdout

    next((study / "outputs/cache").iterdir()).write_bytes(b"PK")
    assert "Reused:  some scores" in command(*own).stdout
    assert fits_since() == 1
    command(*own, "cache=false")
    assert fits_since() == 2
    folder = sorted(study.glob("outputs/2*"))[0]
    assert command("reproduce", folder, "--trust").returncode == 0
    assert fits_since() == 2
    (study / "prior.txt").write_text("2")
    command(*own)
    assert fits_since() == 2
    (study / "counting.py").write_text(COUNTING.replace("fit(X, y)\n", "fit(-X, y)\n"))
    command(*own)
    assert fits_since() == 2


def test_a_class_with_no_file_is_never_cached(study):
    namespace = {"__name__": "__main__"}
    exec(COUNTING, namespace)
    for _ in range(2):
        prexp.run(OWN[1:], classifier=namespace["Counting"]())
        assert fits_since() == 2


def test_each_job_has_its_seconds_and_says_whose_they_are(study):
    def records(*overrides, **parts):
        prexp.sweep([*overrides, "tracking=none", "workers=1"], **parts)
        folder = max(study.glob("outputs/2*"), key=lambda path: (path / "record.json").stat().st_mtime_ns)
        return [pd.read_json(path, typ="series") for path in sorted(folder.glob("jobs/*/record.json"))]

    one, three, lda = records("classifier=knn,lda", "classifier.k=1,3")
    assert [job["reuse"] for job in (one, three, lda)] == ["shared", "shared", ""]
    assert one["fit_seconds"] == three["fit_seconds"] > 0 < lda["predict_seconds"]
    again, new = records(classifier={"lda": "lda", "new": LogisticRegression()})
    assert (again["reuse"], again["fit_seconds"], new["reuse"]) == ("cached", lda["fit_seconds"], "")


def test_the_cache_keeps_to_its_limit_and_cannot_be_swept(study):
    prexp.sweep(["classifier.k=range(1,6)", "cache_limit=0.00005", "tracking=none", "workers=1"])
    assert 0 < len(list(study.glob("outputs/cache/*"))) * 4096 <= 0.00005 * 2**30
    with pytest.raises(UsageError, match="whole sweep"):
        prexp.sweep(["cache=true,false", "tracking=none"])
