"""Stored results, reopened from Python."""

import gzip
import pickle
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import prexp

QUICK = ["tracking=none", "workers=1"]
LABELS = ["007", "7.5", "NA", "=1+1", "'=1+1", "truth", "<b>$x^$"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A study with a sweep, a run on awkward labels, and last a run of LDA. The data file is gone."""
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", list(sys.path))
        data = pd.DataFrame(np.random.default_rng(0).normal(size=(70, 3)), columns=list("abc"))
        data.assign(y=LABELS * 10).to_csv("data.csv", index=False)
        file = ["dataset=file", "dataset.path=data.csv", "dataset.name=odd", "dataset.gaps=[]"]
        prexp.sweep(["dataset=breast_cancer", "classifier.k=1,9,301", "hydra.sweep.dir=ks", *QUICK])
        prexp.run([*file, "classifier=lda", "hydra.run.dir=odd", *QUICK])
        prexp.run(["dataset=breast_cancer", "classifier=lda", "hydra.run.dir=lda", *QUICK])
        Path("data.csv").unlink()
    return folder


@pytest.fixture
def yesterday(made, study):
    shutil.copytree(made, study, dirs_exist_ok=True)
    return study


def test_a_run_opens_by_any_of_its_names(yesterday):
    latest = prexp.load()
    assert latest.folder == yesterday / "lda/jobs/000"
    names = [latest.run_id, latest.run_id[:8], latest.record.sweep, "lda", latest.folder, latest]
    assert [prexp.load(name) for name in names] == [latest] * len(names)
    predictions = latest.predictions
    by_split = (predictions["truth"] == predictions["decision"]).groupby(predictions["split"]).mean()
    assert latest.metrics["accuracy"] == pytest.approx(by_split.mean(), abs=1e-3)


def test_a_figure_is_the_curve_of_the_predictions(yesterday, monkeypatch):
    result = prexp.load("lda")
    monkeypatch.chdir(yesterday / "ks")
    curve = result.figure("roc").axes[0].lines[0]
    rows = result.predictions
    area = roc_auc_score(rows["truth"] == "malignant", rows["posterior_malignant"])
    assert np.trapezoid(curve.get_ydata(), curve.get_xdata()) == pytest.approx(area, abs=2e-3)
    assert "confusion_matrix" in result.figures and "class_metrics" in result.tables


def test_tables_have_the_labels_as_they_were_written(yesterday):
    result = prexp.load("odd")
    matrix = result.table("confusion_matrix")
    assert set(matrix.index) == set(LABELS)
    expected = pd.crosstab(result.predictions["truth"], result.predictions["decision"])
    assert (matrix.loc[expected.index, expected.columns].to_numpy() == expected.to_numpy()).all()
    assert result.table("class_metrics.csv")["test_rows"].to_dict() == dict.fromkeys(LABELS, 10)
    (result.folder / "more.csv").write_text("split,code,value\n0,007,1e-05\n1,NA,\n")
    more = result.table("more")
    assert more["code"].tolist() == ["007", "NA"] and more["split"].tolist() == [0, 1]
    np.testing.assert_array_equal(more["value"], [1e-5, np.nan])


def test_a_sweep_is_a_dataframe_that_knows_its_jobs(yesterday):
    sweep = pickle.loads(pickle.dumps(prexp.load("ks")))
    stored = pd.read_csv("ks/results.csv")
    assert list(sweep.columns) == list(stored.columns)
    np.testing.assert_allclose(sweep["accuracy"], stored["accuracy"])
    assert sweep.attrs == {"verdict": sweep.verdict, "folder": str(yesterday / "ks")}
    parts = (sweep[["name"]], sweep.head(1), sweep.sort_values("accuracy"), sweep.copy(), sweep.T)
    assert {type(part) for part in parts} == {pd.DataFrame}
    assert sweep.result(2) == sweep.result("k=301") == sweep.results[2] == prexp.load(sweep["run_id"][2])
    assert sweep.best.metrics["accuracy"] == sweep["accuracy"].max()
    ranking = sweep.table("ranking")
    assert ranking["accuracy"].tolist() == sorted(sweep["accuracy"], reverse=True)
    assert (ranking["low"] < ranking["accuracy"]).all() and ranking["p"].iloc[-1] < 0.05
    drawn = sweep.figure("sweep").axes[0].lines[0].get_xydata()
    np.testing.assert_array_equal(drawn, sweep[["classifier.k", "accuracy"]])


def test_compare_ranks_the_jobs_of_several_runs_as_the_command_does(yesterday, command):
    sweep = prexp.load("ks")
    both = prexp.compare(sweep, prexp.load("lda"), "lda", metric="roc_auc")
    assert both["job"].tolist() == [0, 1, 2, 3] and both["name"].is_unique
    assert both.best.metrics["roc_auc"] == both["roc_auc"].max()
    printed = " ".join(command("compare", "ks", "lda", "--metric", "roc_auc").stdout.split())
    assert "roc_auc" in both.verdict and both.verdict in printed
    assert prexp.compare()["name"].tolist() == ["k=1", "k=9", "k=301"]
    assert prexp.compare(sweep[sweep["classifier.k"] > 1])["name"].tolist() == ["k=9", "k=301"]


def test_the_html_keeps_its_styles_and_the_users_text_to_itself(yesterday):
    record = yesterday / "odd/jobs/000/record.json"
    record.write_text(record.read_text("utf-8").replace('"odd', '"<script>odd'), "utf-8")
    for name, words in {"odd": "&lt;script&gt;odd", "ks": "optimistic"}.items():
        html = prexp.load(name)._repr_html_()
        tags = []
        parser = HTMLParser()
        parser.handle_starttag = lambda tag, _, tags=tags: tags.append(tag)
        parser.feed(html)
        assert words in html and tags.count("img") == 3 and not {"script", "b", "body"} & set(tags)
        style = html.partition("<style>")[2].partition("</style>")[0]
        selectors = ",".join(re.findall(r"([^{}]+)\{", style)).split(",")
        assert all(selector.strip().startswith(".prexp ") for selector in selectors)


def test_the_html_of_200_jobs_is_short(yesterday):
    first = prexp.load("ks").result(0)
    for position in range(200):
        own = {"id": f"{position:032x}", "position": position, "name": f"k={position}"}
        record = first.record.model_copy(update=own | {"varied": {"classifier.k": position}})
        folder = yesterday / f"many/jobs/{position:03d}"
        folder.mkdir(parents=True)
        (folder / "record.json").write_text(record.model_dump_json())
        shutil.copy(first.folder / "predictions.parquet", folder)
    sweep = (yesterday / "ks/record.json").read_text().replace('"jobs":3', '"jobs":200')
    (yesterday / "many/record.json").write_text(sweep)
    html = prexp.load("many")._repr_html_()
    assert html.count("<tr>") == 16 and "185 more" in html and len(html) < 200_000


def test_a_study_in_format_1_opens(study):
    shutil.copytree(Path(__file__).parent / "store/format_1", study, dirs_exist_ok=True)
    outputs = study / "outputs"
    (outputs / "mlflow.db").write_bytes(gzip.decompress((outputs / "mlflow.db.gz").read_bytes()))
    sweep = prexp.load()
    assert set(sweep["run_id"]) < {path.read_text() for path in outputs.glob(".mlflow/*/sent/*")}
    result = prexp.load(sweep["run_id"][1][:8])
    assert len(result.predictions) == result.metrics["test_rows"]
    assert result.figure("roc").axes[0].lines[0].get_xdata().tolist() == result.record.curves["roc"][0]
    assert len(sweep.figure("roc").axes[0].lines) == 2
    assert result.record.name in result._repr_html_() and result.record.name in sweep._repr_html_()


def test_a_result_never_reads_the_files_of_a_later_run_in_its_folder(yesterday):
    earlier = prexp.load("lda")
    prexp.run(["classifier=lda", "metric=minimal", "hydra.run.dir=lda", *QUICK])
    with pytest.raises(prexp.UsageError, match="no longer holds"):
        earlier.table("confusion_matrix")
    assert prexp.load(earlier.run_id).table("confusion_matrix").to_numpy().sum() == 569


def test_a_failed_job_opens_and_says_why_it_has_nothing(study):
    with pytest.raises(prexp.JobError):
        prexp.run(["classifier=logistic", "+classifier.solver=liblinear", *QUICK])
    result = prexp.load()
    assert "FAILED" in repr(result) and "liblinear" in result._repr_html_()
    with pytest.raises(prexp.JobError, match="liblinear"):
        result.figure("roc")


def test_mistakes_are_named(yesterday):
    picture = yesterday / "lda/jobs/000/pr.png"
    picture.write_bytes(picture.read_bytes()[:200])
    picture.with_name("class_metrics.csv").write_text("class,recall\nbenign")
    mistakes = {
        "class_metrics.csv is damaged": lambda: prexp.load("lda").table("class_metrics"),
        "Did you mean 'roc'": lambda: prexp.load("lda").figure("rocs"),
        "pr.png is damaged": lambda: prexp.load("lda").figure("pr"),
        r"\.best": lambda: prexp.load("ks").table("confusion_matrix"),
        "no job 'k=2'": lambda: prexp.load("ks").result("k=2"),
        "2 rankings": lambda: prexp.compare("lda", "odd").best,
        "no metric 'acuracy'": lambda: prexp.compare("ks", metric="acuracy"),
        "no run 'nowhere'": lambda: prexp.load("nowhere"),
        "no rows": lambda: prexp.compare(prexp.load("ks").head(0)),
        r"compare\(\*runs\)": lambda: prexp.compare(["ks", "lda"]),
    }
    for words, call in mistakes.items():
        with pytest.raises(prexp.UsageError, match=words):
            call()


def test_damage_is_named_and_not_passed_over(yesterday):
    (yesterday / "ks/jobs/001/predictions.parquet").unlink()
    with pytest.raises(prexp.UsageError, match=r"001.predictions\.parquet"):
        prexp.load("ks")
    (yesterday / "lda/record.json").unlink()
    with pytest.raises(prexp.UsageError, match=r"lda.record\.json"):
        prexp.load()


def test_imports_stay_light_and_pyplot_is_never_loaded(yesterday):
    code = """
import sys
import prexp
assert not {"numpy", "pandas", "matplotlib", "hydra"} & set(sys.modules)
from prexp.learners import KNN
assert not {"matplotlib", "hydra", "mlflow"} & set(sys.modules)
prexp.load("lda").figure("roc")._repr_png_()
assert not {"matplotlib.pyplot", "mlflow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
