"""Turns the posteriors of rows that belong together into better ones. It never sees a held-out label."""

from collections.abc import Callable
from typing import Any

from prexp.context.base import Context, Known, Layout
from prexp.context.field import PottsField
from prexp.context.lexicon import Lexicon
from prexp.context.markov import MarkovChain
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError
from prexp.core.schema.context_keys import ContextConfig

__all__ = ["Context", "Known", "Layout", "make_context"]

_MAKERS: dict[str, Callable[[Any, Dataset], Context]] = {
    "markov": MarkovChain.of,
    "lexicon": Lexicon.of,
    "mrf": PottsField.of,
}


def make_context(config: ContextConfig, dataset: Dataset) -> Context | None:
    """The context that a config names, before it has learnt anything."""
    if config.method == "none":
        return None
    if not dataset.classes or dataset.targets.ndim > 1:
        raise UsageError(f"context={config.method} is for classification with one target. Remove it.")
    return _MAKERS[config.method](config, dataset)
