"""Keeps a job's warnings, logs and threads to itself."""

import logging
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from prexp.core.warning_counts import counted_warnings

# For the libraries that are not loaded yet, and for the programs that a learner starts.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
    # joblib's count of the cores, by which LightGBM overrules OpenMP's limit, and which `n_jobs=-1` means.
    "LOKY_MAX_CPU_COUNT": "1",
}


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The search for loaded libraries is slow, so it is repeated only when the number of modules changes."""
    return ThreadpoolController()


@contextmanager
def _one_thread() -> Iterator[None]:
    before = {name: os.environ[name] for name in ONE_THREAD if name in os.environ}
    os.environ.update(ONE_THREAD)
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield
    finally:
        for name in ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def contained(threads: int = 1) -> Iterator[Counter[str]]:
    """Counts warnings in place of showing them. It changes the whole process, so it belongs in a worker.

    `threads` is what joblib offers. BLAS and OpenMP get one thread, as their sums depend on the number.
    """
    from joblib import parallel_config

    quiet_before = logging.root.manager.disable
    with (
        warnings.catch_warnings(action="always"),
        counted_warnings() as warned,
        _one_thread(),
        parallel_config("threading", n_jobs=threads),
    ):
        logging.disable(logging.WARNING)
        try:
            yield warned
        finally:
            logging.disable(quiet_before)
