"""What the parts that use PyTorch have in common. Importing this does not import it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING

from prexp.core.errors import optional_library

if TYPE_CHECKING:
    import torch

EXTRA = "networks"


def require(*modules: str) -> None:
    """Raises a UsageError if one is missing. Importing them takes seconds, which a cached run can save."""
    for module in modules:
        if not find_spec(module):
            optional_library(module, EXTRA)


def versions_of(libraries: Iterable[str]) -> dict[str, str]:
    return {name: version(name) for name in libraries}


def best_device() -> "torch.device":
    """A GPU where there is one. Only a worker may ask, since a fork cannot use its parent's GPU."""
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Its sums depend on the number of threads, and it does not keep to a limit that is set on OpenMP."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
