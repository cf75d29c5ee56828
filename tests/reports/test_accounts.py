"""What a report and the terminal say of a study."""

import html
import re

import pandas as pd
import pytest

import prexp
from prexp.reports.exhibits import Exhibits

QUICK = ["tracking=none", "workers=1", "hydra.sweep.dir=sweep"]


@pytest.fixture
def reported(command, study):
    """Runs a sweep, and gives the terminal's text, the report's topics, and the files that it shows."""

    def run(*overrides):
        done = command("-m", *overrides, *QUICK)
        assert done.returncode == 0, done.stdout + done.stderr
        page = (study / "sweep/report.html").read_text("utf-8")
        methods = re.search(r'<section id="methods">.*?</section>', page, re.DOTALL)[0]
        topics = {
            topic: html.unescape(" ".join(re.sub("<[^>]*>", " ", text).split()))
            for topic, text in re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", methods, re.DOTALL)
        }
        return done.stdout, topics, set(re.findall(r'<figure data-file="([^"]*)"', page))

    return run


def test_the_methods_name_the_learner_the_splits_and_what_was_shared(reported, study):
    _, topics, _ = reported(
        "dataset=wine", "classifier.k=1,3", "splitter.repeats=2", "preprocess=pca", "seed=7"
    )
    assert "wine has 178 rows" in topics["Data"] and "3 classes" in topics["Data"]
    assert "k-NN" in topics["Learner"] and "k = 1 or 3" in topics["Learner"]
    assert re.search("standardised.*principal component analysis", topics["Preprocessing"])
    assert topics["Splits"] == "Each job was evaluated by stratified 5-fold cross-validation, repeated twice."
    assert re.search(r"on \d{4}-\d\d-\d\d.*The seed was 7\. All the jobs shared fits", topics["Run"])
    results = pd.read_csv(study / "sweep/results.csv")
    assert list(results["reuse"]) == ["shared"] * 2
    assert (results[["fit_seconds", "predict_seconds"]].sum(axis=1) > 0).all()


def test_a_notebook_says_when_scores_came_from_the_cache(study):
    overrides = ["dataset=iris", "classifier=forest", "classifier.n_estimators=10", *QUICK[:2]]
    assert "from the cache" not in prexp.run(overrides)._repr_html_()
    assert "The job took all scores from the cache" in prexp.run(overrides)._repr_html_()


@pytest.mark.slow
def test_a_tuned_key_has_its_range_and_not_its_unused_default(reported):
    text, topics, files = reported(
        "dataset=iris", "classifier=knn,lda", "selection=tuned", "selection.budget=3"
    )
    assert "k tuned from 1 to 50 on a log scale" in topics["Learner"] and "k = " not in topics["Learner"]
    assert topics["Selection"].count("with a budget of 3") == 1
    assert {"search.png", "trials.csv", "selection.csv"} <= files
    assert "selection=nested" not in text


@pytest.mark.parametrize(
    ("overrides", "said", "unsaid"),
    [
        (["dataset=strings", "classifier.distance=edit"], "got each string as it was read", "TF-IDF"),
        (["dataset=sentences"], "TF-IDF", "as it was read"),
    ],
)
def test_only_an_encoding_that_was_made_is_reported(reported, overrides, said, unsaid):
    _, topics, _ = reported(*overrides, "dataset.rows=60", "splitter.folds=2")
    assert said in topics["Preprocessing"] and unsaid not in topics["Preprocessing"]


def test_the_terminal_counts_rejects_and_the_errors_among_the_rest(reported, study):
    costs = ["cost.labels=[benign,malignant]", "cost.matrix=[[0,1],[1,0]],[[0,1],[10,0]]", "cost.reject=0.1"]
    text, topics, _ = reported("dataset=breast_cancer", "classifier=lda,qda", *costs, "splitter.repeats=2")
    assert "For costs=1:10, deciding malignant" in topics["Costs"]
    rows = pd.read_parquet(study / "sweep/jobs/003/predictions.parquet")
    accepted, ill = rows[~rows["rejected"]], rows["truth"] == "malignant"
    right = rows["decision"].astype(object) == rows["truth"].astype(object)
    expected = [1 - right[accepted.index].mean(), right[ill].mean(), right[~ill].mean()]
    (line,) = re.findall(r"\d +qda .*", text.partition("\ncosts=1:10\n")[2].partition("Ranked")[0])
    assert f" {rows['rejected'].sum()} of 1,138 " in line
    assert [float(cell) for cell in line.split()[-3:]] == pytest.approx(expected, abs=6e-5)


def test_what_a_study_is_about_is_never_crowded_out_of_the_terminal(reported):
    text, _, _ = reported("dataset=breast_cancer", "classifier.k=1,5", "metric=generalisation")
    assert re.search("train_error .*recall +specificity", text)


@pytest.mark.slow
def test_every_display_of_every_job_is_in_the_report(reported, study):
    _, topics, files = reported("experiment=clinical", "dataset.rows=600", "classifier=logistic,lda")
    assert "no group was on both sides" in topics["Splits"]
    stored = {path.name for path in study.glob("sweep/jobs/*/*") if path.suffix in (".png", ".csv")}
    assert {"subgroups.png", "importance.csv", "cost_curve.png"} <= stored <= files


def test_a_table_of_an_unknown_kind_is_shown_with_its_labels_as_written(tmp_path):
    path = tmp_path / "novel.csv"
    path.write_text(
        "site,share,f1,f1_low,f1_high,cost,cost_low,cost_high\n007,1.0,0.5,0.25,0.75,2,1,3\n7.5,0.123456,,,,4,3,5\n"
    )
    (exhibit,) = Exhibits(["job"], lambda _: [path], ["cost"]).all
    assert exhibit.table.header == ["site", "share", "cost", "f1"]
    assert [list(row) for row in exhibit.table.rows] == [
        ["007", "1.0000", "2.0000\n(1.000 to 3.000)", "0.5000\n(0.250 to 0.750)"],
        ["7.5", "0.1235", "4.0000\n(3.000 to 5.000)", ""],
    ]
