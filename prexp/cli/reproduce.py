"""Runs a job, or a whole sweep, again from its record. It exits with 0 only if it is identical."""

from typing import TYPE_CHECKING

from prexp.cli.parser import RUN_HELP, Parser

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

    from prexp.core.record import JobRecord
    from prexp.runner.finishing import Outcome
    from prexp.store.outputs import StoredJob

# Another processor may round a sum in another way.
_TOLERANCE = 1e-9


def main(arguments: list[str]) -> int:
    parser = Parser("reproduce", __doc__, "dataset.path=NEW_PLACE for data that has moved")
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_trust()
    args = parser.read(arguments)

    from prexp.reports import terminal
    from prexp.runner.plan import Plan
    from prexp.runner.recalling import named_jobs, recalled
    from prexp.runner.workers import run_jobs
    from prexp.store.migrations import changes_since

    jobs = named_jobs(args.run, args.overrides)
    _check_whole(jobs)
    specs = [recalled(job, args.overrides, args.trust) for job in jobs]
    plan = Plan.of(specs, "reproduction")
    found: dict[int, list[str]] = {}

    def check(outcome: "Outcome") -> None:
        found[outcome.record.position] = _differences(jobs[outcome.record.position], outcome)

    with terminal.progress_bar() as progress:
        run_jobs(
            plan,
            range(len(jobs)),
            check,
            workers=specs[0].config.workers,
            timeout=specs[0].config.timeout,
            progress=progress,
        )
    causes, versions = [], []
    for position, job in enumerate(jobs):
        terminal.say([f"{job.record.name}: {'; '.join(found[position]) or 'identical'}"])
        versions += _other_versions(job.record, plan.records[position])
        if found[position]:
            causes += changes_since(job.record)
    terminal.say([f"Changed since this run: {cause}" for cause in dict.fromkeys(causes)])
    terminal.say([f"Another version: {change}" for change in dict.fromkeys(versions)], "dim")
    return int(any(found.values()))


def _check_whole(jobs: list["StoredJob"]) -> None:
    from prexp.store.damage import DamageError
    from prexp.store.predictions import damaged_predictions

    if damaged := damaged_predictions(jobs):
        raise DamageError.of(damaged)


def _other_versions(before: "JobRecord", after: "JobRecord") -> list[str]:
    changes = []
    for name in before.versions | after.versions:
        old = before.versions.get(name, "absent")
        new = after.versions.get(name, "absent")
        if old != new:
            changes.append(f"{name} was {old}, and is {new}.")
    return changes


def _differences(job: "StoredJob", again: "Outcome") -> list[str]:
    from prexp.store.predictions import decoded, read_predictions

    before, after = job.record, again.record
    if after.status != "FINISHED":
        return [f"it now fails: {after.error}"]
    differences = []
    if before.data.rows != after.data.rows:
        differences.append(f"the data differs ({before.data.rows:,} rows then, {after.data.rows:,} now)")
    elif before.data.digest != after.data.digest:
        differences.append("the data differs")
    if before.splits.digest != after.splits.digest:
        return [*differences, "the splits differ, so the predictions cannot be paired"]
    return differences + _differing_rows(read_predictions(job.folder), decoded(again.files))


def _differing_rows(old: "pa.Table", new: "pa.Table") -> list[str]:
    import numpy as np

    from prexp.store.predictions import SCORE_PREFIXES

    if decided := np.count_nonzero(_unequal(old, new, "decision") | _unequal(old, new, "rejected")):
        return [f"{decided:,} of {len(old):,} predictions differ"]
    scored = np.zeros(len(old), bool)
    for name in old.column_names:
        if name.startswith(SCORE_PREFIXES):
            scored |= _unequal(old, new, name)
    if scored.any():
        return [f"the decisions are the same, but the scores of {scored.sum():,} of {len(old):,} rows differ"]
    return []


def _unequal(old: "pa.Table", new: "pa.Table", column: str) -> "np.ndarray":
    import numpy as np

    if len(old) != len(new) or new.schema.get_field_index(column) < 0:
        return np.ones(len(old), bool)
    before, after = old[column].to_numpy(), new[column].to_numpy()
    if before.dtype.kind == after.dtype.kind == "f":
        scale = np.abs(before[np.isfinite(before)]).max(initial=0)
        return ~np.isclose(before, after, _TOLERANCE, _TOLERANCE * scale, equal_nan=True)
    return before != after
