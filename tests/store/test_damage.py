import json
import shutil

import pytest
from operations_support import UNTRACKED, latest_jobs, ok, refusal

from prexp import UsageError
from prexp.store.outputs import PREDICTIONS, RECORD
from prexp.store.predictions import read_predictions

SWEEP = ["-m", "classifier.k=1,3,5", "splitter=holdout", "workers=1", "metric=minimal", "tracking=none"]


def cut_short(path):
    path.write_bytes(path.read_bytes()[:200])


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[60] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        (RECORD, cut_short),
        (RECORD, lambda path: path.unlink()),
        (RECORD, lambda path: shutil.rmtree(path.parent)),
        (PREDICTIONS, cut_short),
        (PREDICTIONS, flip_a_bit),
        (PREDICTIONS, lambda path: path.unlink()),
    ],
)
def test_a_damaged_file_is_named_and_its_job_is_redone(command, study, name, harm):
    ok(command(*SWEEP))
    whole, job, _ = latest_jobs(study)
    harm(job.folder / name)
    for arguments in (
        ["compare"],
        ["compare", job.record.sweep],
        ["reproduce", job.folder.parents[1]],
        ["reproduce", job.record.id[:8]],
    ):
        result = command(*arguments)
        assert f"{job.folder / name} is missing or damaged" in refusal(result)
        assert "identical" not in result.stdout
    assert f"{job.folder / name} is missing or damaged" in refusal(command("sync"), 1)
    if name == PREDICTIONS:
        with pytest.raises(UsageError, match="missing or damaged"):
            read_predictions(job.folder)
    ok(command("compare", whole.folder))
    assert "Resumed: 2 jobs" in ok(command(*SWEEP, "resume=true"))
    assert latest_jobs(study)[1].record.metrics == job.record.metrics
    ok(command("compare"))


def test_a_sweep_whose_own_record_is_damaged_is_not_passed_over(command, study):
    ok(command(*SWEEP))
    ok(command(*SWEEP, "seed=1"))
    folder = latest_jobs(study)[0].folder.parents[1]
    cut_short(folder / RECORD)
    for arguments in (["compare"], ["reproduce", folder.name], ["reproduce", folder]):
        assert f"{folder / RECORD} is missing or damaged" in refusal(command(*arguments))
    assert "Resumed: 3 jobs" in ok(command(*SWEEP, "seed=1", "resume=true"))


def test_a_run_made_from_objects_is_refused_plainly(command, study):
    ok(command(*UNTRACKED))
    file = latest_jobs(study)[0].folder / RECORD
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"objects": ["classifier", "splitter"]}))
    assert "classifier, splitter came from Python" in refusal(command("reproduce", file.parent))
