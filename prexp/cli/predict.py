"""Fits the model that a job has validated, and writes a row of decisions for each row of FILE."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from prexp.cli.parser import RUN_HELP, Parser
from prexp.core.errors import UsageError, counted

if TYPE_CHECKING:
    import pyarrow as pa

    from prexp.core.dataset import Levels


def main(arguments: list[str]) -> int:
    parser = Parser("predict", __doc__, "dataset.path=NEW_PLACE for training data that has moved")
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_argument(
        "file",
        metavar="FILE",
        help="new data, with or without the target; for reading, also an image or a folder",
    )
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="by default, standard output")
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column of FILE to copy, besides the identifiers; repeat it for more",
    )
    parser.add_trust()
    args = parser.read(arguments)

    from prexp import datasets
    from prexp.reports import terminal
    from prexp.runner.deploying import decide
    from prexp.runner.recalling import planned
    from prexp.store.outputs import write_whole

    _, spec, plan = planned(args.run, args.overrides, args.trust)
    (job,), source = plan.jobs, spec.config.dataset
    output = Path(args.output).expanduser() if args.output else None
    if output:
        _check_output(output, [args.file, getattr(source, "path", None), getattr(source, "test_path", None)])
    new = datasets.read_new_rows(args.file, source, job.task.dataset, args.keep)
    answers = decide(job, new.inputs)
    if output:
        write_whole(output, _as_csv(answers.table, new.carried, for_spreadsheet=True))
        rows, rejected = len(answers.table), answers.table["rejected"].to_numpy().sum()
        terminal.say([*answers.about, f"Wrote {counted(rows, 'row')} to {output}; {rejected:,} rejected."])
        terminal.say(answers.alerts, "yellow")
    else:
        sys.stdout.buffer.write(_as_csv(answers.table, new.carried, for_spreadsheet=False))
        with redirect_stdout(sys.stderr):
            terminal.say(answers.about)
            terminal.say(answers.alerts, "yellow")
    return 0


def _as_csv(table: "pa.Table", carried: "Mapping[str, Levels]", for_spreadsheet: bool) -> bytes:
    import pyarrow as pa
    from pyarrow import csv

    from prexp.core.identifying import as_text, beside_own
    from prexp.reports.tables import for_spreadsheets, spreadsheet_text

    for name in ("decision", "best_guess"):
        if name not in table.column_names or not pa.types.is_string(table[name].type):
            continue
        coded = table[name].combine_chunks().dictionary_encode()
        labels = pa.array(map(spreadsheet_text, coded.dictionary.to_pylist()), pa.string())
        table = table.set_column(table.column_names.index(name), name, labels.take(coded.indices))
    texts = {
        spreadsheet_text(name): as_text(column._replace(names=tuple(map(spreadsheet_text, column.names))))
        for name, column in carried.items()
    }
    for name, column in beside_own(texts, table.column_names).items():
        table = table.append_column(name, column)
    file = pa.BufferOutputStream()
    csv.write_csv(table, file)
    content = file.getvalue().to_pybytes()
    return for_spreadsheets(content) if for_spreadsheet else content


def _check_output(output: Path, data: list[str | None]) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"-o {output}: give a file's name, in a folder that exists.")
    if any(path and Path(path).expanduser().resolve() == output.resolve() for path in data):
        raise UsageError(f"-o {output} would overwrite your data. Give another name.")
