"""Counts warnings in place of showing them."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def counted_warnings() -> Iterator[Counter[str]]:
    warned: Counter[str] = Counter()

    def count(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        warned[f"{category.__name__}: {' '.join(str(message).split())[:200]}"] += 1

    with warnings.catch_warnings():
        warnings.showwarning = count
        yield warned
