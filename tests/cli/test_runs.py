import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient
from sklearn import metrics
from sklearn.datasets import load_wine

import prexp

QUIET = ["tracking=none", "workers=1"]
OWN_CODE = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Threshold(ClassifierMixin, BaseEstimator):
    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        X[:] = X[:, [self.column]]  # careless, and no concern of the other jobs
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == label, 0].mean() for label in self.classes_])
        return self

    def predict(self, X):
        return self.classes_[np.abs(X[:, [self.column]] - self.means_).argmin(axis=1)]

def misses(truth, decisions, label):
    return np.sum((truth == label) & (decisions != label))
"""


def test_a_sweep_leaves_what_the_interface_says(process, study):
    costs = ["cost.labels=[benign,malignant]", "cost.matrix=[[0,1],[1,0]],[[0,1],[10,0]]"]
    done = process("dataset=breast_cancer", "-m", "classifier=qda", *costs, "cost.reject=null,0.2")
    assert (done.returncode, done.stderr) == (0, "")
    assert "deciding benign when the truth is malignant costs 10" in done.stdout
    assert "positive class is 'malignant'" in done.stdout and "prexp ui" in done.stdout
    assert [path.name for path in study.iterdir()] == ["outputs"]
    (results,) = (pd.read_csv(path) for path in study.glob("outputs/*/results.csv"))
    client = MlflowClient(f"sqlite:///{study}/outputs/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("prexp").experiment_id])
    (sweep,) = (run for run in runs if run.data.tags["prexp.kind"] == "sweep")
    assert {run.info.run_id for run in runs} == {*results["run_id"], sweep.info.run_id} and len(runs) == 5
    assert {(run.info.status, run.data.tags["prexp.sweep"]) for run in runs} == {
        ("FINISHED", sweep.data.tags["prexp.sweep"])
    }
    assert {"sweep.png", "roc.png", "pr.png", "report.html"} <= {
        file.path for file in client.list_artifacts(sweep.info.run_id)
    }

    run = client.get_run(results["run_id"][3])
    logged, params = run.data.metrics, run.data.params
    assert run.info.run_name == "costs=1:10 reject=0.2"
    assert (params["classifier"], params["cost.matrix"], params["seed"]) == ("qda", "[[0, 1], [10, 0]]", "0")
    assert len(run.inputs.dataset_inputs[0].dataset.digest) == 32
    folder = study / "copy"
    client.download_artifacts(run.info.run_id, "", str(folder))
    assert {"confusion_matrix.png", "roc.png", "pr.png", "error_reject.png"} <= {
        path.name for path in folder.iterdir()
    }
    assert yaml.safe_load((folder / "config.yaml").read_text())["cost"]["reject"] == 0.2
    rows = pd.read_parquet(folder / "predictions.parquet")
    assert sorted(rows["row"]) == list(range(569))
    rejected, ill = rows["decision"].isna(), rows["truth"] == "malignant"
    charges = np.where(rejected, 0.2, (rows["decision"] != rows["truth"]) * np.where(ill, 10, 1))
    assert logged["expected_cost"] == pytest.approx(charges.mean()) == results["expected_cost"][3]
    assert logged["reject_rate"] == pytest.approx(rejected.mean()) and rejected.any()
    assert logged["accuracy"] + logged["error_rate"] + logged["reject_rate"] == pytest.approx(1)
    folds = [one.value for one in client.get_metric_history(run.info.run_id, "fold/roc_auc")]
    by_fold = [
        metrics.roc_auc_score(ill[part.index], part["posterior_malignant"])
        for _, part in rows.groupby("split")
    ]
    assert folds == pytest.approx(by_fold)
    assert (logged["roc_auc"], logged["roc_auc_std"]) == pytest.approx(
        (np.mean(folds), np.std(folds, ddof=1))
    )
    matrix = pd.read_csv(folder / "confusion_matrix.csv", index_col=0)
    assert matrix.to_dict() == pd.crosstab(rows["truth"], rows["decision"].fillna("(rejected)")).to_dict()


def test_a_job_that_fails_is_listed_and_the_others_finish(command, study):
    done = command("-m", "classifier=logistic", "+classifier.solver=lbfgs,liblinear", *QUIET)
    assert done.returncode == 1
    assert "FAILED solver=liblinear: ValueError" in done.stdout
    (results,) = (pd.read_csv(path) for path in study.glob("outputs/*/results.csv"))
    assert list(results["status"]) == ["FINISHED", "FAILED"]
    with pytest.raises(prexp.JobError, match="liblinear"):
        prexp.run(["classifier=logistic", "+classifier.solver=liblinear", *QUIET])


def test_a_rare_class_runs_and_is_named(command, saved):
    data = saved({"x": np.random.default_rng(0).normal(size=42), "y": ["a", "b"] * 20 + ["rare"] * 2})
    done = command(*data, *QUIET)
    assert done.returncode == 0 and "class 'rare' (2 rows)" in done.stdout


def test_the_api_can_be_called_again_and_again_with_data(study):
    wine = load_wine(as_frame=True)
    built_in = prexp.run(["dataset=wine", "classifier=lda"])
    from_frame = prexp.run(["classifier=lda"], data=wine.frame)
    frame = prexp.sweep(["classifier=lda,knn"], data=(wine.data.to_numpy(), wine.target.to_numpy()))
    assert built_in.metrics["accuracy"] == from_frame.metrics["accuracy"] == frame["accuracy"][0]
    assert len(from_frame.predictions) == 178
    client = MlflowClient(f"sqlite:///{study}/outputs/mlflow.db")
    for run_id in (built_in.run_id, from_frame.run_id, *frame["run_id"]):
        assert client.get_run(run_id).info.status == "FINISHED"
    with pytest.raises(prexp.UsageError, match=r"prexp\.sweep"):
        prexp.run(["experiment=knn_sweep"])


def test_a_users_own_estimator_and_metric(study, monkeypatch):
    (study / "own_code.py").write_text(OWN_CODE)
    monkeypatch.delitem(sys.modules, "own_code", raising=False)
    own = ["classifier._target_=own_code.Threshold", "classifier.column=0,3"]
    metric = ["+metric.custom.misses={_target_:own_code.misses,label:virginica,greater_is_better:false}"]
    frame = prexp.sweep([*own, *metric, "metric.rank=misses", "metric=[accuracy,roc_auc]", *QUIET])
    alone = prexp.run([own[0], "classifier.column=3", *QUIET]).predictions
    assert (
        frame["misses"][1] == ((alone["truth"] == "virginica") & (alone["decision"] != "virginica")).sum() > 0
    )
    assert frame["roc_auc"].isna().all()  # it gives no scores
    assert "column=3 " in frame.attrs["verdict"].partition("column=0")[0]


def test_a_named_output_folder_never_loses_an_earlier_run(command, study):
    for k in (1, 9):
        assert command(f"classifier.k={k}", "hydra.run.dir=结果 ${seed}", *QUIET).returncode == 0
    latest, earlier = (
        yaml.safe_load(next(study.glob(f"{place}/jobs/000/config.yaml")).read_text())
        for place in ("结果 0", "outputs/2*")
    )
    assert (latest["classifier"]["k"], earlier["classifier"]["k"]) == (9, 1)


def test_compare_ranks_the_latest_sweep_or_the_runs_named(command, study):
    first = prexp.run(["classifier=majority", *QUIET])
    prexp.sweep(["classifier.k=3,100", *QUIET])
    second = prexp.run(["classifier=lda", *QUIET])
    assert "k=3 wins" in command("compare").stdout
    done = command("compare", first.run_id[:8], second.folder, "--metric", "f1", "-o", "table.md")
    assert "lda wins: its f1" in done.stdout
    assert (study / "table.md").read_text().splitlines()[2].startswith("| 1 | lda |")
    assert command("compare", "--metric", "f2").returncode == command("compare", "nothing").returncode == 2


def test_init_makes_a_study_that_runs_and_overwrites_nothing(command, study):
    assert command("init").returncode == 0
    assert "my_classifier" in command("experiment=my_study", "splitter.repeats=1", *QUIET).stdout
    (study / "conf/dataset/my_data.yaml").write_text("mine")
    assert "Kept" in command("init").stdout and (study / "conf/dataset/my_data.yaml").read_text() == "mine"


def test_inspect_gives_a_config_that_runs(command, study, saved):
    saved(
        {
            "id": range(40),
            "大小": np.arange(40) % 7,
            "[red]": ["no", "yes"] * 20,
            "y": ["no"] * 20 + ["010"] * 20,
        }
    )
    shown = command("inspect", "data.csv").stdout
    assert "identifier" in shown and "[red]" in shown and "010 (20)" in shown
    (study / "conf/dataset").mkdir(parents=True)
    (study / "conf/dataset/mine.yaml").write_text(shown[shown.index("# To keep") :], "utf-8")
    assert prexp.run(["dataset=mine", *QUIET]).record.data.roles["category"] == ["[red]"]


@pytest.mark.parametrize("arguments", [["--help"], ["classifier.kk=1", "tracking=none"]])
def test_help_and_a_typo_load_no_heavy_library(process, arguments):
    imported = process(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "hydra" in imported
    assert not [name for name in ("sklearn", "mlflow", "matplotlib", "pandas") if f" {name}\n" in imported]


AFTER_OPENMP = """
import prexp
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier

data = make_classification(16_000, 6, random_state=0)
HistGradientBoostingClassifier(max_iter=2).fit(*data)
boosting = ["classifier=boosting", "classifier.max_iter=3", "splitter.folds=3", "tracking=none"]
one, two = (prexp.run([*boosting, "cache=false", f"workers={count}"], data).predictions for count in (1, 2))
assert one.equals(two)
"""


def test_a_script_that_has_used_openmp_gets_the_same_result_from_workers_and_threads(study):
    done = subprocess.run([sys.executable, "-c", AFTER_OPENMP], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
