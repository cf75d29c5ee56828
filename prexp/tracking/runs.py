"""A record as an MLflow run. Sending one again completes the run that it has, and makes no second."""

import json
import math
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run

from prexp.core.record import JobRecord, SweepRecord
from prexp.store.outputs import RECORD, SCORES
from prexp.store.sharing import link_or_copy
from prexp.tracking.database import path_of
from prexp.tracking.searching import search_runs

_SIGNS = {"<": "lt", ">": "gt", "=": "eq", "+": "plus"}
_REFUSED_SIGN = re.compile(r"[^\w .-]|^[. ]|[. ]$")
_LONGEST_KEY = 250
_LONGEST_VALUE = 6000


def send(
    client: MlflowClient,
    experiment: str,
    record: JobRecord | SweepRecord,
    folder: Path,
    retry: bool,
    local: bool,
) -> str:
    """Gives the run's id. `retry`: it may have a run already. `local`: the store is on this machine."""
    run = None
    if retry:
        run = next(
            search_runs(client, f"tags.`prexp.id` = '{record.id}'", [experiment], deleted_too=True), None
        )
    if run is None:
        run = client.create_run(experiment, record.started, _tags(record), record.name[:250])
    elif run.info.status != "RUNNING" or run.info.lifecycle_stage != "active":
        return run.info.run_id
    run_id = run.info.run_id
    # The files go first, since for them the client reads the run back, with all that it then holds.
    _send_files(client, run, record, folder, local)
    if isinstance(record, JobRecord):
        params = {safe_key(key): _text(value) for key, value in record.params().items()}
        # A param cannot be changed, and an older prexp may have begun the run with another value.
        new = [Param(key, value) for key, value in params.items() if key not in run.data.params]
        client.log_batch(run_id, list(_metrics(record)), new)
        source = json.dumps(record.config["dataset"])[:_LONGEST_VALUE]
        data = Dataset(record.data.name[:500], record.data.digest, "prexp", source)
        client.log_inputs(run_id, [DatasetInput(data, [InputTag("mlflow.data.context", "evaluation")])])
    client.set_terminated(run_id, record.status, record.ended)
    return run_id


def _send_files(
    client: MlflowClient, run: Run, record: JobRecord | SweepRecord, folder: Path, local: bool
) -> None:
    everything = set(folder.iterdir())
    if isinstance(record, JobRecord):
        files = {path for path in everything if path.is_file()}
    else:
        files = {folder / name for name in (*record.files, RECORD)}
    if not local:
        files -= {folder / name for name in record.local_files}
    elif folder / SCORES in files and run.info.artifact_uri.startswith("file:"):
        files.remove(folder / SCORES)
        shared = path_of(run.info.artifact_uri) / SCORES
        shared.parent.mkdir(parents=True, exist_ok=True)
        shared.unlink(missing_ok=True)
        link_or_copy(folder / SCORES, shared)
    if files == everything:
        client.log_artifacts(run.info.run_id, str(folder))
        return
    for path in sorted(files):
        client.log_artifact(run.info.run_id, str(path))


def safe_key(key: str) -> str:
    """MLflow takes few signs in a key, and reads it as a path. Different keys stay different."""
    parts = key.split("/")
    if len(parts) > 3:
        parts = [parts[0], "/".join(parts[1:-1]), parts[-1]]
    safe = "/".join(_REFUSED_SIGN.sub(_spelt_out, part) or "_" for part in parts)
    if len(safe) <= _LONGEST_KEY:
        return safe
    return f"{safe[:120]}_{sha256(key.encode()).hexdigest()[:8]}_{safe[-120:]}"


def _spelt_out(sign: re.Match[str]) -> str:
    name = _SIGNS.get(sign[0], f"x{ord(sign[0]):x}")
    return f"_{name}_"


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _tags(record: JobRecord | SweepRecord) -> dict[str, str]:
    tags: dict[str, object] = {
        "prexp.id": record.id,
        "prexp.sweep": record.sweep,
        "mlflow.source.name": "prexp",
    }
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
