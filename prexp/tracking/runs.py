"""A record as an MLflow run. Sending one again completes the run that it has, and makes no second."""

import json
import math
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, ViewType

from prexp.core.record import JobRecord, SweepRecord
from prexp.store.outputs import RECORD

_SIGNS = {"<": "lt", ">": "gt", "=": "eq", "+": "plus"}
_LONGEST_KEY, _LONGEST_VALUE = 250, 6000


def find_run(client: Any, experiment: str, record_id: str) -> Any:
    found = client.search_runs([experiment], f"tags.`prexp.id` = '{record_id}'", ViewType.ALL, max_results=1)
    return found[0] if found else None


def send(
    client: Any, experiment: str, record: JobRecord | SweepRecord, folder: Path, retry: bool, local: bool
) -> str:
    run = find_run(client, experiment, record.id) if retry else None
    if run and (run.info.status != "RUNNING" or run.info.lifecycle_stage != "active"):
        return run.info.run_id
    run_id = (
        run or client.create_run(experiment, record.started, _tags(record), record.name[:250])
    ).info.run_id
    # The files go first, since for them the client reads the run back, with all that it then holds.
    _send_files(client, run_id, record, folder, local)
    if isinstance(record, JobRecord):
        params = [Param(safe_key(key), _text(value)) for key, value in record.params().items()]
        client.log_batch(run_id, list(_metrics(record)), params)
        data = Dataset(
            record.data.name[:500], record.data.digest, "prexp", json.dumps(record.config["dataset"])[:6000]
        )
        client.log_inputs(run_id, [DatasetInput(data, [InputTag("mlflow.data.context", "evaluation")])])
    client.set_terminated(run_id, record.status, record.ended)
    return run_id


def _send_files(client: Any, run_id: str, record: JobRecord | SweepRecord, folder: Path, local: bool) -> None:
    everything = set(folder.iterdir())
    files = (
        {path for path in everything if path.is_file()}
        if isinstance(record, JobRecord)
        else {folder / name for name in (*record.files, RECORD)}
    )
    files = {path for path in files if local or path.name not in record.local_files}
    if files == everything:
        client.log_artifacts(run_id, str(folder))
        return
    for path in sorted(files):
        client.log_artifact(run_id, str(path))


def safe_key(key: str) -> str:
    """MLflow takes few signs in a key, and reads it as a path. Different keys stay different."""
    parts = key.split("/")
    parts = parts if len(parts) <= 3 else [parts[0], "/".join(parts[1:-1]), parts[-1]]
    refused = r"[^\w .-]|^[. ]|[. ]$"
    safe = "/".join(
        re.sub(refused, lambda sign: f"_{_SIGNS.get(sign[0]) or hex(ord(sign[0]))[1:]}_", part) or "_"
        for part in parts
    )
    return (
        safe
        if len(safe) <= _LONGEST_KEY
        else f"{safe[:120]}_{sha256(key.encode()).hexdigest()[:8]}_{safe[-120:]}"
    )


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _tags(record: JobRecord | SweepRecord) -> dict[str, str]:
    tags: dict[str, Any] = {"prexp.id": record.id, "prexp.sweep": record.sweep, "mlflow.source.name": "prexp"}
    if isinstance(record, SweepRecord):
        tags |= {"prexp.kind": "sweep", "prexp.command": record.command, "prexp.verdict": record.verdict}
    else:
        tags |= {
            "prexp.kind": "job",
            "prexp.data_digest": record.data.digest,
            "prexp.roles": record.data.roles_in_brief,
            "prexp.costs": record.costs,
            "prexp.positive": record.positive,
            "prexp.chosen": record.chosen,
            "prexp.error": record.error,
            "prexp.versions": record.versions,
            "prexp.git": record.git,
            "mlflow.source.git.commit": record.git and record.git.removesuffix("-dirty"),
        }
    return {key: _text(value) for key, value in tags.items() if value}


def _metrics(record: JobRecord) -> Iterator[Metric]:
    figures = {**record.metrics, **{f"{name}_std": spread for name, spread in record.spreads.items()}}
    # Params are text, which sorts as 10, 2, 3; as metrics they can be an axis of the UI's charts.
    figures |= {f"param/{key}": value for key, value in record.varied.items() if type(value) in (int, float)}
    series = {
        **{name: [value] for name, value in figures.items()},
        **{f"fold/{name}": folds for name, folds in record.folds.items()},
    }
    for name, values in series.items():
        key = safe_key(name)
        for step, value in enumerate(values):
            yield Metric(key, math.nan if value is None else value, record.ended, step)
