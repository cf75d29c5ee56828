"""What nested selection found in each split."""

import numpy as np

from prexp.core.prediction import Prediction
from prexp.core.settings import setting_name, shown
from prexp.fitting.selection import Selection
from prexp.reports.displays import Display, Table, swept_chart


def selection_displays(selection: Selection, prediction: Prediction) -> dict[str, Display]:
    settings, metric = list(selection.settings), selection.metric.name
    curves = np.array([facts["validation"] for facts in prediction.facts])
    keys = list(dict.fromkeys(key for setting in settings for key in setting))
    spreads = curves.std(axis=0, ddof=1) if len(curves) > 1 else np.zeros(len(settings))
    chosen = [
        [split, *(shown(setting[key]) if key in setting else None for key in keys)]
        for split, setting in enumerate(selection.choices(prediction))
    ]
    figures = [
        [split, setting_name(settings[place]), value] for (split, place), value in np.ndenumerate(curves)
    ]
    title = "Validation curve (mean ± sd over outer splits)"
    return {
        "selection.csv": Table(["split", *keys], chosen),
        "validation_curve.csv": Table(["split", "candidate", metric], figures),
        "validation_curve.png": swept_chart(title, metric, settings, curves.mean(axis=0), spreads),
    }
