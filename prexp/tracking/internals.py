"""All that prexp uses of MLflow beyond its public API: migrations, retries, its tables, and its UI's state.

test_internals.py and test_browser.py, in tests/tracking, fail when a release of MLflow changes any of it.
"""

import json
import math
import sqlite3
import sys
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urlencode

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from prexp.tracking.runs import RunContent

REVISION = "select version_num from alembic_version"
RUNS_TABLE = "runs"
_BUSY_TIMEOUT = "PRAGMA busy_timeout"

_OUR_RUNS = "select run_uuid from tags where key = 'prexp.id'"
# Format 1 left no mark, but it made an experiment only for a job that had already started.
_OUR_EXPERIMENTS = f"""
    select experiment_id from experiment_tags where key = 'prexp.made'
    union select experiment_id from experiments
        join experiment_tags using (experiment_id) join runs using (experiment_id)
        where key = 'mlflow.experimentKind' and run_uuid in ({_OUR_RUNS}) and start_time <= creation_time
"""
# The tables that a run is written to. In a store where any has other columns, that is left to MLflow.
_COLUMNS = {
    "experiments": "experiment_id name artifact_location lifecycle_stage creation_time last_update_time "
    "workspace",
    "experiment_tags": "key value experiment_id",
    "runs": "run_uuid name source_type source_name entry_point_name user_id status start_time end_time "
    "source_version lifecycle_stage artifact_uri experiment_id deleted_time",
    "tags": "key value run_uuid",
    "params": "key value run_uuid",
    "metrics": "key value timestamp run_uuid step is_nan",
    "latest_metrics": "key value timestamp step is_nan run_uuid",
    "datasets": "dataset_uuid experiment_id name digest dataset_source_type dataset_source dataset_schema "
    "dataset_profile",
    "inputs": "input_uuid source_type source_id destination_type destination_id step",
    "input_tags": "input_uuid name value",
}
_LONGEST_EXPERIMENT_NAME = 256
_WORKFLOW = {"workflowType": "machine_learning"}  # or a fresh browser shows a page about LLM traces
_OPEN_SECTION = {"display": True, "isReordered": True, "columns": 1}
HAS_IMAGES = {"mlflow.loggedImages": "True"}


def load_sql_store() -> None:
    """The slow part of opening a database, which a client would put off until then."""
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401


def limit_retries() -> None:
    """MLflow's own 10 take 100 s to report a database that cannot be opened."""
    from mlflow.store.db import utils

    utils.MAX_RETRY_COUNT = 3


def keep_own_timeout() -> None:
    """MLflow tells SQLite to wait 20 s for a lock, whatever the URI says. This affects the whole process."""
    from sqlalchemy import Engine, event

    def without_pragma(statement: str, parameters: object, **_: object) -> tuple[str, object]:
        return "select 1" if statement.startswith(_BUSY_TIMEOUT) else statement, parameters

    event.listen(Engine, "before_cursor_execute", without_pragma, retval=True, named=True)


def schema_revisions() -> list[str]:
    """Those that this MLflow knows, with its own first."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils

    scripts = ScriptDirectory.from_config(utils._get_alembic_config(""))
    return [script.revision for script in scripts.walk_revisions()]


def upgrade_schema(engine: "Engine") -> None:
    """What `mlflow db upgrade` does."""
    from mlflow.store.db import utils

    utils._upgrade_db(engine)


def holds_only_ours(connection: sqlite3.Connection) -> bool:
    """Whether every run in the store is prexp's."""
    return not connection.execute(f"select 1 from runs where run_uuid not in ({_OUR_RUNS})").fetchone()


def relocate(connection: sqlite3.Connection, artifacts: Path, path_of: Callable[[str], Path]) -> None:
    """Points prexp's experiments, runs and models at `artifacts`, if that is where their files have gone.

    MLflow stores absolute paths, and its client has no way to change them.
    """
    here = artifacts.as_uri()

    def has_moved(location: str, new: str) -> bool:
        return path_of(new).exists() or not path_of(location).exists()

    stale = connection.execute(
        "select experiment_id, artifact_location from experiments where artifact_location like ? "
        f"and artifact_location != ? and experiment_id in ({_OUR_EXPERIMENTS})",
        [f"file:%/{artifacts.name}", here],
    )
    for experiment, old in stale.fetchall():
        moved = False
        for table, key, column, run in (
            ("runs", "run_uuid", "artifact_uri", "run_uuid"),
            ("logged_models", "model_id", "artifact_location", "source_run_id"),
        ):
            ours = f"select {key}, {column} from {table} where experiment_id = ? and {run} in ({_OUR_RUNS})"
            if table == "logged_models":
                ours += " and name = 'model'"
            for row, location in connection.execute(ours, [experiment]).fetchall():
                new = here + location.removeprefix(old)
                if location.startswith(f"{old}/") and has_moved(location, new):
                    connection.execute(f"update {table} set {column} = ? where {key} = ?", [new, row])
                    moved = True
        if moved or not path_of(old).exists():
            connection.execute(
                "update experiments set artifact_location = ? where experiment_id = ?", [here, experiment]
            )


def has_known_tables(connection: sqlite3.Connection) -> bool:
    """Whether `insert_run` and its helpers fit the store."""
    return all(
        [row[1] for row in connection.execute(f"pragma table_info({table})")] == columns.split()
        for table, columns in _COLUMNS.items()
    )


def _insert(connection: sqlite3.Connection, table: str, *rows: Sequence[object]) -> None:
    places = ",".join("?" for _ in _COLUMNS[table].split())
    connection.executemany(f"insert into {table} values ({places})", rows)


def live_experiment(
    connection: sqlite3.Connection, name: str, location: str, tags: Mapping[str, str]
) -> str | None:
    """Its id; it is made if there is none. None where it is deleted, or MLflow may object to the name."""
    if not 0 < len(name) <= _LONGEST_EXPERIMENT_NAME:
        return None
    connection.execute("begin immediate")
    named = "select experiment_id, lifecycle_stage from experiments where name = ? and workspace = 'default'"
    if found := connection.execute(named, [name]).fetchone():
        return str(found[0]) if found[1] == "active" else None
    now = int(time.time() * 1000)
    _insert(connection, "experiments", (None, name, location, "active", now, now, "default"))
    number = connection.execute(named, [name]).fetchone()[0]
    _insert(connection, "experiment_tags", *((*tag, number) for tag in tags.items()))
    return str(number)


def tag_own_experiment(connection: sqlite3.Connection, experiment: str, key: str, value: str) -> bool:
    """Gives whether prexp made the experiment. Another's is left as it is."""
    statement = f"insert or replace into experiment_tags select ?, ?, ?3 where ?3 in ({_OUR_EXPERIMENTS})"
    return bool(connection.execute(statement, [key, value, int(experiment)]).rowcount)


def artifact_location(connection: sqlite3.Connection, experiment: str) -> str:
    """Empty where the experiment has been deleted."""
    live = "select artifact_location from experiments where experiment_id = ? and lifecycle_stage = 'active'"
    found = connection.execute(live, [experiment]).fetchone()
    return (found and found[0]) or ""


def has_run(connection: sqlite3.Connection, record_id: str) -> bool:
    """Whether the record has one, be it whole, half made or deleted."""
    return bool(connection.execute(f"{_OUR_RUNS} and value = ?", [record_id]).fetchone())


def insert_run(
    connection: sqlite3.Connection,
    experiment: str,
    run: str,
    artifacts: str,
    content: "RunContent",
    input_tag: tuple[str, str],
) -> None:
    """The rows that MLflow's client would write."""
    record, ended = content.record, content.record.ended
    about = (content.name, "UNKNOWN", "", "", "unknown", record.status, record.started, ended, "", "active")
    _insert(connection, "runs", (run, *about, artifacts, experiment, None))
    tags = content.tags | {"mlflow.runName": content.name}
    _insert(connection, "tags", *((*tag, run) for tag in tags.items()))
    _insert(connection, "params", *((*param, run) for param in content.params.items()))
    history, latest = [], []
    for key, values in content.metrics.items():
        for step, value in enumerate(values):
            is_nan = math.isnan(value)
            stored = 0 if is_nan else max(-sys.float_info.max, min(float(value), sys.float_info.max))
            history.append((key, stored, ended, run, step, is_nan))
        latest.append((key, stored, ended, step, is_nan, run))
    _insert(connection, "metrics", *history)
    _insert(connection, "latest_metrics", *latest)
    if data := content.data:
        known = "select dataset_uuid from datasets where experiment_id = ? and name = ? and digest = ?"
        found = connection.execute(known, [experiment, data.name, data.digest]).fetchone()
        dataset, use = found[0] if found else uuid.uuid4().hex, uuid.uuid4().hex
        if not found:
            _insert(connection, "datasets", (dataset, experiment, *data, None, None))
        _insert(connection, "inputs", (use, "DATASET", dataset, "RUN", run, 0))
        _insert(connection, "input_tags", (use, *input_tag))


def image_paths(key: str, timestamp: int, unique: str) -> list[str]:
    """Where the chart view looks for a picture and its preview, as `log_image` names them."""
    stem = f"images/{key}+step+0+timestamp+{timestamp}+{unique}"
    return [f"{stem}.png", f"{stem}+compressed.png"]


def run_page(experiment: str, run: str) -> str:
    """That of one run."""
    return f"#/experiments/{experiment}/runs/{run}?{urlencode(_WORKFLOW)}"


def saved_view_page(experiment: str, name: str) -> str:
    """A filter in the link would make the UI pass over the view."""
    return f"#/experiments/{experiment}/runs?{urlencode(_WORKFLOW | {'viewStateShareKey': name})}"


class View(NamedTuple):
    """A table of runs, sorted by the first metric, and the charts beside it."""

    query: str
    metrics: Sequence[str] = ()
    is_ascending: bool = False
    params: Sequence[str] = ()
    axes: Sequence[str] = ()  # metrics, against each of which the first is plotted
    pictures: Sequence[str] = ()

    def plain_page(self, experiments: Sequence[str]) -> str:
        """A link can hold the filter and the order, but no columns or charts."""
        options = _WORKFLOW | self._search() | {"orderByAsc": str(self.is_ascending).lower()}
        page = f"experiments/{experiments[0]}/runs"
        if len(experiments) > 1:
            page, options["experiments"] = "compare-experiments/s", json.dumps(list(experiments))
        return f"#/{page}?{urlencode(options, quote_via=quote)}"

    def as_tag(self, name: str) -> tuple[str, str]:
        """An experiment's tag, as the UI's Share button writes it."""
        metric = self.metrics[0]
        charts: list[dict[str, object]] = [
            {"type": "SCATTER", "xaxis": _axis(key), "yaxis": _axis(metric)} for key in self.axes
        ]
        if len(self.axes) < len(self.params):
            charts.append({"type": "BAR", "metricKey": metric})
        grid = {"type": "IMAGE", "imageKeys": list(self.pictures), "step": 0, "showRunParams": False}
        sections = [("The sweep", 360, charts), ("Each job", 480, [grid] if self.pictures else [])]
        columns = [f"metrics.`{key}`" for key in self.metrics] + [f"params.`{key}`" for key in self.params]
        state = {
            **self._search(),
            "orderByAsc": self.is_ascending,
            "selectedColumns": columns,
            "columnOrder": columns,
            "runsHiddenMode": "SHOW_ALL",
            "isAccordionReordered": True,
            "compareRunSections": [
                {"uuid": title, "name": title, "cardHeight": height} | _OPEN_SECTION
                for title, height, cards in sections
                if cards
            ],
            "compareRunCharts": [
                card | {"uuid": f"{title} {place}", "metricSectionId": title}
                for title, _, cards in sections
                for place, card in enumerate(cards)
            ],
        }
        return f"mlflow.sharedViewState.{name}", json.dumps(state, separators=(",", ":"))

    def _search(self) -> dict[str, str]:
        order = f"metrics.`{self.metrics[0]}`" if self.metrics else "attributes.start_time"
        return {"searchFilter": self.query, "orderByKey": order}


def _axis(metric: str) -> dict[str, str]:
    return {"key": metric, "type": "METRIC"}
