"""New lines for `predict`."""

from collections.abc import Sequence

from prexp.core.schema.line_keys import Cutting
from prexp.datasets import naming
from prexp.datasets.columns.new_rows import NewRows
from prexp.datasets.lines.images import new_line_table
from prexp.datasets.lines.loading import line_inputs


def read_new_lines(path: str, config: Cutting, keep: Sequence[str]) -> NewRows:
    """The inputs have a row for each piece, and the carried columns a row for each line."""
    table = new_line_table(path, getattr(config, "image", None))
    sheet = table.sheet
    kept = [position for name in keep for position in naming.find(name, sheet, "--keep")]
    carried = {
        sheet.names[position] if sheet.named or position != table.image else "image": words.as_levels()
        for position, words in sheet.written(sorted({table.image, *kept})).items()
    }
    return NewRows(line_inputs(table.images(), config), carried)
