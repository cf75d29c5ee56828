"""The keys of each kind of context."""

from typing import Annotated, Literal

from pydantic import Field

from prexp.core.schema.section import NonNegative, Section, Text


class NoContext(Section):
    method: Literal["none"] = "none"


class MarkovContext(Section):
    method: Literal["markov"]


class LexiconContext(Section):
    method: Literal["lexicon"]
    path: Text | None = None


class FieldContext(Section):
    method: Literal["mrf"]
    strength: Annotated[NonNegative, Field(le=1000)] = 1.0


ContextConfig = Annotated[
    NoContext | MarkovContext | LexiconContext | FieldContext, Field(discriminator="method")
]
