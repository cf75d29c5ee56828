"""The table and the figures for a paper."""

import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import prexp
from prexp.reports.displays import Marked, Table
from prexp.reports.latex import latex

METHODS = ["lda", "knn", "majority"]
SEPARATIONS = {"near": 0.7, "far": 2.0}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two files, each with its target under another name and in another place. Afterwards they are gone."""
    folder, random = tmp_path_factory.mktemp("paper"), np.random.default_rng(0)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        Path("conf/dataset").mkdir(parents=True)
        for place, (name, separation) in enumerate(SEPARATIONS.items()):
            classes = np.arange(90) % 2
            table = pd.DataFrame(random.normal(separation * classes, size=(3, 90)).T, columns=list("abc"))
            table.insert(place, f"{name}_class", np.array(["no", "yes"])[classes])
            table.to_csv(f"{name}.csv", index=False)
            Path(f"conf/dataset/{name}.yaml").write_text(
                f"defaults: [file]\npath: {name}.csv\ntarget: {name}_class"
            )
        swept = ["dataset=near,far", f"classifier={','.join(METHODS)}"]
        prexp.sweep([*swept, "hydra.sweep.dir=both", "tracking=none", "workers=1"])
        for name in SEPARATIONS:
            Path(f"{name}.csv").unlink()
    return folder


@pytest.fixture
def results(made, study):
    shutil.copytree(made, study, dirs_exist_ok=True)
    return pd.read_csv(study / "both/results.csv").set_index(["dataset", "classifier"])


def compiled(folder, *names):
    """With no package, as the plainest paper would have it."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    body = "\n\n".join(rf"\input{{{name}}}" for name in names)
    (folder / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    arguments = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    return subprocess.run(
        arguments, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120
    )


def test_the_table_has_each_figure_with_its_mark_rank_and_time(results, command, study):
    for suffix in ("csv", "md"):
        assert command("compare", "both", "-o", f"table.{suffix}", "--rename", "knn", "5-NN").returncode == 0
    numbers = pd.read_csv("table.csv", index_col=0).rename(columns=lambda name: name.replace("5-NN", "knn"))
    accuracy = results["accuracy"].unstack().loc[list(SEPARATIONS), METHODS]
    np.testing.assert_allclose(numbers.loc[list(SEPARATIONS), METHODS], accuracy)
    ranks = rankdata(-accuracy.round(12), axis=1).mean(axis=0)
    np.testing.assert_allclose(numbers.loc["mean rank", METHODS].astype(float), ranks)
    header, _, *lines = (line.strip("| ").split(" | ") for line in Path("table.md").read_text().splitlines())
    cells = {line[0]: dict(zip(header, line, strict=False)) for line in lines}
    assert "5-NN" in header and {"mean rank", "seconds"} <= set(cells)
    far = results.loc["far"]
    assert far["accuracy"].idxmax() == "lda"
    assert cells["far"]["lda"] == "**{accuracy:.3f} ± {accuracy_std:.3f}**".format(**far.loc["lda"])
    assert cells["far"]["5-NN"].endswith("†") and re.fullmatch(r"0\.500 ± 0\.000", cells["far"]["majority"])
    seconds = far.loc["lda", "fit_seconds"] + far.loc["lda", "predict_seconds"]
    assert numbers.loc["far", "lda_seconds"] == pytest.approx(seconds)


def test_the_latex_compiles_whatever_its_text(results, command, study):
    names = ["--rename", "knn", r"[k]-NN_5 & 50% #{$x^$}~\foo", "--rename", "far", "*西瓜 λ ≤ Łódź <a|b>"]
    assert command("compare", "both", "-o", "table.tex", *names).returncode == 0
    letters = [chr(code) for code in (*range(0x250), *range(0x370, 0x460), *range(0x2000, 0x2030), 0x1F600)]
    rows = [[letter, Marked("-1 ± 2", is_close=True)] for letter in letters]
    (study / "letters.tex").write_text(latex(Table(["a", "b"], rows), "a\ncaption }"), "utf-8")
    done = compiled(study, "table", "letters", "both/ranking", "both/data_sets")
    assert done.returncode == 0, done.stdout
    assert "Missing character" not in (study / "paper.log").read_text("latin-1")


def test_data_sets_share_no_chart(results):
    sweep = prexp.load("both")
    charts = {name: sweep.figure(name).axes[0] for name in ("roc", "roc_2")}
    assert [axes.get_title().partition(":")[0] for axes in charts.values()] == list(SEPARATIONS)
    assert all([line.get_label() for line in axes.lines] == METHODS for axes in charts.values())


@pytest.mark.slow
def test_figures_are_drawn_again_as_vectors_without_the_data(results, command, study):
    done = command("plot", "both", "--figure", "critical_difference", "--figure", "roc_2")
    assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in study.glob("figures/*")) == ["critical_difference.pdf", "roc_2.pdf"]
    content = (study / "figures/roc_2.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"/Subtype /Image" not in content and b"/Type3" not in content
    assert command("plot", "both", "--job", "far knn", "--format", "svg", "-o", "a/b").returncode == 0
    stored = {path.stem for path in study.glob("both/jobs/004/*.png")}
    assert {path.stem for path in study.glob("a/b/*.svg")} == stored and "confusion_matrix" in stored
    assert "<image" not in (study / "a/b/roc.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plot both --figure rock", "no figure 'rock'"),
        ("plot both --job 9", "no job '9'"),
        ("plot both --format png -o both", "would replace the run's own pictures"),
        ("plot both -o both/results.csv/x", "a file is in the way"),
        ("compare both --rename svm SVM", "no 'svm' to rename"),
        ("compare both --rename knn lda", "would be called"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(results, command, study, arguments, message):
    before = set(study.rglob("*"))
    done = command(*arguments.split())
    assert done.returncode == 2 and message in done.stderr
    assert set(study.rglob("*")) == before
