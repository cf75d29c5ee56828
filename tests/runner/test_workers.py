"""Whatever a learner does, it does in a worker process, and to its own job alone."""

import importlib
import os
import signal
import sys
import threading
from pathlib import Path

import psutil
import pytest
from joblib import cpu_count, effective_n_jobs
from operations_support import (
    PREXP,
    family,
    finish,
    has_ended,
    latest_jobs,
    ok,
    outcomes,
    refusal,
    started,
    until,
)
from unruly_support import SMALL, write_unruly

import prexp
from prexp.runner.workers import in_worker

needs_two_cores = pytest.mark.skipif(cpu_count() < 2, reason="it needs two workers")
FORKED, NOT_FORKED = {"PREXP_NO_FORK": "0"}, {"PREXP_NO_FORK": "1"}
REASONS = {
    "sys_exit": "called sys.exit(0)",
    "os_exit": "exited with status 0",
    "segfault": "died of SIGSEGV",
    "out_of_memory": "died of SIGKILL, as when memory runs out",
    "interrupt": "KeyboardInterrupt",
    "sleep": "stopped after timeout=2 seconds",
}


def errors(study):
    return [job.record.error for job in latest_jobs(study)]


def assert_failed_for(acts, found):
    for act, error in zip(acts, found, strict=True):
        assert REASONS[act] in error if act in REASONS else error is None


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.starts_workers
def test_a_learner_that_exits_or_crashes_fails_alone(process, study, workers):
    acts = ["sys_exit", "behave", "os_exit", "segfault", "out_of_memory", "interrupt", "print"]
    result = process("-m", *write_unruly(study, *acts), f"workers={workers}")
    refusal(result, 1)
    assert_failed_for(acts, errors(study))
    assert "chatter" in result.stderr and "chatter" not in result.stdout


def test_a_crash_in_the_first_job_spares_the_program_that_called(study):
    acts = ["segfault", "sys_exit", "behave"]
    with pytest.warns(UserWarning):
        table = prexp.sweep([*write_unruly(study, *acts), "workers=1"])
    assert list(table.status) == ["FAILED", "FAILED", "FINISHED"]
    assert_failed_for(acts, errors(study))


@pytest.mark.starts_workers
def test_a_crash_in_a_shared_fit_or_in_a_metric_fails_only_the_job_to_blame(process, study):
    write_unruly(study)
    sweep = [
        "-m",
        "classifier._target_=unruly.Shared",
        "+classifier.k=13,1,3",
        "+metric.custom.own._target_=",
    ]
    sweep[-1] += "unruly.harmless,unruly.deadly"
    refusal(process(*sweep, *SMALL), 1)
    found = [error and error.split()[-1] for error in errors(study)]
    assert found == ["13.", "13.", None, "7.", None, "7."]


@pytest.mark.starts_workers
def test_a_fit_that_takes_too_long_is_stopped(study):
    acts = ["sleep", "behave"]
    sweep = ["-m", *write_unruly(study, *acts), "workers=1"]
    with started(*PREXP, *sweep, "timeout=2") as running:
        refusal(finish(running), 1)
    assert_failed_for(acts, errors(study))
    assert len(list(study.glob("began-*"))) == 1  # its other fold is not tried


@needs_two_cores
@pytest.mark.parametrize(
    ("number", "start"), [(signal.SIGINT, FORKED), (signal.SIGKILL, FORKED), (signal.SIGKILL, NOT_FORKED)]
)
def test_other_jobs_pass_one_that_hangs_in_c_and_nothing_outlives_the_command(study, number, start):
    sweep = ["-m", *write_unruly(study, "hold_the_gil", "behave"), "workers=2"]
    with started(*PREXP, *sweep, env=os.environ | start) as running:
        until(lambda: list(study.glob("outputs/*/jobs/[0-9]*/record.json")) and list(study.glob("child-*")))
        everyone = family(running)
        os.killpg(running.pid, number)
        ended = finish(running)
        until(lambda: all(map(has_ended, everyone)))
    assert {int(path.name[6:]) for path in study.glob("child-*")} & {one.pid for one in everyone}
    assert errors(study) == [None]
    if number == signal.SIGINT:
        assert "1 of 2 jobs are kept" in refusal(ended, 130)


@pytest.mark.starts_workers
def test_what_a_crashed_worker_has_started_is_ended_too(process, study):
    refusal(process(*write_unruly(study, "leave_an_orphan"), "workers=1"), 1)
    (pid,) = {int(path.name[6:]) for path in study.glob("child-*")}
    until(lambda: not psutil.pid_exists(pid) or has_ended(psutil.Process(pid)))


def test_a_fork_can_use_openmp_after_the_command_has(process, study):
    pytest.importorskip("lightgbm")
    (study / "early.py").write_text(
        "import numpy as np\n"
        "from lightgbm import LGBMClassifier\n"
        "LGBMClassifier(n_estimators=2, n_jobs=2, verbose=-1).fit(np.eye(60), np.arange(60) % 2)\n"
    )
    own = ["classifier._target_=early.LGBMClassifier", "+classifier.n_estimators=2", "+classifier.n_jobs=2"]
    ok(process(*own, *SMALL, env=os.environ | FORKED))


@pytest.mark.parametrize("target", ["lightgbm.LGBMClassifier", "xgboost.XGBClassifier"])
@pytest.mark.starts_workers
def test_a_booster_is_quiet_and_gives_one_result_with_any_workers(command, process, study, target):
    pytest.importorskip(target.partition(".")[0])
    job = ["dataset=breast_cancer", f"classifier._target_={target}", "+classifier.n_estimators=5", *SMALL]
    result = process(*job, "workers=2")
    assert "[LightGBM]" not in ok(result) and result.stderr == ""
    jobs = latest_jobs(study)
    assert jobs[0].record.metrics["accuracy"] > 0.9
    ok(command(*job, "workers=1", "cache=false"))
    assert outcomes(latest_jobs(study)) == outcomes(jobs)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems start threads of their own")
@pytest.mark.starts_workers
def test_libraries_that_a_fit_loads_start_no_threads(process, study):
    pytest.importorskip("lightgbm")
    pytest.importorskip("xgboost")
    ok(process(*write_unruly(study, "count_threads"), "workers=1"))


def test_in_worker_gives_the_result_or_the_error(study):
    def refuse():
        raise prexp.UsageError("Not so.")

    assert in_worker(os.getpid) != os.getpid()
    assert in_worker(lambda first, second: first - second, 5, 3) == 2
    assert in_worker(effective_n_jobs, None, threads=3) == 3
    with pytest.raises(prexp.UsageError, match=r"^Not so\.$"):
        in_worker(refuse)
    with pytest.raises(prexp.JobError, match=r"sys\.exit\(4\)"):
        in_worker(sys.exit, 4)
    with pytest.raises(prexp.UsageError, match="cannot be sent to a worker"):
        in_worker(print, threading.Lock())


def test_a_kept_worker_follows_its_caller_and_forgets_the_past(study, monkeypatch):
    def leave_a_trace(held):
        import weakref

        sys.trace_of_test = weakref.ref(held)
        return os.getpid()

    def look():
        return (
            os.getpid(),
            Path.cwd(),
            os.environ.get("COLOUR"),
            sys.path[0],
            vars(sys).pop("trace_of_test")(),
        )

    pid = in_worker(leave_a_trace, {1, 2})
    (study / "elsewhere").mkdir()
    monkeypatch.chdir(study / "elsewhere")
    monkeypatch.setenv("COLOUR", "red")
    sys.path.insert(0, "somewhere")
    assert in_worker(look) == (pid, study / "elsewhere", "red", "somewhere", None)


CONSTANT = """
import threading
from sklearn.dummy import DummyClassifier

ANSWER, HELD = {}, {}

class Constant(DummyClassifier):
    def fit(self, X, y):
        raise ValueError(f"answer {{ANSWER}} {{HELD is None}}")
"""


@pytest.mark.parametrize("held", ["None", "threading.Lock()"])  # a lock cannot be pickled
def test_a_kept_worker_runs_a_module_as_its_caller_has_it(study, monkeypatch, held):
    def assert_answers(answer):
        with pytest.raises(prexp.JobError, match=f"answer {answer} "):
            prexp.run(["classifier._target_=constant.Constant", "workers=1", *SMALL])

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (study / "constant.py").write_text(CONSTANT.format(1, held))
    assert_answers(1)
    (study / "constant.py").write_text(CONSTANT.format(22, held))
    if held == "None":
        assert_answers(1)  # edited, but not reloaded
        sys.modules["constant"].ANSWER = 5
        assert_answers(5)
    monkeypatch.syspath_prepend(study)
    importlib.reload(sys.modules["constant"])
    assert_answers(22)

    sys.path.remove(str(study))
    del sys.modules["constant"]
    (study / "other").mkdir()
    (study / "other/constant.py").write_text(CONSTANT.format(333, held))
    monkeypatch.chdir(study / "other")
    assert_answers(333)
