"""Draws a job's or a sweep's figures again, from what is stored. Nothing is fitted."""

import io
from pathlib import Path

from prexp.cli.parser import RUN_HELP, Parser, nearby
from prexp.core.errors import UsageError, counted, listing

_FORMATS = ("pdf", "svg", "png")
_DPI = 300  # of a PNG, and of what a PDF or an SVG holds as an image


def main(arguments: list[str]) -> int:
    parser = Parser("plot", __doc__, "tracking.uri=URI")
    parser.add_argument(
        "run", metavar="SWEEP_OR_RUN", nargs="?", help=f"{RUN_HELP}; by default, the latest sweep"
    )
    parser.add_argument("-o", "--output", metavar="DIR", default="figures", help="by default, figures")
    parser.add_argument("--format", choices=_FORMATS, default="pdf", help="by default, pdf")
    parser.add_argument("--job", metavar="NAME", help="one job of the sweep, by its name or its number")
    parser.add_argument("--figure", metavar="NAME", action="append", help="such as roc; by default, all")
    parser.add_renaming()
    args = parser.read(arguments)
    folder = Path(args.output).expanduser()

    from matplotlib import rc_context

    from prexp.reports import terminal
    from prexp.results.reopening import opened
    from prexp.results.result import Result
    from prexp.results.sweep import Sweep
    from prexp.runner.stores import mended_store
    from prexp.store.outputs import RECORD, Outputs, write_whole
    from prexp.tracking.lookup import find_jobs, latest_sweep

    if any(one.exists() and not one.is_dir() for one in (folder, *folder.parents)):
        raise UsageError(f"-o {folder}: a file is in the way. Name a folder.")
    if args.format == "png" and (folder / RECORD).exists():
        raise UsageError(f"-o {folder}: that would replace the run's own pictures. Name another folder.")
    outputs = Outputs.here()
    store = mended_store(args.overrides)
    jobs = find_jobs(args.run, outputs, store) if args.run else latest_sweep(outputs)
    if args.names and (args.job is not None or len(jobs) == 1):
        raise UsageError("--rename is for a sweep's figures: those of one job name no method. Remove it.")
    source: Result | Sweep = opened(jobs, dict(args.names), as_sweep=args.job is not None)
    if isinstance(source, Sweep) and args.job is not None:
        source = source.result(int(args.job) if args.job.isdecimal() else args.job)
    figures = {
        Path(name).stem if name.endswith(".png") else name: source.figure(name)
        for name in args.figure or source.figures
    }
    if not figures:
        raise UsageError(
            "There is no figure to draw. A job that failed has none, and a sweep needs two jobs that are "
            "ranked. For one job of a sweep, add --job NAME."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        file = io.BytesIO()
        # Publishers refuse matplotlib's usual Type 3 fonts.
        with rc_context({"pdf.fonttype": 42}):
            figure.savefig(file, format=args.format, dpi=_DPI)
        write_whole(folder / f"{name}.{args.format}", file.getvalue())
    names = listing((f"{name}.{args.format}" for name in figures), 30)
    terminal.say([f"Wrote {counted(len(figures), 'figure')} to {nearby(folder)}: {names}"])
    return 0
