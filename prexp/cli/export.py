"""Fits a job's model on all its data, saves it as an MLflow model, and logs it to the job's run."""

import shutil
import tempfile
from pathlib import Path

from prexp.cli.parser import RUN_HELP, Parser, nearby
from prexp.core.errors import JobError, PrexpError, UsageError, reason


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

    import numpy as np

    from prexp import datasets
    from prexp.runner.recalling import fitted, planned
    from prexp.runner.stores import configured_store, recorded_store
    from prexp.store.outputs import Outputs
    from prexp.tracking import models
    from prexp.tracking.syncing import run_in_store

    job, _, plan = planned(args.run, args.overrides, args.trust)
    dataset, predictor = plan.jobs[0].work.dataset, fitted(plan)
    example = datasets.frame_from_inputs(dataset.inputs.take(np.arange(2)), dataset.columns)
    folder = Path(args.output).expanduser().resolve() if args.output else job.folder.resolve() / models.MODEL
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        try:
            models.save_model(predictor, example, Path(scratch, models.MODEL))
        except OSError:
            raise
        except Exception as error:
            raise JobError(
                f"skops cannot store this model ({reason(error)}). Use prexp predict instead."
            ) from error
        shutil.rmtree(folder, ignore_errors=True)
        Path(scratch, models.MODEL).rename(folder)
    print(f"Saved:  {nearby(folder)}")
    given = [text for text in args.overrides if text.startswith("tracking")]
    if job.record.config["tracking"]["backend"] == "none" and not given:
        return 0
    address = (not given and recorded_store(job.record, Outputs.here())) or configured_store(given)
    try:
        client, run_id = run_in_store(address, Outputs.here(), job)
        print(f"Logged: {models.log_model(client, run_id, folder)} (run {run_id}, in {address})")
    except Exception as error:
        raise PrexpError(
            f"The model is saved, but MLflow at {address} did not take it: {reason(error)}"
        ) from error
    return 0
