"""The figures by which predictions are judged. One that is undefined is NaN, never 0."""
