"""Fits a job's model on all its data, and writes a row of decisions for each row of FILE."""

import sys
from pathlib import Path

from prexp.cli.parser import RUN_HELP, Parser
from prexp.core.errors import UsageError, counted


def main(arguments: list[str]) -> int:
    parser = Parser("predict", __doc__, "dataset.path=NEW_PLACE for training data that has moved")
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_argument("file", metavar="FILE", help="new data, with or without the target")
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="by default, standard output")
    parser.add_trust()
    args = parser.read(arguments)

    import pyarrow as pa
    from joblib import cpu_count
    from pyarrow import csv

    from prexp import datasets
    from prexp.reports.tables import for_spreadsheets, spreadsheet_text
    from prexp.runner.containment import contained
    from prexp.runner.recalling import fitted, planned
    from prexp.store.outputs import write_whole

    _, spec, plan = planned(args.run, args.overrides, args.trust)
    output = args.output and Path(args.output).expanduser()
    if output:
        _check_output(
            output, [args.file, *(getattr(spec.config.dataset, key, None) for key in ("path", "test_path"))]
        )
    dataset = plan.jobs[0].work.dataset
    inputs = datasets.read_inputs(args.file, spec.config.dataset, dataset.columns, dataset.inputs.image_shape)
    predictor = fitted(plan)
    with contained(cpu_count()):
        table = predictor.answers(inputs)
    if pa.types.is_string(table["decision"].type):
        coded = table["decision"].combine_chunks().dictionary_encode()
        labels = pa.array(map(spreadsheet_text, coded.dictionary.to_pylist()), pa.string())
        table = table.set_column(0, "decision", labels.take(coded.indices))
    file = pa.BufferOutputStream()
    csv.write_csv(table, file)
    if not output:
        sys.stdout.buffer.write(file.getvalue())
        return 0
    write_whole(output, for_spreadsheets(file.getvalue().to_pybytes()))
    print(f"Wrote {counted(len(table), 'row')} to {output}; {table['rejected'].to_numpy().sum():,} rejected.")
    return 0


def _check_output(output: Path, data: list[str | None]) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"-o {output}: give a file's name, in a folder that exists.")
    if any(path and Path(path).expanduser().resolve() == output.resolve() for path in data):
        raise UsageError(f"-o {output} would overwrite your data. Give another name.")
