"""Puts the global random generators, on which other people's code draws, under a job's seed."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

import numpy as np

T = TypeVar("T")
_borrowing = threading.RLock()


def seeded(seed: int, call: Callable[[], T]) -> T:
    """For a worker, whose generators belong to nobody else. `call` may be called twice."""
    _seed_python_and_numpy(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_available():
            torch.cuda.manual_seed_all(seed)
    result = call()
    if not torch and "torch" in sys.modules:
        return seeded(seed, call)  # it imported PyTorch on its way, too late for the seed
    return result


@contextmanager
def borrowed_generators(seed: int) -> Iterator[None]:
    """For the caller's own process, whose generators are put back as they were."""
    with _borrowing:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        torch = sys.modules.get("torch")
        _seed_python_and_numpy(seed)
        try:
            with torch.random.fork_rng(devices=[]) if torch else nullcontext():
                yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def _seed_python_and_numpy(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
