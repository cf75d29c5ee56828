"""From a data config to its Dataset, and from a file of new data to its inputs."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from prexp.core import schema
from prexp.core.dataset import Column, Dataset, Inputs, TargetKind
from prexp.core.schema.line_keys import Cutting
from prexp.core.schema.sources import RowKeys
from prexp.datasets import naming, readers
from prexp.datasets.columns.assembly import assemble
from prexp.datasets.columns.new_rows import NewRows, new_inputs, new_rows
from prexp.datasets.columns.side_columns import Wanted
from prexp.datasets.readers import builtin
from prexp.datasets.readers.given import returned_sheet
from prexp.datasets.readers.openml import read_openml
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet
from prexp.datasets.synthetic import examples, gaussians

_NO_MORE = Wanted()


def load(
    config: schema.DataConfig,
    kind: TargetKind,
    raw: bool = False,
    loader: Callable[[], object] | None = None,
    wanted: Wanted = _NO_MORE,
) -> Dataset:
    """The data that a config describes.

    `raw`: the inputs also hold the table as a DataFrame, with the text that is otherwise left out.
    `loader`: the function that dataset._target_ names, with its arguments bound.
    `wanted`: the columns that costs and splitters name.
    """
    if isinstance(config, Cutting):
        from prexp.datasets.lines.loading import load_lines

        return load_lines(config, raw, wanted)
    dataset = dataset_of(sheet_of(config, loader), config, kind, raw, wanted)
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()  # or it keeps as much again as the data
    return dataset


def sheet_of(config: schema.DataConfig, loader: Callable[[], object] | None = None) -> Sheet:
    """The data as its source gives it."""
    return replace(_source_sheet(config, loader), not_gaps=tuple(table_keys(config).not_gaps))


def _source_sheet(config: schema.DataConfig, loader: Callable[[], object] | None) -> Sheet:
    assert not isinstance(config, Cutting), "lines have no sheet"
    match config:
        case schema.BuiltinData():
            return builtin.sheet(config)
        case schema.SyntheticData():
            return examples.sheet(config)
        case schema.GaussianData():
            return gaussians.Mixture.of(config).sheet(config)
        case schema.OpenMLData():
            return read_openml(config)
        case schema.LoaderData():
            assert loader is not None, "the caller builds the function that dataset._target_ names"
            return returned_sheet(loader(), config)
    return readers.read(Request(config, config.path))


def table_keys(config: schema.DataConfig) -> schema.TableData:
    """The keys that name columns. A source without them has their defaults."""
    if isinstance(config, schema.TableData):
        return config
    return schema.TableData(**config.model_dump(include=set(RowKeys.model_fields)))


def dataset_of(
    sheet: Sheet, config: schema.DataConfig, kind: TargetKind, raw: bool = False, wanted: Wanted = _NO_MORE
) -> Dataset:
    """A sheet with its roles, and with the rows of the test file if there is one."""
    assert not isinstance(config, Cutting), "lines have no sheet"
    if not isinstance(config, schema.FileData):
        dataset = assemble(config.name or sheet.source, sheet, table_keys(config), kind, wanted, as_frame=raw)
        if isinstance(config, schema.GaussianData):
            # Classes that the user has set far apart are no leak.
            return replace(dataset, alerts=(), true_posteriors=gaussians.Mixture.of(config).true_posteriors)
        return dataset

    def read_test(columns: Sequence[Column]) -> Sheet:
        path = config.test_path or ""
        return readers.read(
            Request(config, path, "dataset.test_path", columns, sheet.image_shape, config.path)
        )

    name = config.name or _stem(sheet.source)
    return assemble(name, sheet, config, kind, wanted, None if config.test_path is None else read_test, raw)


def _stem(file_name: str) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", file_name)).stem


def has_several_targets(config: schema.DataConfig) -> bool:
    """Whether the data is multi-label, told without reading it."""
    if isinstance(config, schema.SyntheticData):
        return config.name == "tags"
    given = naming.named_columns(table_keys(config))["target"]
    return len(given) > 1 or any(map(naming.RANGE.fullmatch, given))


def read_inputs(
    path: str, config: schema.DataConfig, columns: tuple[Column, ...], image_shape: tuple[int, ...] | None
) -> Inputs:
    """New data, read by the description of a model's training data. Every row is kept, in its order."""
    return new_inputs(_new_sheet(path, config, columns, image_shape), columns, image_shape)


def read_new_rows(path: str, config: schema.DataConfig, dataset: Dataset, keep: Sequence[str]) -> NewRows:
    """As `read_inputs`, with the columns that identify the rows and those that `keep` names."""
    if isinstance(config, Cutting):
        from prexp.datasets.lines.new_lines import read_new_lines

        return read_new_lines(path, config, keep)
    columns, image_shape = dataset.columns, dataset.inputs.image_shape
    return new_rows(_new_sheet(path, config, columns, image_shape), columns, image_shape, keep)


def _new_sheet(
    path: str, config: schema.DataConfig, columns: tuple[Column, ...], image_shape: tuple[int, ...] | None
) -> Sheet:
    keys = {}
    trained = config.path if isinstance(config, schema.FileData) else None
    if trained and Path(trained).suffix.lower() == Path(path).suffix.lower():
        # A title or a sheet's name belongs to one file, and to skip by it could lose rows.
        keys = config.model_dump(
            include={"format", "header", "transpose", "encoding", "decimal", "delimiter"}
        )
    options = schema.FileData(source="file", path=path, **keys)
    request = Request(options, path, "The file to predict", columns, image_shape, trained, is_to_predict=True)
    return readers.read(request)
