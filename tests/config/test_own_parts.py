"""Users' parts, by `_target_` and as Python objects, from the overrides to what `Builder` makes."""

import json
from functools import partial

import numpy as np
import pytest
from config_support import specs, write
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, chi2, f_classif
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, matthews_corrcoef
from sklearn.model_selection import KFold, PredefinedSplit, RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from prexp.config.building import Builder, is_trusted, targets_in
from prexp.config.specs import Spec
from prexp.core.digests import canonical
from prexp.core.errors import UsageError

X, Y = load_iris(return_X_y=True)
NESTED = ["selection=nested", "+selection.grid.classifier.k=[1,3]"]
SHUFFLE = "sklearn.model_selection.ShuffleSplit"
PIPELINE = """
_target_: sklearn.pipeline.Pipeline
steps:
  - [scale, {_target_: sklearn.preprocessing.MinMaxScaler, feature_range: [0, 2]}]
  - [best, {_target_: sklearn.feature_selection.SelectKBest, k: 3,
            score_func: {_target_: sklearn.feature_selection.chi2, _partial_: true}}]
  - [pca, {_target_: sklearn.decomposition.PCA}]
  - [model, {_target_: sklearn.linear_model.LogisticRegression}]
"""


def learner(spec):
    return Builder(spec.given).estimator(spec.config.classifier, "classifier")


def stored(spec):
    """As `reproduce` gets it."""
    return Spec.of(json.loads(json.dumps(spec.recorded, allow_nan=False)), {}, {}, [])


@pytest.mark.parametrize("section", ["dataset", "splitter", "selection.splitter", "classifier"])
@pytest.mark.parametrize("place", ["typed", "mapping", "option", "experiment"])
def test_a_part_gets_its_own_arguments_and_no_others(study, section, place):
    part = "{_target_: my.Part, size: 1}"
    write(study / f"conf/{section.rpartition('.')[2]}/mine.yaml", part)
    nested = f"selection: {{splitter: {part}}}" if "." in section else f"{section}: {part}"
    write(study / "conf/experiment/mine.yaml", nested)
    overrides = {
        "typed": f"{section}._target_=my.Part",
        "mapping": f"{section}={part}",
        "option": f"{section}=mine",
        "experiment": "experiment=mine",
    }
    found = specs(f"{section}.size=2,3", overrides[place], *(NESTED if "." in section else []))
    for size, spec in zip((2, 3), found, strict=True):
        node = spec.config.selection.splitter if "." in section else getattr(spec.config, section)
        assert getattr(node, "part", node) == {"_target_": "my.Part", "size": size}
        assert spec.choices[section] == ("mine" if place == "option" else "Part")
        assert stored(spec).config == spec.config


def test_prexps_own_keys_stand_beside_a_parts_arguments(study):
    write(study / "conf/dataset/mine.yaml", "defaults: [file, _self_]\n_target_: my.load\nrows: 5\n")
    own = ["dataset=mine", "dataset.target=y", f"splitter._target_={SHUFFLE}", "splitter.train_share=0.5"]
    (spec,) = specs(*own, "metric.plots.map._target_=my.draw", "metric.plots.map.size=3")
    assert (spec.config.dataset.target, spec.config.dataset.part) == ("y", {"_target_": "my.load", "rows": 5})
    assert (spec.config.splitter.train_share, spec.config.splitter.part) == (0.5, {"_target_": SHUFFLE})
    assert spec.config.metric.plots == {"map": {"_target_": "my.draw", "size": 3}}


def test_an_option_may_build_on_another_but_not_lose_to_an_experiment(study):
    write(study / "conf/classifier/extra.yaml", "defaults: [forest, _self_]\n_target_: my.Forest\n")
    write(study / "conf/experiment/mine.yaml", "classifier: {_target_: my.Part}\n")
    assert specs("classifier=extra")[0].config.classifier["n_estimators"] == 100
    with pytest.raises(UsageError, match="classifier=svm has no effect"):
        specs("experiment=mine", "classifier=svm")


def test_nested_parameters_are_set_swept_and_searched(study):
    write(study / "conf/classifier/pipe.yaml", PIPELINE)
    *pipes, knn = specs("classifier=pipe,knn", "classifier.pca__n_components=1,2")
    assert knn.varied == {"classifier": "knn"}
    fitted = [learner(spec).fit(X, Y) for spec in pipes]
    assert [one["pca"].n_components_ for one in fitted] == [1, 2]
    assert (fitted[0]["scale"].feature_range, fitted[0]["best"].score_func) == ((0, 2), chi2)
    (spec,) = specs("classifier=pipe", "selection=nested", "+selection.grid.classifier.model__C=[1,9]")
    assert [Builder().estimator(one.classifier, "")["model"].C for _, one in spec.grid] == [1, 9]


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("classifier.pca__n_component=2", "Did you mean 'n_components'"),
        ("+classifier.pca__n_component=2", "Did you mean 'n_components'"),
        ("classifier.pac__n_components=2", "Did you mean 'pca'"),
        ("classifier.model__C=-1", "'C' parameter of LogisticRegression"),
    ],
)
def test_a_slip_in_a_nested_parameter_is_named(study, override, expected):
    write(study / "conf/classifier/pipe.yaml", PIPELINE)
    with pytest.raises(UsageError, match=expected):
        learner(specs("classifier=pipe", override)[0])


@pytest.mark.parametrize(
    ("target", "extra"), [("xgboost.XGBClassifier", "eta"), ("lightgbm.LGBMClassifier", "feature_fraction")]
)
def test_boosting_libraries_take_inherited_and_extra_parameters(study, target, extra):
    pytest.importorskip(target.partition(".")[0])
    made = Builder().estimator({"_target_": target, "n_estimators": 7, extra: 0.5}, "classifier")
    assert clone(made).get_params().items() >= {"n_estimators": 7, extra: 0.5}.items()
    with pytest.raises(UsageError, match="Did you mean 'n_estimators'"):
        Builder().estimator({"_target_": target, "n_estimator": 7}, "classifier")
    (spec,) = specs("classifier.max_depth=2", classifier=made)
    assert not spec.objects and is_trusted(target)
    assert repr(learner(stored(spec)).get_params()) == repr(clone(made).set_params(max_depth=2).get_params())


NETWORK = """
import torch
class Net(torch.nn.Sequential):
    def __init__(self, hidden=2):
        super().__init__(torch.nn.Linear(4, hidden), torch.nn.Linear(hidden, 3), torch.nn.Softmax(-1))
"""


def test_a_skorch_network_takes_a_few_lines(study):
    pytest.importorskip("skorch")
    write(study / "my_network.py", NETWORK)
    lines = "_target_: skorch.NeuralNetClassifier\nmodule: {_target_: my_network.Net, _partial_: true}\n"
    write(study / "conf/classifier/net.yaml", lines)
    (spec,) = specs("classifier=net", "classifier.module__hidden=5", "classifier.optimizer__momentum=0.9")
    net = clone(learner(spec)).initialize()
    assert (net.module_[0].out_features, net.optimizer_.defaults["momentum"]) == (5, 0.9)
    (spec,) = specs("classifier.module__hidden=6", classifier=net)
    again = learner(stored(spec)).initialize()
    assert (again.module_[0].out_features, again.optimizer_.defaults["momentum"]) == (6, 0.9)
    with pytest.raises(UsageError, match="Did you mean 'momentum'"):
        learner(specs("classifier=net", "classifier.optimizer__momentun=0.9")[0])


def test_a_parameter_that_a_copy_would_lose_is_refused(study):
    source = "from sklearn.svm import SVC\nclass Mine(SVC):\n    def __init__(self, **kwargs):\n"
    write(study / "my_open_svm.py", source + "        super().__init__(**kwargs)\n")
    with pytest.raises(UsageError, match="a fit would lose it"):
        Builder().estimator({"_target_": "my_open_svm.Mine", "C": 3}, "classifier")


@pytest.mark.parametrize(
    ("value", "trusted"),
    [
        ({"_target_": "sklearn.model_selection.GroupKFold"}, True),
        ({"_target_": "sklearn.model_selection.TimeSeriesSplit"}, True),
        ({"_target_": "imblearn.over_sampling.SMOTE"}, True),
        ({"_target_": "sklearn.feature_selection.chi2", "_partial_": True}, True),
        ({"_target_": "hydra.utils.get_method", "path": "sklearn.feature_selection.chi2"}, True),
        ({"_target_": "hydra.utils.get_method", "path": "math.sqrt"}, False),
        ({"_target_": "hydra.utils.get_method", "_args_": ["math.sqrt"]}, False),
        ({"_target_": "builtins.tuple", "_args_": [[{"_target_": "math.sqrt", "_partial_": True}]]}, False),
        ({"_target_": "sklearn.base.np.sqrt", "_partial_": True}, False),
        ({"_target_": "sklearn.datasets.fetch_openml"}, False),
    ],
)
def test_trust_looks_at_every_value(value, trusted):
    if value["_target_"].startswith("imblearn"):
        pytest.importorskip("imblearn")
    config = {"_target_": "sklearn.preprocessing.FunctionTransformer", "func": value}
    assert all(map(is_trusted, targets_in(config))) == trusted


def test_an_object_is_recorded_as_a_config_that_makes_it_again(study):
    columns = ColumnTransformer([("a", MinMaxScaler((0, 2)), [0, 1]), ("b", "passthrough", (2, 3))])
    logs = FunctionTransformer(np.clip, kw_args={"a_min": 0, "a_max": np.inf})
    model = LogisticRegression(C=np.float64(2), class_weight={0: 1, 1: 5, 2: 1})
    mine = make_pipeline(columns, logs, SelectKBest(chi2, k=3), PCA(), model)
    before = repr(mine)
    one, two = specs("classifier.pca__n_components=1,2", classifier=mine)
    assert (one.objects, one.choices["classifier"]) == ([], "Pipeline")
    assert one.recorded["classifier"]["steps"][3] == ["pca", {"_target_": "sklearn.decomposition.PCA"}]
    again = learner(stored(two))
    assert again[0].transformers[1] == ("b", "passthrough", (2, 3))
    assert again[-1].class_weight == {0: 1, 1: 5, 2: 1}
    assert repr(mine) == before
    mine["columntransformer"].transformers[1] = again[0].transformers[1] = ("b", "passthrough", [2, 3])
    expected = clone(mine).set_params(pca__n_components=2).fit(X, Y).predict_proba(X)
    assert np.array_equal(again.fit(X, Y).predict_proba(X), expected)


def test_a_dict_is_a_sweep_in_which_a_key_goes_to_those_that_have_it(study):
    found = specs("classifier.C=1,10", classifier={"mine": LogisticRegression(), "baseline": "knn"})
    assert [spec.varied for spec in found] == [
        {"classifier": "mine", "classifier.C": 1},
        {"classifier": "mine", "classifier.C": 10},
        {"classifier": "baseline"},
    ]
    assert (learner(found[1]).C, found[2].choices["classifier"]) == (10, "knn")


def test_every_kind_of_part_finds_its_section(study):
    (spec,) = specs(
        *("preprocess=minmax", "preprocess.steps.pca.n_components=2", "splitter.n_repeats=4"),
        *(
            "selection=nested",
            "+selection.grid.regressor.alpha=[1,2]",
            "metric.custom.f2.greater_is_better=false",
        ),
        dataset=partial(load_iris, return_X_y=True),
        splitter=RepeatedKFold(n_splits=3),
        inner_splitter=KFold(2),
        preprocess=[StandardScaler(), make_pipeline(PCA())],
        regressor=Ridge(),
        metric={"f2": partial(fbeta_score, beta=2)},
        plots=matthews_corrcoef,
    )
    config, builder = stored(spec).config, Builder()
    assert builder.function(config.dataset.part, "dataset")()[0].shape == (150, 4)
    assert builder.estimator(config.splitter.part, "splitter").get_n_splits() == 12
    assert builder.estimator(config.selection.splitter.part, "inner").get_n_splits() == 2
    assert (config.preprocess.scale, list(config.preprocess.steps)) == ("minmax", ["standardscaler", "pca"])
    assert builder.estimator(config.preprocess.steps["pca"], "step").n_components == 2
    assert [one.regressor["alpha"] for _, one in spec.grid] == [1, 2] and config.classifier is None
    assert builder.function(config.metric.custom["f2"].function, "f2")([1, 1], [1, 0]) == pytest.approx(5 / 9)
    assert builder.function(config.metric.plots["matthews_corrcoef"], "plot") is matthews_corrcoef


def local_class(answer):
    class Local(BaseEstimator):
        def __init__(self, size=1):
            self.size = size

        def fit(self, *_):
            return answer

    return Local


def test_what_no_config_can_make_runs_from_the_object(study):
    mine = local_class("fitted")()
    step = FunctionTransformer(lambda rows: rows + 1)
    (spec,) = specs("classifier.size=3", classifier=mine, preprocess=step, splitter=PredefinedSplit([0, 1]))
    assert spec.objects == ["splitter.test_fold", "preprocess.steps.functiontransformer.func", "classifier"]
    assert (learner(spec).size, learner(spec).fit(), mine.size) == (3, "fitted", 1)
    assert Builder(spec.given).estimator(spec.config.splitter.part, "splitter").get_n_splits() == 2
    assert stored(spec).objects == spec.objects
    with pytest.raises(UsageError, match=r"classifier was a Python object .* Run the program"):
        learner(stored(spec))


def test_different_objects_never_get_equal_configs(study):
    def adding(amount):
        return FunctionTransformer(lambda rows: rows + amount)

    long, other = np.zeros(5000), np.zeros(5000)
    other[2500] = 1
    values = [1, 1.0, True, "1", [1], (1,), {1: 1}, {"1": 1}, np.nan, np.inf, None, "${seed}", "\\${seed}", 0]
    values += [
        "???",
        long,
        other,
        {"_target_": "builtins.dict"},
        {},
        np.random.RandomState(0),
        chi2,
        f_classif,
    ]
    steps = [
        *(FunctionTransformer(kw_args={"x": value}) for value in values),
        *(adding(1), adding(2), PCA(), PCA().set_output(transform="pandas")),
        *(FrozenEstimator(PCA().fit(rows)) for rows in (X, X[:50])),
        *([PCA(), StandardScaler()], [StandardScaler(), PCA()]),
    ]
    found = specs(preprocess={str(place): step for place, step in enumerate(steps)})
    assert len({canonical(spec.config.model_dump()) for spec in found}) == len(steps)
    for value, spec in zip(values, found, strict=False):
        made = Builder(spec.given).estimator(spec.config.preprocess.steps["functiontransformer"], "step")
        assert type(made.kw_args["x"]) is type(value)
        assert repr(made.kw_args["x"]) == repr(value) or isinstance(value, np.random.RandomState)
    one, two = specs(classifier={"a": local_class(1)(), "b": local_class(2)()})
    assert one.config != two.config


@pytest.mark.parametrize(
    ("overrides", "parts", "expected"),
    [
        ([], {"clasifier": Ridge()}, "Did you mean 'classifier'"),
        ([], {"classifier": LogisticRegression}, r"as in LogisticRegression\(\)"),
        ([], {"splitter": 3}, "must be a splitter"),
        ([], {"classifier": {}}, "empty dict"),
        ([], {"inner_splitter": KFold()}, "Add selection=nested"),
        (["classifier=svm"], {"classifier": LogisticRegression()}, "clash"),
        (["classifier=svm"], {"regressor": Ridge()}, "one learner"),
        (["classifier.CC=1"], {"classifier": LogisticRegression()}, "Did you mean 'C'"),
    ],
)
def test_a_wrong_part_gets_one_message(study, overrides, parts, expected):
    with pytest.raises(UsageError, match=expected):
        specs(*overrides, **parts)
