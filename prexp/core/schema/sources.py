"""The keys of each source of data."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prexp.core.schema.line_keys import LineData, PlateData
from prexp.core.schema.section import (
    Count,
    Matrix,
    Names,
    NonNegative,
    OwnPart,
    Section,
    Seed,
    Text,
    tagged_if_own,
)


class BuiltinData(Section):
    """A data set that scikit-learn ships."""

    source: Literal["builtin"]
    name: Literal["iris", "wine", "digits", "breast_cancer", "diabetes"]


class RowKeys(Section):
    """The keys that name columns which say something about the rows."""

    group: Text | None = None
    time: Text | None = None
    weight: Text | None = None
    position: Names = []
    subgroups: Names = []
    drop: Names = []


class SyntheticData(RowKeys):
    """A small data set that is drawn with a seed."""

    source: Literal["synthetic"]
    name: Literal[
        "sine",
        "tags",
        "sentences",
        "shapes",
        "strings",
        "trails",
        "sequences",
        "trees",
        "graphs",
        "payments",
        "patients",
        "words",
        "field",
    ]
    rows: Annotated[int, Field(ge=4, le=1_000_000)] = 200
    seed: Seed = 0


class GaussianData(Section):
    """Gaussian classes with known parameters."""

    source: Literal["gaussians"]
    name: Text = "gaussians"
    means: Matrix
    covariances: list[Matrix] | Matrix | None = None
    priors: list[NonNegative] | None = None
    rows: Annotated[int, Field(ge=2)] = 2000
    seed: Seed = 0


class Roles(Section):
    """Columns whose role is given, and not worked out from their content."""

    number: Names = []
    category: Names = []
    date: Names = []
    identifier: Names = []


class TableData(RowKeys):
    """The keys that say what a table's columns are, whatever its source."""

    name: Text | None = None
    target: list[Text] | Text | None = None
    group_pattern: Text | None = None
    text: Names = []
    roles: Roles = Field(default_factory=Roles)
    gaps: Names = []
    not_gaps: Names = []
    decimal: Literal[".", ","] | None = None
    date_format: Text | None = None
    merge_labels: bool | None = None
    sequence: Text | None = None

    @model_validator(mode="after")
    def _gaps_are_clear(self) -> Self:
        if both := set(self.gaps) & set(self.not_gaps):
            raise ValueError(f"'{min(both)}' is in dataset.gaps and in dataset.not_gaps. Remove it from one")
        return self


FileFormat = Literal[
    "csv", "excel", "parquet", "json", "stata", "spss", "sas", "arff",
    "libsvm", "npz", "mat", "ts", "ucr", "images", "tu", "graphml",
]  # fmt: skip


class FileData(TableData):
    """A file or a folder."""

    source: Literal["file"]
    path: Text
    test_path: Text | None = None
    format: FileFormat | None = None
    header: bool | None = None
    skip: Annotated[int, Field(ge=0)] | None = None
    transpose: bool = False
    delimiter: Text | None = None
    encoding: Text | None = None
    sheet: Text | None = None
    image_size: Count | None = None


class OpenMLData(TableData):
    """A data set from openml.org."""

    source: Literal["openml"]
    id: Count | None = None
    version: Count = 1

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        if (self.name is None) == (self.id is None):
            raise ValueError("give either dataset.name or dataset.id, as in dataset.name=credit-g")
        return self


class LoaderData(OwnPart, TableData):
    """A user's function that returns a DataFrame or a pair (X, y)."""

    source: Literal["own"]


DataConfig = Annotated[
    BuiltinData | SyntheticData | GaussianData | FileData | OpenMLData | LoaderData | LineData | PlateData,
    Field(discriminator="source"),
    tagged_if_own("source"),
]
