"""The DataFrame that a raw pipeline gets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from prexp.core.dataset import Column, Inputs
from prexp.core.errors import UsageError
from prexp.datasets import spelling
from prexp.datasets.columns import values
from prexp.datasets.columns.encoding import Placed, with_role
from prexp.datasets.sheet import Sheet, Words, joined_words

if TYPE_CHECKING:
    from pandas import Categorical


def check_is_table(sheet: Sheet) -> None:
    """Refuses data that no DataFrame can hold."""
    if sheet.structures is not None or sheet.is_sparse:
        content = "a sparse matrix" if sheet.is_sparse else "sequences or graphs"
        raise UsageError(
            f"preprocess=raw gives a table to its steps, but {sheet.source} holds {content}. "
            "Use another preprocess, such as preprocess=none."
        )


def with_frame(inputs: Inputs, placed: Sequence[Placed], columns: Sequence[Column]) -> Inputs:
    """The inputs with their DataFrame, if the columns call for one. `placed` is where they were read from."""
    if not any(column.in_frame for column in columns):
        return inputs
    import pandas as pd

    cells = {}
    for column, numbers in zip(with_role(columns, "number", "date"), inputs.numbers.T, strict=True):
        if column.role == "date":
            numbers = spelling.moments(numbers)
        cells[column.name] = numbers
    for column in with_role(columns, "category"):
        words = joined_words([sheet.words(places[column.name]) for sheet, places in placed])
        cells[column.name] = _categorical(words, column)
    # A gap in text stays an empty text, since scikit-learn's vectorisers refuse NaN.
    for column, texts in zip(with_role(columns, "text"), inputs.texts.T, strict=True):
        cells[column.name] = pd.Series(texts, dtype=object)
    frame = pd.DataFrame({column.name: cells[column.name] for column in columns if column.in_frame})
    return replace(inputs, frame=frame)


def _categorical(words: Words, column: Column) -> "Categorical":
    """Unseen words come after the training data's, whose codes so stay the same for every learner."""
    import pandas as pd

    codes = values.category_codes(words, column)
    is_unseen = codes == len(column.levels)
    unseen = words.take(is_unseen)
    names = sorted(unseen.levels)
    places = {name: place for place, name in enumerate(names)}
    codes[is_unseen] += unseen.spread([places[level] for level in unseen.levels], np.int32)
    return pd.Categorical.from_codes(codes, pd.Index([*column.levels, *names], dtype=object))
