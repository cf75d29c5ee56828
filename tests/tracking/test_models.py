import importlib
import shutil
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from operations_support import PEOPLE, UNTRACKED, latest_jobs, ok, people, write_people

from prexp.tracking import models

BASE = """
from prexp.learners import KNN

class Base(KNN):
    pass
"""
OWN = """
import warnings
import pandas as pd
from exported_base import Base

class Own(Base):
    columns = ()

    def predict(self, frame):
        if len(frame) > 2:
            warnings.warn("These rows are unusual.")
        return pd.DataFrame({"decision": super().predict(frame.to_numpy()), "copy": getattr(self, "COPY", 0)})
"""


def test_a_model_runs_its_own_code_with_a_users_class_and_warns_its_caller(study):
    (study / "exported_base.py").write_text(BASE)
    (study / "exported_own.py").write_text(OWN)
    sys.path.append(str(study))
    frame = pd.DataFrame({"x": [0.0, 1.0, 5.0, 6.0]})
    own = importlib.import_module("exported_own").Own(k=1).fit(frame.to_numpy(), [0, 0, 1, 1])
    models.save_model(own, frame[:2], study / "first", ["Fitted on 4 rows."])
    shutil.copytree(study / "first", study / "second")
    with (study / "second/source/prexp/learners/neighbours.py").open("a") as file:
        file.write("\nKNN.COPY = 2\n")
    loaded = [mlflow.pyfunc.load_model(name) for name in ("first", "second")]
    for model, copy in zip(loaded, (0, 2), strict=True):
        with pytest.warns(UserWarning, match="These rows are unusual"):
            assert model.predict(frame).to_dict("list") == {"decision": [0, 0, 1, 1], "copy": [copy] * 4}
    assert not hasattr(own, "COPY")
    assert loaded[0].metadata.metadata["about"] == ["Fitted on 4 rows."]


@pytest.mark.parametrize("target", ["lightgbm.LGBMClassifier", "xgboost.XGBClassifier"])
def test_boosters_are_exported_with_their_library(command, study, target):
    library = target.partition(".")[0]
    pytest.importorskip(library)
    write_people(study)
    booster = [f"classifier._target_={target}", "+classifier.n_estimators=5", "+classifier.n_jobs=1"]
    ok(command(*PEOPLE, *booster, *UNTRACKED))
    folder = latest_jobs(study)[0].folder
    ok(command("predict", folder, "people.csv", "-o", "out.csv", "--trust"))
    ok(command("export", folder, "-o", "model", "--trust"))
    required = {line.partition("==")[0] for line in (study / "model/requirements.txt").read_text().split()}
    assert required & {"lightgbm", "xgboost", "xgboost-cpu"} in ({library}, {f"{library}-cpu"})
    answers = mlflow.pyfunc.load_model("model").predict(people()).filter(like="posterior")
    assert np.ptp(answers.to_numpy()) > 0
    np.testing.assert_allclose(answers, pd.read_csv("out.csv").filter(like="posterior"), rtol=1e-6)
