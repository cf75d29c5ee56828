"""What the tests of reading share."""

from pathlib import Path

import numpy as np
import yaml
from pydantic import TypeAdapter

from prexp.core import schema
from prexp.datasets import load

CONF = Path(__file__).parents[2] / "conf" / "dataset"
KINDS = {"sine": "values", "diabetes": "values", "tags": "labels"}
SHIPPED = sorted({path.stem for path in CONF.glob("*.yaml")} - {"file", "openml", "lines", "plates"})


def option(name, /, **keys):
    given = yaml.safe_load((CONF / f"{name}.yaml").read_text("utf-8"))
    return TypeAdapter(schema.DataConfig).validate_python(given | keys)


def shipped(name, **keys):
    return load(option(name, **keys), KINDS.get(name, "classes"))


def file_config(path, **keys):
    if "test_path" in keys:
        keys["test_path"] = str(keys["test_path"])
    return schema.FileData(source="file", path=str(path), **keys)


def read(path, kind="classes", **keys):
    return load(file_config(path, **keys), kind)


def loaded(data, kind="classes", raw=False, **keys):
    """As a user's loader gives it."""
    return load(loader_config(**keys), kind, raw, loader=lambda: data)


def loader_config(**keys):
    return TypeAdapter(schema.DataConfig).validate_python({"_target_": "mine.patients", **keys})


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def table(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return written(path, "".join(",".join(map(str, row)) + "\n" for row in rows))


def labels(dataset):
    return [dataset.classes[code] if code >= 0 else None for code in dataset.targets]


def roles(dataset):
    return {column.name: column.role for column in dataset.columns}


def full(matrix):
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def assert_same_inputs(found, expected):
    assert type(found.numbers) is type(expected.numbers)
    np.testing.assert_array_equal(full(found.numbers), full(expected.numbers))
    np.testing.assert_array_equal(found.categories, expected.categories)
    np.testing.assert_array_equal(found.texts, expected.texts)
    assert (found.kind, found.image_shape) == (expected.kind, expected.image_shape)
    if expected.kind == "graph":
        assert list(found.structures) == list(expected.structures)
    elif expected.kind == "sequence":
        assert [steps.tolist() for steps in found.structures] == [
            steps.tolist() for steps in expected.structures
        ]
