"""Shows how a data file is read: its rows, columns, roles, classes and gaps, and a config to paste."""

from prexp.cli.parser import Parser
from prexp.core.errors import counted, listing

_MOST_COLUMNS = 60


def main(arguments: list[str]) -> int:
    parser = Parser("inspect", __doc__, "dataset.target=NAME or dataset.header=false")
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "--all", action="store_true", help=f"list every number column, not just the first {_MOST_COLUMNS}"
    )
    args = parser.read(arguments)

    from prexp.config.composer import Composer, quoted
    from prexp.config.specs import Study

    overrides = ["dataset=file", f"dataset.path={quoted(args.file)}", *args.overrides]
    config = Study(Composer(), overrides, multirun=False).specs()[0].config.dataset

    from prexp.datasets import describe
    from prexp.reports import terminal
    from prexp.reports.displays import Table

    found = describe(config)
    terminal.say([f"{found.name}: {counted(found.rows, 'row')}; {found.roles}.", *found.notes, ""])
    rows = [
        [place, column.name, column.role, column.gaps, column.distinct, ", ".join(column.examples)]
        for place, column in enumerate(found.columns)
        if args.all or place < _MOST_COLUMNS or column.role != "number"
    ]
    terminal.show_table(Table(["#", "column", "role", "gaps", "distinct", "examples"], rows))
    if hidden := len(found.columns) - len(rows):
        terminal.say([f"... and {hidden:,} more number columns; --all lists them."], "dim")
    classes = listing((f"{name} ({count:,})" for name, count in found.class_counts.items()), 40)
    target = f"{found.target}: {classes}" if classes else found.target
    terminal.say(["", f"Target: {target}"])
    terminal.say(found.alerts, "yellow")
    terminal.say(
        ["", "# To keep this reading, save these lines as conf/dataset/mine.yaml, and use dataset=mine."],
        "dim",
    )
    terminal.say([found.config.rstrip()])
    return 0
