import shutil

import numpy as np
import pytest

import prexp

QUIET = ["tracking=none", "workers=1"]
WIDE = f"dataset.means={[[0] * 14, [1] * 14]}"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["dataset.rows=50000", "clusterer=agglomerative"], "AgglomerativeClustering on 50,000 rows"),
        (["dataset.rows=200000", WIDE, "preprocess=polynomial", "preprocess.degree=4"], "The 3,059 columns"),
        (["dataset.rows=20000", "memory_limit=0.001"], "The scores of 20,000 test rows"),
    ],
)
def test_what_would_not_fit_in_memory_is_refused_before_any_fit(command, study, overrides, message):
    done = command("dataset=gaussians", *overrides, *QUIET)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "raise memory_limit" in done.stderr
    assert not list(study.iterdir())


def test_the_scores_of_many_rows_and_classes_are_refused(study):
    rows = np.arange(180_000)
    with pytest.raises(prexp.UsageError, match="180,000 test rows for 900 classes"):
        prexp.run(QUIET, (np.sqrt(rows)[:, None], rows % 900))


def test_results_that_would_not_fit_on_disk_are_refused(command, study, monkeypatch):
    sweep = ["-m", "classifier.k=range(1,21)", *QUIET]
    assert "raise disk_limit" in command(*sweep, "disk_limit=0.001").stderr
    full = shutil.disk_usage(study)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert "Make room" in command(*sweep).stderr
    assert not list(study.iterdir())
