import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from operations_support import MANY_SCORES, UNTRACKED, latest_jobs, ok, refusal

from prexp.store import predictions
from prexp.store.outputs import PREDICTIONS, SCORES, write_folder


def table_of(rows, decision="a"):
    scores = {f"posterior_{name}": np.random.default_rng(name).random(rows) for name in range(64)}
    return pa.table({"decision": [decision] * rows, **scores, "loss": np.ones(rows)})


@pytest.mark.parametrize(("rows", "files"), [(8192, {PREDICTIONS}), (8193, {PREDICTIONS, SCORES})])
def test_scores_past_four_mebibytes_get_their_own_file_and_readers_do_not_notice(tmp_path, rows, files):
    table = table_of(rows)
    made = predictions.prediction_files(table)
    assert set(made) == files
    write_folder(tmp_path / "job", made)
    assert predictions.read_predictions(tmp_path / "job").equals(table)
    for columns in (["loss", "posterior_7"], ["posterior_3"]):
        assert predictions.read_predictions(tmp_path / "job", [*columns, "group"]).equals(
            table.select(columns)
        )


def test_equal_scores_are_encoded_once():
    first, second = (predictions.prediction_files(table_of(9000, decision)) for decision in "ab")
    assert first[SCORES] is second[SCORES]
    assert predictions.decoded(predictions.prediction_files(table_of(9001))).equals(table_of(9001))


def test_jobs_and_their_resumed_copies_share_one_file(command, study):
    sweep = ["-m", "classifier.k=3,9", "cost.reject=0.1,0.3", "calibration=none", "hydra.sweep.dir=mine"]
    sweep += [*MANY_SCORES, *UNTRACKED]
    ok(command(*sweep))
    assert "Resumed: 4 jobs" in ok(command(*sweep, "resume=true"))
    files = list(study.rglob(SCORES))
    assert (len(files), len({file.stat().st_ino for file in files})) == (8, 2)
    jobs = latest_jobs(study)
    assert not pd.read_parquet(jobs[0].folder / PREDICTIONS).filter(like="posterior").size

    shutil.copytree(study / "mine", study / "copy")
    assert ok(command("reproduce", "copy")).count("identical") == 4

    (jobs[0].folder / SCORES).write_bytes(b"PAR1")
    assert f"{jobs[0].folder / SCORES}" in refusal(command("reproduce", jobs[0].folder))
    assert "Resumed: 2 jobs" in ok(command(*sweep, "resume=true"))
    assert ok(command("reproduce", "mine")).count("identical") == 4
