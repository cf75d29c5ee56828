"""The keys that say how inputs become numbers."""

from typing import Annotated, Literal

from pydantic import Field

from prexp.core.schema.section import Count, Section


class Tfidf(Section):
    """How a text is cut into terms."""

    terms: Literal["auto", "words", "characters"] = "auto"
    ngram: Count | None = None
    min_count: Count = 1


class Hog(Section):
    """The size of an image's histograms of oriented gradients."""

    orientations: Count = 8
    cells: Count = 4


class Encoding(Section):
    """How inputs become numbers, before any step."""

    scale: Literal["standard", "minmax", "none"] = "standard"
    mark_gaps: bool = True
    zero_constant: bool = True
    max_levels: Count = 100
    tfidf: Tfidf = Field(default_factory=Tfidf)
    hog: Hog | None = None
    wl_rounds: Annotated[int, Field(ge=0)] = 3
