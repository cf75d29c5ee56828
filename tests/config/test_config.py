import codecs

import pytest
import yaml
from config_support import specs, write
from hypothesis import given
from hypothesis import strategies as st

from prexp.config.overrides import parse


def test_a_sweep_is_hydras_product_less_the_keys_that_a_job_lacks(study):
    found = specs("classifier=knn,lda", "classifier.k=range(1,6,2)", "seed=0,1")
    knn = [{"classifier": "knn", "classifier.k": k, "seed": seed} for k in (1, 3, 5) for seed in (0, 1)]
    assert [one.varied for one in found] == [
        *knn,
        {"classifier": "lda", "seed": 0},
        {"classifier": "lda", "seed": 1},
    ]
    assert [one.config.splitter.method for one in specs("splitter=kfold,loo", "splitter.folds=3")] == [
        "kfold",
        "loo",
    ]
    assert (
        len(
            specs("selection=none,nested", "selection.splitter=holdout", "+selection.grid.classifier.k=[1,3]")
        )
        == 2
    )


def test_the_command_line_wins_over_an_experiments_sweep(study):
    assert len(specs("experiment=knn_sweep", multirun=False)) == 10
    assert [one.config.classifier["k"] for one in specs("experiment=knn_sweep", "classifier.k=2,4")] == [2, 4]


@pytest.mark.parametrize(
    "text",
    [
        "数据.csv",
        "café.csv",
        "data (1).csv",
        "~/d.csv",
        "<=50K",
        "[2024] a, b.csv",
        "it's.csv",
        "1.10",
        "true",
        r"C:\data\x.csv",
        "${x}",
        "a${b",
        "%d/%m/%Y",
    ],
)
def test_text_needs_no_inner_quotes(study, text):
    (spec,) = specs("dataset=file", f"dataset.path={text}", f"metric.positive={text}", multirun=False)
    assert spec.config.dataset.path == spec.config.metric.positive == text


def test_labels_in_lists_and_mappings_keep_their_spelling(study):
    (spec,) = specs(
        "cost.labels=[是,<=50K,007,1.10,no,null,[red],a b,'x,y']", "decision.priors={是:1,<=50K:3}"
    )
    assert spec.config.cost.labels == ["是", "<=50K", "007", "1.10", "no", "null", "[red]", "a b", "x,y"]
    assert spec.config.decision.priors == {"是": 1, "<=50K": 3}
    assert [one.config.dataset.path for one in specs("dataset=file", "dataset.path=甲 (1).csv,乙.csv")] == [
        "甲 (1).csv",
        "乙.csv",
    ]


@given(
    st.lists(st.text(st.characters(categories=["L", "N", "Sm", "Sc"]), min_size=1), min_size=1, max_size=4)
)
def test_any_labels_come_through_a_list(labels):
    assert parse(f"cost.labels=[{','.join(labels)}]", True, list).values == (labels,)


STUDY = (
    "# @package _global_\n# 研究，费用\ncost:\n  labels: [no, on, 010, 是]\nclassifier:\n  k: 7\nseed: 1_0\n"
)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("mine.yaml", STUDY, "utf-8"),
        ("mine.yml", STUDY, "utf-8"),
        ("mine.yaml", STUDY.replace(": ", ":\xa0").replace("  ", "\xa0\xa0"), "utf-8"),
        ("mine.yaml", STUDY.partition("\n")[2], "utf-8"),
        ("mine.yaml", STUDY.replace("\n", "\r\n"), "utf-8-sig"),
        ("mine.yaml", STUDY, "utf-16"),
        ("mine.yaml", STUDY, "gbk"),
        ("mine.yaml", "---\n" + STUDY, "utf-8"),
    ],
)
def test_yaml_as_people_save_it(study, name, text, encoding):
    write(study / "conf/experiment" / name, text, encoding)
    (spec,) = specs("experiment=mine")
    assert (spec.config.cost.labels, spec.config.classifier["k"], spec.config.seed) == (
        ["no", "on", "010", "是"],
        7,
        10,
    )


def test_a_users_folders_win_over_the_packaged_one(study):
    write(study / "conf/classifier/knn.yaml", "_target_: prexp.learners.KNN\nk: 2\n")
    write(study / "other/classifier/knn.yaml", "_target_: prexp.learners.KNN\nk: 3\n")
    write(study / "conf/dataset/病人 1.yaml", "defaults: [file, _self_]\npath: ${x}.csv\n")
    assert specs()[0].config.classifier["k"] == 2
    assert specs(folders=["other"])[0].config.classifier["k"] == 3
    assert specs("dataset=病人 1")[0].config.dataset.path == "${x}.csv"


def test_steps_are_chained_in_yaml_and_swept(study):
    steps = {
        "steps": {
            "best": {"_target_": "prexp.features.KBest", "k": 6},
            "axes": {"_target_": "prexp.features.Pca", "components": 2},
        }
    }
    write(study / "conf/preprocess/mine.yaml", yaml.safe_dump(steps, sort_keys=False))
    found = [
        one.config.preprocess.steps
        for one in specs("preprocess=mine", "preprocess.steps.axes.components=2,50")
    ]
    assert [list(one) for one in found] == [["best", "axes"]] * 2
    assert [one["axes"]["components"] for one in found] == [2, 50]


GRID = ["selection=nested", "+selection.grid.classifier.k=[1,3]"]


def test_a_grid_key_that_a_method_lacks_leaves_no_trace_on_it(study):
    def content(spec):
        return spec.config, spec.recorded, spec.choices, spec.grid

    _, svm, lda = specs("classifier=knn,svm,lda", *GRID, "+selection.grid.classifier.C=[1,10]")
    (svm_alone,) = specs("classifier=svm", "selection=nested", "+selection.grid.classifier.C=[1,10]")
    assert content(svm) == content(svm_alone)
    assert content(lda) == content(specs("classifier=lda")[0])
    swept = ["classifier.weights=uniform,distance", "+selection.grid.classifier.k=[1,3],[5,7]"]
    found = specs("classifier=knn,svm", "selection=nested", *swept, "+selection.grid.classifier.C=[1,10]")
    assert [one.varied for one in found[4:]] == [{"classifier": "svm"}]


def test_a_swept_key_counts_where_only_a_candidate_has_it(study):
    found = specs("selection=nested", "+selection.grid.classifier=[knn,svm]", "classifier.C=1,10")
    assert [one.varied for one in found] == [{"classifier.C": 1}, {"classifier.C": 10}]
    assert [one.grid[1][1].classifier["C"] for one in found] == [1, 10]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("classifier.kk=3", "Did you mean 'k'?"),
        ("+classifier.wieghts=distance", "Did you mean 'weights'?"),
        ("clasifier=knn", "Did you mean 'classifier'?"),
        ("classifier=knm", "Did you mean 'knn'?"),
        ("+splitter.fold=3", "Did you mean 'folds'?"),
        ("classifier.k=0", "must be an int in the range [1, inf)"),
        ("classifier.k=1,3", "Add -m"),
        ("-m classifier.k=1,500", "classifier.k=500 is more than the 120 rows"),
        ("-m classifier.k=range(1,99999999)", "limit of 10,000 jobs"),
        ("splitter.folds=151", "more than the 150 rows"),
        ("splitter.folds=many", "splitter.folds=many: it should be a valid integer"),
        ("cost.rows=truht", "'truth' or 'decision'"),
        ("cost.matrix=[[0,1],[1,0]", "brackets"),
        ("cost.matrix=[[0,1],[1,0]]", "needs cost.labels"),
        ("cost.labels=[setosa,versicolor,virginca]", "Did you mean 'virginica'?"),
        ("cost.labels=[setosa,versicolor,virginica] cost.matrix=[[0,1],[1,0]]", "must be 3 × 3"),
        ("metric=[accuracy,f2]", "Did you mean 'f1'?"),
        ("dataset=file", "dataset.path has no value"),
        ("dataset=my.csv", "dataset=file dataset.path=my.csv"),
        ("dataset.path=my.csv", "Add dataset=file"),
        ("dataset=file dataset.path=a.csv dataset.test_path=b.csv", "would ignore dataset.test_path"),
        ("dataset=diabetes", "regressor=ridge"),
        ("dataset=sine regressor=ridge cost.reject=0.1", "for classifiers"),
        ("classifier=lda regressor=ridge", "one learner"),
        ("classifier=svm calibration=none cost.reject=0.1", "gives no posteriors"),
        ("classifier=hmm", "HMM takes sequences"),
        ("dataset=sequences", "classifier.distance=dtw"),
        ("preprocess=hog", "takes images"),
        ("clusterer=kmeans preprocess=kbest", "needs a target"),
        ("selection=nested", "needs a grid"),
        ("+selection.grid.classifier.k=[1,3]", "Add selection=nested"),
        ("selection.splitter=holdout", "Add selection=nested"),
        ("selection=nested +selection.grid.classifier.kk=[1]", "Did you mean 'k'?"),
        ("selection=nested +selection.grid.seed=[1,2]", "Sweep others with -m"),
        ("selection=nested +selection.grid.classifier.k=[1,100]", "smallest inner training part"),
        ("classifier._target_=sklearn.svm.SVX", "Did you mean 'SVR'?"),
        ("classifier._target_=sklearn.svm.SVR", "Put it under regressor"),
        ("seed=${oc.env:PREXP_UNSET}", "PREXP_UNSET"),
        ("tracking.uri=file:./mlruns", "sqlite:///"),
        ("comapre", "Did you mean 'compare'?"),
        ("--multirnu", "prexp --help"),
        ("seed=1 classifier", "key=value"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(command, study, overrides, expected):
    done = command(*overrides.split(), *["tracking=none"] * ("tracking" not in overrides))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert expected in done.stderr
    assert not list(study.iterdir())


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"# @package _global_\nseed: 1\nseed: 2\n", "line 3: the key 'seed' is there twice"),
        (b"# @package _global_\ncost:\n\treject: 1\n", "line 3"),
        (b"# @package _global_\nseed:1\n", "key: value"),
        (b"# @package _global_\nsplitter: {fold: 3}\n", "Did you mean 'folds'?"),
        (b"# @package _global_\ndefaults:\n  - override /dataset: wien\n", "Did you mean 'wine'?"),
        (b"# @package _global_\nclassifier: svm\n", "override /classifier: svm"),
        (b"", "is empty"),
        (codecs.BOM_UTF8 + b"\xff\x81\x00", "mine.yaml"),
    ],
)
def test_a_bad_file_gets_one_message(command, study, content, expected):
    write(study / "conf/experiment/mine.yaml", "")
    (study / "conf/experiment/mine.yaml").write_bytes(content)
    done = command("experiment=mine", "tracking=none")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert expected in done.stderr


def test_hydras_flags(command, process):
    assert (
        yaml.safe_load(command("classifier=svm", "--cfg", "job", "classifier.C=2").stdout)["classifier"]["C"]
        == 2
    )
    assert yaml.safe_load(command("--cfg", "job", "-p", "splitter").stdout)["folds"] == 5
    assert "launcher" in yaml.safe_load(command("--cfg", "hydra").stdout)["hydra"]
    assert "classifier: adaboost, boosting" in command("--help").stdout
    assert "--multirun" in process("--hydra-help").stdout
