"""Keeps a job's warnings, logs and threads to itself."""

import logging
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from joblib import parallel_config
from threadpoolctl import ThreadpoolController


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def contained(threads: int = 1) -> Iterator[Counter[str]]:
    """Counts warnings in place of showing them. BLAS gets one thread, as its sums depend on their number."""
    warned: Counter[str] = Counter()

    def count(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        warned[f"{category.__name__}: {' '.join(str(message).split())[:200]}"] += 1

    quiet_before = logging.root.manager.disable
    with (
        warnings.catch_warnings(action="always"),
        _thread_pools().limit(limits=1),
        parallel_config("threading", n_jobs=threads),
    ):
        warnings.showwarning = count
        logging.disable(logging.WARNING)
        try:
            yield warned
        finally:
            logging.disable(quiet_before)
