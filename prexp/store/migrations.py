"""Reads older records as today's. Their files are never rewritten.

Where a default has changed, the old meaning is spelt out in the config, so that the job runs as it did.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from prexp.core.record import JobRecord

Json = dict[str, Any]

_MOST_NAMES = 200  # of one role, in a record
_CALIBRATED = " gets its posteriors from a sigmoid fitted on inner folds."
# The keys that prexp's learners have gained, with the values that give the results of format 1.
_LEARNER_KEYS: dict[str, Json] = {
    "KNN": {"ties": "first"},
    "KNNRegressor": {"ties": "first"},
    "NaiveBayes": {"variance_floor": 0.0, "pooled_rows": 0.0},
    "LDA": {"rows_per_dimension": 0},
    "QDA": {"variance_floor": 0.0, "rows_per_dimension": 0},
    "RDA": {"variance_floor": 0.0, "rows_per_dimension": 0},
    "Parzen": {"scott_columns": "all"},
    "GMM": {"variance_floor": 0.0},
}
# For each role that was recorded, the key of dataset.roles that gives it.
_ROLE_KEYS = {
    "number": "number",
    "channel": "number",
    "category": "category",
    "date": "date",
    "identifier": "identifier",
    "free text": "identifier",
}


def migrated(fields: Json) -> Json:
    """The fields of a record.json, brought to today's format in place."""
    if fields["format"] == 1:
        if "position" in fields:
            _spell_out_format_1(fields)
        fields.update(format=2, migrated_from=1)
    return fields


def _spell_out_format_1(job: Json) -> None:
    config = job["config"]
    candidates = [candidate["config"] for candidate in job.get("candidates", ())]
    for sections in (config, *candidates):
        sections["preprocess"].update(mark_gaps=False, zero_constant=False)
        if job["costs"].removeprefix("for each label, ") == "every error costs 1":
            _decide_by_scores(sections)
        for part in _parts_in(sections):
            module, _, name = str(part["_target_"]).rpartition(".")
            if module.startswith("prexp.learners"):
                part.update(_LEARNER_KEYS.get(name, {}))
    config.update(row_order="file", solvers="own")
    job["splits"]["tested_by"] = _tested_by(job["splits"])
    job["splits"]["test_to_train"] /= config["splitter"].get("train_share", 1)
    config["metric"]["rank"] = _as_text(job["rank"])
    if job["positive"] is not None:
        config["metric"]["positive"] = _as_text(job["positive"])
    if config["dataset"]["source"] in ("file", "openml"):
        _fix_roles(config["dataset"], job["data"]["roles"])
        _fix_reading(config["dataset"], job.get("notes", []))
    # Only under calibration=auto did the notes say which learners were calibrated.
    if _is_auto(config):
        notes = job.get("notes", ())
        calibrated = {note.removesuffix(_CALIBRATED) for note in notes if note.endswith(_CALIBRATED)}
        _fix_calibration(config, bool(calibrated))
        for candidate in filter(_is_auto, candidates):
            _fix_calibration(candidate, _learner_class(candidate) in calibrated)


def _decide_by_scores(config: Json) -> None:
    """The highest score decided, also where a foreign classifier's `predict` would have said otherwise."""
    is_foreign = not str(config["classifier"]["_target_"]).startswith("prexp.")
    if is_foreign and config["decision"].get("rule", "bayes") == "bayes":
        config["decision"]["rule"] = "map"


def _tested_by(splits: Json) -> str:
    if splits["method"] == "whole":
        return "nothing"
    return "rows" if splits["count"] == 1 or splits["method"] == "loo" else "folds"


def _parts_in(config: object) -> Iterator[Json]:
    """Each mapping that has a `_target_`, however deep."""
    if isinstance(config, dict):
        if "_target_" in config:
            yield config
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from _parts_in(item)


def _as_text(name: str) -> str:
    """So that it is not taken for an interpolation."""
    return name.replace("${", "\\${")


def _fix_roles(dataset: Json, recorded: dict[str, list[str]]) -> None:
    roles = dataset.get("roles") or {}
    for role, key in _ROLE_KEYS.items():
        given = roles.get(key) or []
        if not isinstance(given, list):
            given = [given]
        names = map(_as_text, recorded.get(role, ()))
        roles[key] = [*given, *(name for name in names if name not in given)]
    dataset["roles"] = roles


def _fix_reading(dataset: Json, notes: list[str]) -> None:
    """The encoding and the worksheet were chosen in other ways, and only the notes say which they were."""
    patterns = {
        "encoding": r"Read as (\S+) \(dataset\.encoding\)\.",
        "sheet": r"Read the sheet '(.*?)', of .*",
    }
    for key, pattern in patterns.items():
        for match in filter(None, (re.fullmatch(pattern, note) for note in notes)):
            fits_test_file = any(note.endswith(f": {match[0]}") for note in notes)
            if fits_test_file or not dataset.get("test_path"):
                dataset[key] = _as_text(match[1])


def _is_auto(config: Json) -> bool:
    return config["calibration"].get("method", "auto") == "auto"


def _fix_calibration(config: Json, was_calibrated: bool) -> None:
    config["calibration"]["method"] = "sigmoid" if was_calibrated else "none"
    config["calibration"].setdefault("folds", 5)


def _learner_class(config: Json) -> str:
    learner = config.get("classifier") or {}
    return str(learner.get("_target_")).rpartition(".")[2]


class Change(NamedTuple):
    """A change since format 1 that no key undoes, and the jobs whose results it may alter."""

    sentence: str
    concerns: Callable[[JobRecord], bool]


def targets_of(record: JobRecord) -> list[str]:
    """Each `_target_` of the job and of its candidates."""
    configs = [record.config, *(candidate.config for candidate in record.candidates)]
    return [str(part["_target_"]) for part in _parts_in(configs)]


CHANGES = [
    Change(
        f"Columns' roles are judged differently, and the record names only {_MOST_NAMES} columns of a role.",
        lambda record: any(len(names) >= _MOST_NAMES for names in record.data.roles.values()),
    ),
    Change(
        "If your class derives from one of prexp's, it has new defaults. "
        "docs/reproducing.md has the old ones. Its overridden methods are now called.",
        lambda record: not all(target.startswith(("prexp.", "sklearn.")) for target in targets_of(record)),
    ),
    Change(
        "An unshuffled holdout now takes only as many groups as its test_size calls for.",
        lambda record: "group" in record.data.roles and "holdout" in repr(record.config),
    ),
    Change(
        "A first step that imputes now gets the gaps, which prexp used to fill before it.",
        lambda record: any(target.startswith("sklearn.impute.") for target in targets_of(record)),
    ),
    Change(
        "Text is now sampled in sorted order to choose between words and characters as its terms.",
        lambda record: "text" in record.data.roles and record.data.rows >= 2000,
    ),
    Change(
        "ARFF is now read as Weka reads it, and a level that a file declares, such as NA, is no gap.",
        lambda record: str(record.config["dataset"].get("path")).endswith((".arff", ".parquet")),
    ),
    Change(
        "dataset.merge_labels=true now also joins categories that differ only in letter case.",
        lambda record: bool(record.config["dataset"].get("merge_labels")) and "category" in record.data.roles,
    ),
    Change(
        "The seed now also governs the global random generators, from which a part may draw.",
        lambda record: not all(target.startswith("prexp.") for target in targets_of(record)),
    ),
]


def changes_since(record: JobRecord) -> list[str]:
    """What may explain why a job of format 1 now gives other results."""
    if record.migrated_from != 1:
        return []
    return [change.sentence for change in CHANGES if change.concerns(record)]
