"""Runs a job, or a whole sweep, again from its record. It exits with 0 only if it is identical."""

from typing import TYPE_CHECKING

from prexp.cli.parser import RUN_HELP, Parser

if TYPE_CHECKING:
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

    jobs = named_jobs(args.run, args.overrides)
    specs = [recalled(job, args.overrides, args.trust) for job in jobs]
    plan, found = Plan.of(specs, "reproduction"), {}

    def check(outcome: "Outcome") -> None:
        found[outcome.record.position] = _differences(jobs[outcome.record.position], outcome)

    with terminal.progress_bar() as progress:
        run_jobs(plan, range(len(jobs)), check, workers=specs[0].config.workers, progress=progress)
    changes = {
        f"{name} was {before or 'absent'}, and is {after or 'absent'}.": None
        for job, record in zip(jobs, plan.records, strict=True)
        for name in {**job.record.versions, **record.versions}
        if (before := job.record.versions.get(name)) != (after := record.versions.get(name))
    }
    terminal.say(
        [f"{job.record.name}: {'; '.join(found[place]) or 'identical'}" for place, job in enumerate(jobs)]
    )
    terminal.say([f"Another version: {change}" for change in changes], "dim")
    return int(any(found.values()))


def _differences(job: "StoredJob", again: "Outcome") -> list[str]:
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    from prexp.core.errors import UsageError
    from prexp.store.outputs import PREDICTIONS

    before, after, differences = job.record, again.record, []
    if after.status != "FINISHED":
        return [f"it now fails: {after.error}"]
    if before.data.digest != after.data.digest:
        rows = f" ({before.data.rows:,} rows then, {after.data.rows:,} now)" * (
            before.data.rows != after.data.rows
        )
        differences.append(f"the data differs{rows}")
    if before.splits.digest != after.splits.digest:
        return [*differences, "the splits differ, so the predictions cannot be paired"]
    try:
        old = parquet.ParquetFile(job.folder / PREDICTIONS).read()
    except (OSError, pa.ArrowException) as error:
        raise UsageError(
            f"{job.folder / PREDICTIONS} is missing or damaged. Restore it from MLflow or a backup."
        ) from error
    new = parquet.ParquetFile(pa.BufferReader(again.files[PREDICTIONS])).read()

    def unequal(name: str) -> np.ndarray:
        if name not in new.column_names:
            return np.ones(len(old), bool)
        ours, theirs = (table[name].to_numpy() for table in (old, new))
        if ours.dtype.kind == theirs.dtype.kind == "f":
            return ~np.isclose(
                ours, theirs, _TOLERANCE, _TOLERANCE * np.nanmax(np.abs(ours), initial=0), equal_nan=True
            )
        return ours != theirs

    scores = [unequal(name) for name in old.column_names if name.startswith(("posterior_", "score_"))]
    if decided := np.count_nonzero(unequal("decision") | unequal("rejected")):
        differences.append(f"{decided:,} of {len(old):,} predictions differ")
    elif scored := np.count_nonzero(np.any(scores, axis=0)):
        differences.append(
            f"the decisions are the same, but the scores of {scored:,} of {len(old):,} rows differ"
        )
    return differences
