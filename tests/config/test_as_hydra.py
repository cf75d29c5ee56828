"""Holds prexp's configs to those of Hydra's own `compose`."""

from itertools import product
from random import Random

import pytest
from config_support import specs, write
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from prexp.config.composer import Composer, packaged_conf
from prexp.config.spaces import without_own_space
from prexp.config.specs import Study


def hydras(overrides, folder=None):
    """The job's config, and its override_dirname."""
    search = [f"hydra.searchpath=[file://{folder}]"] if folder else []
    with initialize_config_dir(str(packaged_conf()), version_base="1.3"):
        whole = compose("config", [*overrides, *search], return_hydra_config=True)
    config = {key: OmegaConf.select(whole, key) for key in whole if key != "hydra"}
    plain = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    return without_own_space(plain), OmegaConf.to_container(whole.hydra.job)["override_dirname"]


# For each choice of a group: keys that it has, and values for them.
KEYS = {
    "classifier=svm": {
        "classifier.C": ["1e-2", "3", "1_000.5", "${splitter.train_share}", "float(2)"],
        "classifier.gamma": ["auto", "'0.5'", ".5", "inf"],
        "+classifier.class_weight": ["{a:1,b:2.5}", "null", "balanced"],
        "++classifier.kernel": ["a\\,b", "'x, y'", "a\\ b", "a\\=b\\(c\\)", "TRUE", "a/b:c", "-", '"it\'s"'],
        "~classifier.degree": [None, "3"],
    },
    "classifier=mlp": {
        "classifier.hidden_layer_sizes": ["[3,4]", "[]", "[[1],[2,x]]", "[ 1 , 2 ]"],
        "classifier": ["{alpha:1}", "{max_iter:5,alpha:0.5}"],
        "classifier.alpha": ["0", "-1E3", "+4"],
    },
    "classifier=adaboost": {
        "classifier.estimator": ["{max_depth:1}", "{max_depth:null}"],
        "classifier.estimator.max_depth": ["2", "${seed}"],
        "+classifier@classifier.estimator": ["tree", "forest"],
    },
    "splitter=kfold": {"splitter.folds": ["2", "7"], "splitter": ["{folds:3}", "{folds:4,stratify:false}"]},
    "splitter=holdout": {"++splitter.test_size": ["20", "0.25"], "splitter.shuffle": ["false", "True"]},
    "dataset=wine": {"seed": ["1", "1_0"], "resume": ["true"], "~experiment": [None]},
    "dataset=sine": {"dataset.rows": ["30", "40"], "dataset.seed": ["${seed}", "5"]},
    "cost=matrix": {"cost.labels": ["[a,b]", "['x y',z]"], "cost.matrix": ["[[0,1.5],[10,0]]", "null"]},
    "preprocess=pca": {"preprocess.components": ["2", "0.5"], "+preprocess.max_levels": ["9"]},
    "preprocess=standard": {"+preprocess.steps.a": ["{_target_:x.Y,n:[1]}"], "preprocess.scale": ["none"]},
}


def drawn(random):
    """Each override is a key and its values. Two of them may be sweeps."""
    groups = {choice.partition("=")[0]: choice for choice in random.sample(list(KEYS), 6)}
    overrides = []
    for choice in groups.values():
        group, _, option = choice.partition("=")
        overrides.append((group, [option]))
        overrides += [(key, values) for key, values in KEYS[choice].items() if random.random() < 0.7]
    random.shuffle(overrides)
    swept = random.sample(range(len(overrides)), 2)
    for place, (key, values) in enumerate(overrides):
        # Hydra sweeps neither a deletion nor a cast, and a swept mapping would take a swept option's name.
        may_sweep = (
            place in swept and not key.startswith("~") and key not in groups and "float(2)" not in values
        )
        yield key, random.sample(values, min(len(values), 2 if may_sweep else 1))


def typed(key, values):
    return key if values[0] is None else f"{key}={','.join(values)}"


@pytest.mark.parametrize("seed", range(10))
def test_each_job_of_a_drawn_sweep_has_hydras_config(study, seed):
    overrides = list(drawn(Random(seed)))
    ours = specs(*(typed(key, values) for key, values in overrides))
    jobs = product(*([typed(key, [value]) for value in values] for key, values in overrides))
    assert [spec.recorded for spec in ours] == [hydras(job)[0] for job in jobs]


@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["~experiment", "splitter={folds:3}", "+classifier.note=a\\,b"],
        ["classifier=adaboost", "+classifier@classifier.estimator=tree"],
        ["experiment=[a,b]", "seed=2"],
        ["experiment=nested_k", "selection.choose=one_se", "splitter=holdout"],
        ["classifier=mlp", "classifier.hidden_layer_sizes.0=7", "~classifier.alpha", "+classifier.alpha=2"],
    ],
)
def test_a_run_has_hydras_config_and_override_dirname(study, overrides):
    write(study / "conf/experiment/a.yaml", "# @package _global_\nsplitter: {folds: 3, repeats: 2}\n")
    write(
        study / "conf/experiment/b.yaml",
        "# @package _global_\nsplitter: {folds: 4}\ncost: {reject: 1_000.0}\n",
    )
    ours = Study(Composer(), overrides, multirun=False)
    config, dirname = hydras(overrides, study / "conf")
    assert ours.specs()[0].recorded == config
    if "~classifier.alpha" not in overrides:  # an override that a later one undoes is left out of the name
        assert ours.hydra_jobs()[0].shown({}).hydra.job.override_dirname == dirname


def test_hydras_interpolations_are_each_jobs_own(study):
    names = ["runtime.cwd", "runtime.output_dir", "runtime.choices.classifier", "job.num", "job.name"]
    asked = [f"+classifier.x{place}=${{hydra:{name}}}" for place, name in enumerate(names)]
    found = specs("classifier=knn,lda", "hydra.sweep.dir=out", "hydra.sweep.subdir=n${hydra.job.num}", *asked)
    assert [[spec.recorded["classifier"][f"x{place}"] for place in range(5)] for spec in found] == [
        [str(study), str(study / "out/n0"), "knn", 0, "prexp"],
        [str(study), str(study / "out/n1"), "lda", 1, "prexp"],
    ]
    excluded = "hydra.job.config.override_dirname.exclude_keys=[tracking.experiment]"
    found = specs("seed=1", "classifier.k=3,4", "tracking.experiment=${hydra:job.override_dirname}", excluded)
    assert [spec.config.tracking.experiment for spec in found] == [
        "classifier.k=3,seed=1",
        "classifier.k=4,seed=1",
    ]


def test_now_is_one_moment_for_all_jobs(study):
    (name,) = {
        spec.config.tracking.experiment for spec in specs("seed=1,2,3", "tracking.experiment=${now:%Y.%f}")
    }
    assert float(name) > 2020
