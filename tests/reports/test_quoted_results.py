"""The results that the README and the tutorial show are those that prexp gives."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import prexp

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def missing(quoted, printed):
    lines = [" ".join(line.split()) for line in quoted.splitlines() if line[:1] not in ("$", ".", "")]
    assert len(lines) > 3
    return [line for line in lines if line not in " ".join(printed.split())]


def test_the_readmes_picture_and_table(command, study):
    drawn = runpy.run_path(str(ROOT / "docs/draw_picture.py"))["picture"]()
    with Image.open(ROOT / "docs/digits.png") as stored:
        # Another release of matplotlib may move the text a little.
        small, kept = (np.asarray(one.convert("L").resize((96, 30)), float) for one in (drawn, stored))
    assert np.abs(small - kept).mean() < 3, "Run: python docs/draw_picture.py"
    done = command("experiment=knn_sweep", "tracking=none", "workers=1")
    assert missing(block("README.md", "text"), done.stdout) == []


def test_the_tutorials_table_and_its_two_questions(command, study):
    exec(block("docs/tutorial.md", "python"), {})
    (study / "conf/experiment").mkdir(parents=True)
    (study / "conf/experiment/tumours.yaml").write_text(block("docs/tutorial.md", "yaml"))
    overrides = ["experiment=tumours", "tracking=none", "workers=1"]
    done = command("-m", *overrides, "classifier=knn,lda,qda,logistic,svm")
    assert missing(block("docs/tutorial.md", "text"), done.stdout) == []
    logistic, knn = map(prexp.load().result, ("logistic", "knn"))
    assert [round(one.metrics["accuracy"], 2) for one in (logistic, knn)] == [0.85, 0.89]
    grid = ["+selection.grid.classifier=[knn,logistic,svm]", "+selection.grid.classifier.k=[5,15]"]
    nested = prexp.run([*overrides, "selection=nested", *grid])
    assert round(nested.metrics["expected_cost"], 4) == 0.1124
    assert [choice["classifier"] for choice in nested.chosen].count("svm") == 2
    missed = [one.table("confusion_matrix").loc["malignant", "benign"] for one in (logistic, knn, nested)]
    assert missed == [2, 5, 4]
