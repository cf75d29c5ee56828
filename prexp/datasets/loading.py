"""From a data config to its Dataset, and from a file of new data to its inputs."""

import re
import sys
from dataclasses import replace
from pathlib import Path

from prexp.core import schema
from prexp.core.dataset import Column, Dataset, Inputs, TargetKind
from prexp.datasets import builtin, gaussians, naming, readers, synthetic
from prexp.datasets.assembly import assemble, new_inputs
from prexp.datasets.frames import frame_from_inputs
from prexp.datasets.readers.openml import read_openml
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet


def load(config: schema.DataConfig, kind: TargetKind, raw: bool = False) -> Dataset:
    """`raw`: the inputs also hold the table as a DataFrame."""
    dataset = dataset_of(sheet_of(config), config, kind)
    if raw:
        frame = frame_from_inputs(dataset.inputs, dataset.columns)
        dataset = replace(dataset, inputs=replace(dataset.inputs, frame=frame))
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()  # or it keeps as much again as the data
    return dataset


def sheet_of(config: schema.DataConfig) -> Sheet:
    match config:
        case schema.BuiltinData():
            return builtin.sheet(config)
        case schema.SyntheticData():
            return synthetic.sheet(config)
        case schema.GaussianData():
            return gaussians.Mixture.of(config).sheet(config)
        case schema.OpenMLData():
            return read_openml(config)
    assert isinstance(config, schema.FileData)
    return readers.read(Request(config, config.path))


def table_keys(config: schema.DataConfig) -> schema.TableData:
    return config if isinstance(config, schema.TableData) else schema.TableData()


def dataset_of(sheet: Sheet, config: schema.DataConfig, kind: TargetKind) -> Dataset:
    if not isinstance(config, schema.FileData):
        dataset = assemble(config.name or sheet.source, sheet, table_keys(config), kind)
        if isinstance(config, schema.GaussianData):
            return replace(dataset, true_posteriors=gaussians.Mixture.of(config).true_posteriors)
        return dataset
    name, test_path = config.name or _stem(sheet.source), config.test_path
    if test_path is None:
        return assemble(name, sheet, config, kind)
    return assemble(
        name,
        sheet,
        config,
        kind,
        lambda columns: readers.read(
            Request(config, test_path, "dataset.test_path", columns, sheet.image_shape)
        ),
    )


def _stem(file_name: str) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", file_name)).stem


def has_several_targets(config: schema.DataConfig) -> bool:
    if isinstance(config, schema.SyntheticData):
        return config.name == "tags"
    given = naming.named_columns(table_keys(config))["target"]
    return len(given) > 1 or any(map(naming.RANGE.fullmatch, given))


def read_inputs(
    path: str, config: schema.DataConfig, columns: tuple[Column, ...], image_shape: tuple[int, ...] | None
) -> Inputs:
    """New data, read by the description of a model's training data. Every row is kept, in its order."""
    keys = {}
    if isinstance(config, schema.FileData) and Path(config.path).suffix.lower() == Path(path).suffix.lower():
        # A title or a sheet's name belongs to one file, and to skip by it could lose rows.
        keys = config.model_dump(include={"header", "encoding", "decimal", "delimiter"})
    options = schema.FileData(source="file", path=path, **keys)
    request = Request(options, path, "The file to predict", columns, image_shape, keeps_blank_rows=True)
    return new_inputs(readers.read(request), columns, image_shape)
