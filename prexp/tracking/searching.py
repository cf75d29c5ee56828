"""Searches of a store, which gives its answers in pages."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_EXPERIMENTS_AT_ONCE = 100  # servers and databases limit how many one search may name


def search_runs(
    client: "MlflowClient", query: str, experiments: Sequence[str] | None = None, deleted_too: bool = False
) -> Iterator["Run"]:
    """Every run that matches, by default in every experiment."""
    from mlflow.entities import ViewType

    view = ViewType.ALL if deleted_too else ViewType.ACTIVE_ONLY
    if experiments is None:
        experiments = [one.experiment_id for one in _paged(partial(client.search_experiments, view))]
    for start in range(0, len(experiments), _EXPERIMENTS_AT_ONCE):
        some = experiments[start : start + _EXPERIMENTS_AT_ONCE]
        yield from _paged(partial(client.search_runs, some, query, view))


def _paged(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
