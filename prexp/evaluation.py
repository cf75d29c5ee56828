"""Stands in for `prexp.evaluation.predictor.Predictor`, the class that every model of format 1 names.

That name is part of the stored format. It is met here only where this prexp was imported before the model
was loaded. The model is then loaded with its own copy of the code all the same.
"""

import inspect
import sys
from contextlib import suppress
from pathlib import Path

import skops.io

from prexp.tracking import model_loader
from prexp.tracking.models import built_on_prexp

sys.modules[f"{__name__}.predictor"] = sys.modules[__name__]


class Predictor:
    """skops makes this first, and is handed the whole model in its place."""

    def __new__(cls) -> object:  # type: ignore[misc]
        # Neither MLflow nor skops has a hook for this, so what is needed is taken from skops's own calls.
        frames = [one.frame for one in inspect.stack(0)]
        node = frames[1].f_locals["self"]
        file = next(Path(one.f_locals["file"]) for one in frames if one.f_code is skops.io.load.__code__)
        code = file.parent / "code"
        # MLflow has put it first, where the workers of a later run would import the old prexp from it.
        with suppress(ValueError):
            sys.path.remove(str(code))
        # The attributes name classes that are gone or have changed, so skops must not go on to make them.
        node.children["attrs"].construct = lambda: None
        stored = file.read_bytes()
        return model_loader.load(stored, code, built_on_prexp(model_loader.modules_in(stored)))
