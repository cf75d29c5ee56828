"""Divides rows into training and test parts. Each way of doing so is a `Splitter` in a file of its own."""

from collections.abc import Callable
from importlib import import_module

from prexp.core import schema
from prexp.splitters.foreign import Foreign
from prexp.splitters.splitter import Population, Splitter, with_unlabelled

__all__ = ["Population", "Splitter", "splitter_of", "with_unlabelled"]


def splitter_of(
    config: schema.SplitterConfig, key: str, build: Callable[[schema.Estimator, str], object]
) -> Splitter:
    """`key` is the config path to name in messages, and `build` makes what a `_target_` names."""
    if not isinstance(config, schema.OwnSplitter):
        splitter = import_module(f"{__name__}.{config.method}").SPLITTER
        return splitter(**config.model_dump(), key=key)
    made = build(config.part, key)
    if isinstance(made, Splitter):
        return made.model_copy(update={"train_share": config.train_share, "key": key})
    return Foreign.around(made, config, key)
