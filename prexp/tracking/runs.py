"""What the MLflow run of a record holds. Nothing here imports MLflow."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from prexp.core.record import JobRecord, SweepRecord
from prexp.core.settings import Naming, shown
from prexp.store.outputs import RECORD
from prexp.tracking import internals
from prexp.tracking.descriptions import description_of

# MLflow gives each job a column only where there are several; a single picture fills the whole width.
PICTURES = ("confusion_matrix", "roc", "fit", "residuals", "clusters")
_SIGNS = {"<": "lt", ">": "gt", "=": "eq", "+": "plus"}
_REFUSED_SIGN = re.compile(r"[^\w .-]|^[. ]|[. ]$")
_LONGEST_KEY = 250
_LONGEST_VALUE = 6000


class Data(NamedTuple):
    """The data set that a run names as its input."""

    name: str
    digest: str
    source_type: str
    source: str


@dataclass(frozen=True)
class RunContent:
    """Within MLflow's limits on keys and values."""

    record: JobRecord | SweepRecord
    tags: dict[str, str]
    files: dict[str, Path]  # by their paths among the artifacts
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, list[float]] = field(default_factory=dict)  # a value for each step
    data: Data | None = None

    @property
    def name(self) -> str:
        """The run's."""
        return self.record.name[:_LONGEST_KEY]


def content_of(record: JobRecord | SweepRecord, folder: Path, is_local: bool) -> RunContent:
    """`is_local`: the store is on this machine, and so may have the files that show rows of the data."""
    if isinstance(record, JobRecord):
        names = {path.name for path in folder.iterdir() if path.is_file()}
    else:
        names = {*record.files, RECORD}
    files = {name: folder / name for name in sorted(names) if is_local or name not in record.local_files}
    tags = _tags(record)
    if description := description_of(record, folder):
        tags["mlflow.note.content"] = description
    if isinstance(record, SweepRecord):
        return RunContent(record, tags, files)
    for picture in pictures_of(record, folder) if record.varied else ():
        paths = internals.image_paths(picture, record.ended, record.id)
        files |= dict.fromkeys(paths, folder / f"{picture}.png")
        tags |= internals.HAS_IMAGES
    source = json.dumps(record.config["dataset"])[:_LONGEST_VALUE]
    data = Data(record.data.name[:500], record.data.digest, "prexp", source)
    return RunContent(record, tags, files, _params(record), _metrics(record), data)


def pictures_of(record: JobRecord, folder: Path) -> list[str]:
    """Those that the chart view sets beside the other jobs' pictures."""
    return [
        name
        for name in PICTURES
        if f"{name}.png" not in record.local_files and (folder / f"{name}.png").is_file()
    ]


def leading_metric(record: JobRecord) -> str:
    """Its ranking metric. But in a sweep of costs, the job with plain ones is charged as the others are."""
    has_default_rank = record.rank == "accuracy" and not record.config["metric"].get("rank")
    sweeps_costs = any(key.partition(".")[0] == "cost" for key in record.varied)
    return "expected_cost" if has_default_rank and sweeps_costs else record.rank


def swept_key(key: str) -> str:
    """The param that has a swept value as the job's name does."""
    return f"Swept/{key}"


def axis_key(key: str) -> str:
    """Params are text, which sorts as 10, 2, 3. So a swept number is also a metric, under this key."""
    return safe_key(f"param/{key}")


def swept_numbers(record: JobRecord) -> Mapping[str, float]:
    """Those of the swept values that can be a chart's axis."""
    return {key: value for key, value in record.varied.items() if type(value) in (int, float)}


@lru_cache(maxsize=4096)  # the jobs of a sweep have the same keys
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
            "prexp.reuse": record.reuse,
            "prexp.error": record.error,
            "prexp.versions": record.versions,
            "prexp.git": record.git,
            "mlflow.source.git.commit": record.git and record.git.removesuffix("-dirty"),
        }
    return {key: _text(value) for key, value in tags.items() if value}


def _params(record: JobRecord) -> dict[str, str]:
    params = record.params()
    # The Compare page plots the keys that sort first, and capitals sort before the config's keys.
    for key, word in Naming([record.varied]).words(record.varied).items():
        is_short = f" {word} " in f" {record.name} "  # else the sweep needed more to tell its jobs apart
        label = word.removeprefix(f"{word.partition('=')[0]}=")
        params[swept_key(key)] = label if is_short else shown(record.varied[key])
    return {safe_key(key): _text(value) for key, value in params.items()}


def _metrics(record: JobRecord) -> dict[str, list[float]]:
    # The Compare page plots the first metric that all its runs have, so a failed job has this one too.
    lead = leading_metric(record)
    figures = {f"Ranked by/{lead}": record.metrics.get(lead)}
    figures |= record.model_dump(include={"fit_seconds", "predict_seconds"}, exclude_none=True)
    figures |= record.metrics
    figures |= {f"{name}_std": spread for name, spread in record.spreads.items()}
    series = {safe_key(name): [value] for name, value in figures.items()}
    series |= {axis_key(key): [value] for key, value in swept_numbers(record).items()}
    series |= {safe_key(f"fold/{name}"): folds for name, folds in record.folds.items() if folds}
    return {key: [math.nan if one is None else one for one in values] for key, values in series.items()}
