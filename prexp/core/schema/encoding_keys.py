"""The keys that say how inputs become numbers."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from prexp.core.schema.section import Count, Finite, Section, Text


class Tfidf(Section):
    """How a text is cut into terms."""

    terms: Literal["auto", "words", "characters"] = "auto"
    ngram: Count | None = None
    min_count: Count = 1


class Hog(Section):
    """The size of an image's histograms of oriented gradients."""

    orientations: Count = 8
    cells: Count = 4


class Embed(Section):
    """A pretrained model. What is None is settled when the job is planned, and recorded."""

    model: Annotated[Text, Field(min_length=1)] | None = None
    revision: Annotated[Text, Field(min_length=1)] | None = None
    white: Annotated[Finite, Field(gt=0)] | None = None


def with_embed_section(given: dict[str, Any]) -> dict[str, Any]:
    """The keys of `Embed` stand beside `embed: true`. Without that, they may be a step's parameters."""
    embed = given.get("embed")
    if embed is False:
        return given | {"embed": None}
    if embed is not True and not isinstance(embed, dict):
        return given
    section = {} if embed is True else embed
    beside = {key: given[key] for key in Embed.model_fields if given.get(key) is not None}
    return {key: given[key] for key in given if key not in Embed.model_fields} | {"embed": section | beside}


class Encoding(Section):
    """How inputs become numbers, before any step."""

    scale: Literal["standard", "minmax", "none"] = "standard"
    mark_gaps: bool = True
    zero_constant: bool = True
    max_levels: Count = 100
    tfidf: Tfidf = Field(default_factory=Tfidf)
    hog: Hog | None = None
    embed: Embed | None = None
    wl_rounds: Annotated[int, Field(ge=0)] = 3

    @model_validator(mode="after")
    def _one_description(self) -> Self:
        if self.embed and (self.hog or self.tfidf != Tfidf()):
            raise ValueError("embed takes the place of HOG and of TF-IDF. Choose one of them")
        return self
