"""The keys of data that is images of lines of characters."""

from typing import Annotated, Literal

from pydantic import Field

from prexp.core.schema.section import Section, Seed, Text


class Cutting(Section):
    """How a line is cut into characters."""

    ink: Literal["auto", "dark", "light"] = "auto"
    speck: Annotated[float, Field(ge=0, lt=1)] = 0.05
    gap: Annotated[float, Field(ge=0, le=1)] | None = None
    image_size: Annotated[int, Field(ge=4, le=128)] = 16


class LineData(Cutting):
    """A table that names each line's image and gives its transcript."""

    source: Literal["lines"]
    path: Text
    test_path: Text | None = None
    name: Text | None = None
    image: Text | None = None
    target: Text | None = None
    group: Text | None = None
    encoding: Text | None = None


class PlateData(Cutting):
    """Number plates that are drawn with a seed."""

    source: Literal["plates"]
    rows: Annotated[int, Field(ge=4, le=100_000)] = 400
    seed: Seed = 0
