"""Fits the model that a job has validated, saves it as an MLflow model, and logs it to the job's run."""

import shutil
import tempfile
from pathlib import Path

from prexp.cli.parser import RUN_HELP, Parser, nearby
from prexp.core.errors import PrexpError, UsageError, reason


def main(arguments: list[str]) -> int:
    parser = Parser("export", __doc__, "tracking.uri=URI, or dataset.path=NEW_PLACE for data that has moved")
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="a new folder; by default, model/ in the job's folder"
    )
    parser.add_trust()
    args = parser.read(arguments)
    if args.output and Path(args.output).expanduser().exists():
        raise UsageError(f"-o {args.output} is there already. Name a new folder.")

    from prexp.reports import terminal
    from prexp.runner.deploying import save
    from prexp.runner.recalling import planned
    from prexp.runner.stores import configured_store, recorded_store
    from prexp.store.outputs import Outputs
    from prexp.tracking import models
    from prexp.tracking.syncing import run_in_store

    job, _, plan = planned(args.run, args.overrides, args.trust)
    folder = Path(args.output).expanduser().resolve() if args.output else job.folder.resolve() / models.MODEL
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        about = save(plan.jobs[0], Path(scratch, models.MODEL))
        shutil.rmtree(folder, ignore_errors=True)
        Path(scratch, models.MODEL).rename(folder)
    terminal.say([*about, f"Saved:  {nearby(folder)}"])
    given = [text for text in args.overrides if text.startswith("tracking")]
    if job.record.config["tracking"]["backend"] == "none" and not given:
        return 0
    recorded = None if given else recorded_store(job.record, Outputs.here())
    address = recorded or configured_store(given)
    try:
        client, run_id = run_in_store(address, Outputs.here(), job)
        print(f"Logged: {models.log_model(client, run_id, folder)} (run {run_id}, in {address})")
    except Exception as error:
        raise PrexpError(
            f"The model is saved, but MLflow at {address} did not take it: {reason(error)}"
        ) from error
    return 0
