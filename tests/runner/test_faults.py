import os
import random
import resource
import shutil
import signal
import time
from contextlib import suppress

import pytest
from operations_support import (
    PREXP,
    QUICK,
    assert_mirrored,
    client_of,
    family,
    finish,
    kill,
    latest_jobs,
    ok,
    outcomes,
    refusal,
    started,
    until,
)

SWEEP = ["-m", "dataset=wine", "classifier=knn,lda,qda,tree", "seed=0,1,2"]
_undisturbed = []


@pytest.mark.parametrize("seed", range(int(os.environ.get("PREXP_KILLED_SWEEPS", 3))))
@pytest.mark.slow
@pytest.mark.starts_workers
def test_a_sweep_killed_and_resumed_ends_as_an_undisturbed_one(command, study, seed):
    if not _undisturbed:
        ok(command(*SWEEP, "workers=1", "tracking=none"))
        _undisturbed.extend(outcomes(latest_jobs(study)))
        shutil.rmtree(study / "outputs")
    chance, number = random.Random(seed), (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)[seed % 3]
    sign, count = chance.choice(["*/jobs/[0-9]*", ".mlflow/*/sent/*"]), chance.randrange(10)
    with started(*PREXP, *SWEEP) as sweep:
        until(lambda: list(study.glob("outputs/*/record.json")) or sweep.poll() is not None)
        until(lambda: len(list(study.glob(f"outputs/{sign}"))) >= count or sweep.poll() is not None)
        time.sleep(chance.random() / 20)
        if number == signal.SIGKILL and seed % 2 == 0:
            kill(family(sweep))  # the writer to MLflow too
        with suppress(ProcessLookupError):
            (os.killpg if number == signal.SIGINT else os.kill)(sweep.pid, number)
        ended = finish(sweep)
    # Once all is saved and said, the command leaves signals to the system.
    had_ended = "MLflow:" in ended.stdout and ended.returncode == -number
    assert had_ended or ended.returncode in (0, 130, -signal.SIGKILL), ended.stderr
    assert "Traceback" not in ended.stderr
    kept = {job.record.id for job in latest_jobs(study)}

    ok(command(*SWEEP, "workers=1", "resume=true"))
    jobs = latest_jobs(study)
    assert outcomes(jobs) == _undisturbed
    assert kept <= {job.record.id for job in jobs}
    assert_mirrored(client_of(study), jobs)


@pytest.mark.parametrize(("room", "kept"), [(2_000, 0), (900_000, 2)])
@pytest.mark.slow
def test_a_full_disk_leaves_nothing_half_written(command, process, study, room, kept):
    """A limit on the size of files fails writes as a full disk does: here a job's, or the store's."""
    sweep = ["-m", "classifier.k=1,3", *QUICK]
    result = process(
        *sweep,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert ("prexp sync" if kept else "resume=true") in refusal(result, int(not kept))
    assert len(latest_jobs(study)) == len(list(study.glob("outputs/*/jobs/*"))) == kept
    ok(command(*sweep, "resume=true"))
    assert_mirrored(client_of(study), latest_jobs(study))
