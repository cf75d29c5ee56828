"""prexp from Python and notebooks."""

import atexit
import gc
import os
import random
import shlex
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from prexp.config.composer import Composer, quoted
from prexp.config.specs import Study
from prexp.core.errors import JobError, UsageError
from prexp.core.secrets import redacted
from prexp.runner.pools.lifetimes import start_early
from prexp.runner.stores import store_of
from prexp.store.outputs import Outputs
from prexp.tracking.mirror import Mirror

if TYPE_CHECKING:
    from prexp.results.result import Result
    from prexp.results.sweep import Sweep
    from prexp.runner.invocation import Invocation

_mirrors: dict[tuple[object, ...], Mirror] = {}
# Calls from several threads take turns. Each uses all the cores anyway, and neither Hydra, matplotlib nor
# the warnings' filters can be shared by threads.
_turn = threading.RLock()


def run(overrides: Sequence[str] = (), data: object = None, **parts: object) -> "Result":
    """Runs one job.

    `data` is a DataFrame or a pair (X, y), to use as the data set. `parts` are objects of your own, under the
    names that docs/python.md lists.

    >>> run(["dataset=wine"], classifier=SVC(), splitter=KFold(3)).metrics["accuracy"]  # doctest: +SKIP
    """
    invocation = _invoke(overrides, data, parts, multirun=False)
    from prexp.results.result import Result

    (job,) = invocation.jobs
    if job.record.status != "FINISHED":
        raise JobError(_failures(invocation)[0])
    return Result(invocation.run_ids.get(job.record.id, job.record.id), job.folder, job.record)


def sweep(overrides: Sequence[str] = (), data: object = None, **parts: object) -> "Sweep":
    """Runs a sweep, and gives a DataFrame with a row for each job, which also has the verdict.

    It takes what `run` takes. A dict of parts makes a job for each entry.

    >>> sweep([], classifier={"mine": SVC(), "baseline": "logistic"}).verdict  # doctest: +SKIP
    """
    invocation = _invoke(overrides, data, parts, multirun=True)
    from prexp.results.sweep import Sweep

    for text in _failures(invocation):
        warnings.warn(text, stacklevel=2)
    return Sweep.of(invocation.jobs, invocation.verdict, invocation.run_ids, invocation.folder)


def _failures(invocation: "Invocation") -> list[str]:
    from prexp.reports.summary import failures
    from prexp.runner.summarising import tracebacks_of

    return failures(invocation.verdict.records, tracebacks_of(invocation.jobs))


def _invoke(
    overrides: Sequence[str], data: object, parts: Mapping[str, object], multirun: bool
) -> "Invocation":
    if isinstance(overrides, str) or not all(isinstance(one, str) for one in overrides):
        raise UsageError('Give the overrides as a list of strings, as in ["dataset=wine", "classifier.k=3"].')
    try:
        with _turn, _caller_undisturbed():
            invocation = _invocation(overrides, data, parts, multirun)
            invocation.run()
            invocation.wait_for_mlflow()
    except UsageError as error:
        raise UsageError(redacted(str(error))) from None
    if invocation.tracking_problem:
        warnings.warn(invocation.tracking_problem, stacklevel=3)
    return invocation


def _invocation(
    overrides: Sequence[str], data: object, parts: Mapping[str, object], multirun: bool
) -> "Invocation":
    start_early()
    outputs = Outputs.here()
    arguments = [
        *_data_overrides(data, outputs),
        *(one for one in overrides if one not in ("-m", "--multirun")),
    ]
    study = Study(Composer(), arguments, multirun, parts=parts)
    specs = study.specs()
    if len(specs) > 1 and not multirun:
        raise UsageError(f"This is a sweep of {len(specs)} jobs. Use prexp.sweep for it.")
    mirror = None
    if address := store_of(specs):
        mirror = _mirror()
        mirror.open(address.uri, outputs.root)
    with _importing():
        from prexp.runner.invocation import Invocation

    words = ["prexp", "-m"] if multirun else ["prexp"]
    return Invocation(study, specs, shlex.join([*words, *arguments]), address, mirror, own_process=False)


@contextmanager
def _caller_undisturbed() -> Iterator[None]:
    """Libraries add filters for warnings as they are imported, and prexp looks for modules in the study."""
    folder = str(Path.cwd())
    was_searched = folder in sys.path
    try:
        with warnings.catch_warnings():
            yield
    finally:
        if not was_searched:
            with suppress(ValueError):
                sys.path.remove(folder)


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make very many objects and next to no garbage, and some draw random numbers."""
    was_on = gc.isenabled()
    random_state = random.getstate()
    gc.disable()
    try:
        yield
    finally:
        random.setstate(random_state)
        if was_on:
            gc.enable()


def _data_overrides(data: object, outputs: Outputs) -> list[str]:
    """The data is saved, so that the run can be reproduced."""
    if data is None:
        return []
    from prexp.datasets import store_data

    keys = store_data(data, outputs.root / "data")
    keys["path"] = os.path.relpath(keys["path"], outputs.root.parent.resolve())
    overrides = ["dataset=file"]
    for key, value in keys.items():
        text = f"[{','.join(map(quoted, value))}]" if isinstance(value, list) else quoted(value)
        overrides.append(f"dataset.{key}={text}")
    return overrides


def _mirror() -> Mirror:
    """Kept between calls, since it takes longer to start than most jobs do to run."""
    settings = (
        Path.cwd(),
        *sorted(item for item in os.environ.items() if item[0].startswith(("MLFLOW", "AWS"))),
    )
    if settings not in _mirrors or not _mirrors[settings].is_ready:
        _close_mirrors()
        _mirrors[settings] = Mirror(warns=False)
    return _mirrors[settings]


@atexit.register
def _close_mirrors() -> None:
    while _mirrors:
        _mirrors.popitem()[1].close()
