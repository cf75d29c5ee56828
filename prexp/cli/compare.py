"""Ranks jobs, and tests whether their differences are real."""

import shlex
from dataclasses import replace
from pathlib import Path

from prexp.cli.parser import RUN_HELP, Parser
from prexp.core.errors import UsageError, suggestion

_FILES = {".csv": "ranking.csv", ".md": "ranking.md", ".tex": "ranking.tex", ".html": "report.html"}


def main(arguments: list[str]) -> int:
    parser = Parser("compare", __doc__, "tracking.uri=URI")
    parser.add_argument(
        "runs", metavar="SWEEP_OR_RUN", nargs="*", help=f"{RUN_HELP}; by default, the latest sweep"
    )
    parser.add_argument("--metric", help="to rank by; by default, the one that each job names")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=f"also write the table or the report: {', '.join(_FILES)}"
    )
    args = parser.read(arguments)
    output = args.output and Path(args.output).expanduser()
    if output and (output.suffix.lower() not in _FILES or not output.parent.is_dir()):
        raise UsageError(
            f"-o {output}: name a file that ends in {', '.join(_FILES)}, in a folder that exists."
        )

    from prexp.comparison.verdict import renamed
    from prexp.reports import terminal
    from prexp.runner.stores import mended_store
    from prexp.runner.summarising import summary_files, verdict_on
    from prexp.store.damage import DamageError
    from prexp.store.outputs import Outputs, write_whole
    from prexp.store.predictions import damaged_predictions
    from prexp.tracking.lookup import find_jobs, latest_sweep

    outputs = Outputs.here()
    store = mended_store(args.overrides)
    named = [job for name in args.runs for job in find_jobs(name, outputs, store)]
    jobs = list({job.record.id: job for job in named or latest_sweep(outputs)}.values())
    if damaged := damaged_predictions(jobs):
        raise DamageError.of(damaged)
    if len({job.record.sweep for job in jobs}) > 1:
        jobs = [
            replace(job, record=record)
            for job, record in zip(jobs, renamed([job.record for job in jobs]), strict=True)
        ]
    metrics = {name for job in jobs for name in job.record.metrics}
    if args.metric and args.metric not in metrics:
        raise UsageError(
            f"These jobs have no metric '{args.metric}'. {suggestion(args.metric, sorted(metrics))}"
        )
    verdict = verdict_on(jobs, args.metric)
    terminal.show_verdict(verdict, args.metric, whole=True)
    if output:
        files = summary_files(
            jobs, verdict, "Comparison", shlex.join(["prexp", "compare", *arguments]), args.metric
        )
        write_whole(output, files[_FILES[output.suffix.lower()]])
    return 0
