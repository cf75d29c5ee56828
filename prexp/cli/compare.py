"""Ranks jobs, and tests whether their differences are real."""

import shlex
from pathlib import Path

from prexp.cli.parser import RUN_HELP, Parser
from prexp.core.errors import UsageError, counted
from prexp.core.secrets import masked_argument

_FILES = {".csv": "ranking.csv", ".md": "ranking.md", ".tex": "ranking.tex", ".html": "report.html"}


def main(arguments: list[str]) -> int:
    parser = Parser("compare", __doc__, "tracking.uri=URI")
    parser.add_argument(
        "runs", metavar="SWEEP_OR_RUN", nargs="*", help=f"{RUN_HELP}; by default, the latest sweep"
    )
    parser.add_argument("--metric", help="to rank by; by default, the one that each job names")
    parser.add_argument("--control", metavar="NAME", help="the job to test all against; by default, the best")
    parser.add_argument(
        "--test", help="rows (the default), or corrected_t for the corrected t-test over folds"
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=f"also write the table or the report: {', '.join(_FILES)}"
    )
    parser.add_renaming()
    args = parser.read(arguments)
    output = args.output and Path(args.output).expanduser()
    if output and (output.suffix.lower() not in _FILES or not output.parent.is_dir()):
        raise UsageError(
            f"-o {output}: name a file that ends in {', '.join(_FILES)}, in a folder that exists."
        )

    from prexp.reports import terminal
    from prexp.reports.sweep_files import DATA_SETS, table_files
    from prexp.runner.stores import mended_store
    from prexp.runner.summarising import comparable, summary_files, tracebacks_of, verdict_on
    from prexp.store.outputs import Outputs, write_whole
    from prexp.tracking.lookup import find_jobs, latest_sweep

    outputs = Outputs.here()
    store = mended_store(args.overrides)
    named = [job for name in args.runs for job in find_jobs(name, outputs, store)]
    jobs = comparable(named or latest_sweep(outputs), args.metric)
    verdict = verdict_on(jobs, args.metric, args.control, args.test, dict(args.names))
    terminal.show_verdict(verdict, args.metric, whole=True, tracebacks=tracebacks_of(jobs))
    if output:
        suffix = output.suffix.lower()
        command = shlex.join(map(masked_argument, ["prexp", "compare", *arguments]))
        title = f"Comparison of {counted(len(jobs), 'job')}"
        files = (
            summary_files(jobs, verdict, title, command, args.metric)
            if suffix == ".html"
            else table_files(verdict)
        )
        write_whole(output, files.get(DATA_SETS + suffix, files[_FILES[suffix]]))
    return 0
