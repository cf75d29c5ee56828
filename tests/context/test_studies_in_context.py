"""Context in whole jobs: the promises, the figures, and the models that are put to use."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numerics_support import measured
from operations_support import UNTRACKED, latest_jobs, ok

import prexp
from prexp.core.disk_cache import DiskCache
from prexp.core.errors import UsageError
from prexp.core.memo import Memo
from prexp.datasets.synthetic.studies import example_table
from prexp.fitting.calibration import CALIBRATORS
from prexp.fitting.evaluate import evaluate
from prexp.fitting.model import Fitter
from prexp.reports import maps
from prexp.reports.plots import displays_of
from prexp.runner.deploying import final_model

WORDS = ["dataset=words", "dataset.rows=400", "classifier=nearest_mean", "splitter.folds=2"]
FIELD = ["dataset=field", "dataset.rows=225", "classifier=lda", "splitter.folds=2"]
IN_ORDER = ["dataset.group=word", "dataset.position=position"]
ON_GRID = ["dataset.position=[row,column]"]
TARGET = ["decision=target", "decision.metric=recall", "decision.value=0.9"]


def sleep(nights=12, epochs=30):
    random = np.random.default_rng(0)
    asleep = np.cumsum(random.random(nights * epochs) < 0.08) % 2
    return {
        "night": np.arange(nights).repeat(epochs),
        "epoch": np.arange(nights * epochs),
        "pulse": random.normal(1.2 * asleep).round(3),
        "stage": np.array(["wake", "sleep"])[asleep],
    }


NIGHTS = ["dataset.group=night", "dataset.position=epoch", "classifier=lda", "context=markov"]


def before_and_after(job, relabelled, disturbed):
    """The first split's predictions, from the data as it is and with some of it changed."""
    dataset, recipe = job.task.dataset, job.recipes[0]
    targets, numbers = dataset.targets.copy(), dataset.inputs.numbers.copy()
    targets[relabelled] = (targets[relabelled] + 1) % len(dataset.classes)
    numbers[disturbed] += 3
    changed = replace(dataset, targets=targets, inputs=replace(dataset.inputs, numbers=numbers))
    tasks = [type(job.task)(data, Memo()) for data in (dataset, changed)]
    return [
        task.assess(evaluate(task, job.resampling.splits[:1], [recipe])[recipe.key], job.rule, job.positive)
        for task in tasks
    ]


@pytest.mark.parametrize(
    "overrides",
    [
        [*WORDS, "context=markov"],
        [*WORDS, "context=lexicon"],
        [*WORDS, "selection=nested", "+selection.grid.context=[markov,lexicon]", "calibration=softmax"],
        [*NIGHTS, *TARGET],
    ],
)
def test_held_out_labels_and_other_held_out_groups_reach_nothing(planned, saved, overrides):
    (job,) = planned(*([] if "dataset=words" in overrides else saved(sleep())), *overrides).jobs
    test = job.resampling.splits[0].test
    groups = job.task.dataset.groups[test]
    kept = np.isin(groups, np.unique(groups)[::2])
    before, after = before_and_after(job, test, test[~kept])
    np.testing.assert_array_equal(before.prediction.scores[kept], after.prediction.scores[kept])
    np.testing.assert_array_equal(before.final[kept], after.final[kept])
    assert not np.array_equal(before.prediction.scores, after.prediction.scores)


@pytest.mark.parametrize(
    "overrides",
    [
        [*FIELD, "context=mrf"],
        [*FIELD, "context=mrf", "selection=nested", "+selection.grid.context.strength=[0,2]"],
        ["dataset.position=epoch", "dataset.drop=[night]", "context=markov", *TARGET],
    ],
)
def test_within_one_image_or_recording_held_out_labels_reach_nothing(planned, saved, overrides):
    (job,) = planned(*([] if "dataset=field" in overrides else saved(sleep())), *overrides).jobs
    before, after = before_and_after(job, job.resampling.splits[0].test, [])
    np.testing.assert_array_equal(before.prediction.scores, after.prediction.scores)
    np.testing.assert_array_equal(before.final, after.final)
    assert not np.array_equal(before.truth, after.truth)


def test_later_rows_are_not_the_context_of_an_earlier_period(planned, saved):
    keys = ["dataset.time=epoch", "dataset.position=epoch", "dataset.drop=[night]", "splitter=time"]
    (job,) = planned(*saved(sleep()), *keys, "classifier=lda", "context=markov").jobs
    later = np.arange(job.resampling.splits[0].test.max() + 1, len(job.task.dataset))
    before, after = before_and_after(job, later, later)
    assert len(later)
    np.testing.assert_array_equal(before.prediction.scores, after.prediction.scores)


@pytest.fixture
def fits(monkeypatch):
    """Of learners and of calibrators."""
    made = []

    def count(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: made.append(owner) or original(*arguments))

    count(Fitter, "models")
    count(CALIBRATORS["auto"], "fit")
    return made


@pytest.mark.parametrize(
    ("fixed", "key", "values"),
    [(WORDS, "context", ["lexicon", "markov", "none"]), ([*FIELD, "context=mrf"], "context.strength", "210")],
)
def test_a_sweep_over_contexts_fits_no_more_than_one_job_and_changes_no_result(
    assessed, fits, fixed, key, values
):
    together = assessed(*fixed, f"{key}={','.join(values)}")
    for_all = len(fits)
    for value, shared in zip(values, together, strict=True):
        (alone,) = assessed(*fixed, f"{key}={value}", memo=Memo(0))
        assert value != values[0] or len(fits) == 2 * for_all > 0
        np.testing.assert_array_equal(shared.prediction.scores, alone.prediction.scores)
    strongest, middle, alone = (measured(one, "accuracy") for one in together)
    assert min(strongest, middle) > alone + 0.05


def test_another_context_takes_its_scores_from_the_cache(assessed, fits, study):
    (study / "cache").mkdir()
    assessed(*WORDS, "context=markov", memo=Memo(disk=DiskCache(study / "cache", 1 << 24)))
    fits.clear()
    (cached,) = assessed(*WORDS, "context=lexicon", memo=Memo(disk=DiskCache(study / "cache", 1 << 24)))
    assert Fitter not in fits
    (fresh,) = assessed(*WORDS, "context=lexicon")
    np.testing.assert_array_equal(cached.prediction.scores, fresh.prediction.scores)


def test_the_order_of_the_file_does_not_matter_and_positions_may_be_times(figures, saved):
    table = pd.DataFrame(sleep())
    plain = figures("log_loss", *saved(table), *NIGHTS, "splitter=loo")
    table["epoch"] = pd.Timestamp("2020-01-01 23:00") + pd.to_timedelta(30 * table["epoch"], "s")
    shuffled = saved(table.sample(frac=1, random_state=0))
    assert figures("log_loss", *shuffled, *NIGHTS, "splitter=loo") == pytest.approx(plain)


def test_a_group_is_right_only_if_all_its_rows_are(assessed):
    (one,) = assessed(*WORDS, "context=markov")
    right = pd.Series(one.final == one.truth).groupby(one.groups).all()
    assert 0 < measured(one, "group_accuracy") == pytest.approx(right.mean())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["context=markov"], "needs dataset.position to name the one column"),
        (["context=mrf", *IN_ORDER], "the two columns that place the rows on a grid"),
        (["dataset.position=position"], "have the same position"),
        (["dataset.position=[position,dot_0]", "dataset.group=word"], "between the cells of the grid"),
        (["dataset.position=word", "dataset.group=word"], "names the column of dataset.group"),
        ([*IN_ORDER, "context=markov", "classifier=svm", "calibration=none"], "gives no posteriors"),
        ([*IN_ORDER, "context=markov", "clusterer=kmeans"], "is for classifiers"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(planned, saved, overrides, message):
    with pytest.raises(UsageError, match=message):
        planned(*saved(example_table("words", 200)), *overrides)


def test_the_map_has_each_cell_in_its_place(assessed, saved):
    table = example_table("field", 400).query("row < 12").astype({"cover": object})
    table.loc[(table["row"] == 2) & (table["column"] == 7), "cover"] = None
    data = saved(table.assign(row=table["row"] + 1000).sample(frac=1, random_state=0))
    (one,) = assessed(*data, *ON_GRID, "classifier=lda", "splitter=holdout", "cost.reject=0.3")
    drawn = displays_of(one.job.task, one)["map.png"]
    ((truth, decisions, errors),) = drawn.scenes.values()
    codes = table["cover"].map(drawn.classes.index, na_action="ignore").fillna(maps.EMPTY)
    np.testing.assert_array_equal(truth, codes.to_numpy().reshape(12, 20))
    down, across = (one.dataset.inputs.positions[one.prediction.rows] - [1000, 0]).astype(int).T
    np.testing.assert_array_equal(decisions[down, across], np.where(one.final < 0, maps.REJECTED, one.final))
    assert (errors == maps.WRONG).sum() == ((one.final != one.truth) & (one.final >= 0)).sum() > 0
    assert (errors == maps.UNTESTED).sum() == one.job.resampling.splits[0].train_size
    assert drawn.shows_rows


def test_the_final_model_gives_what_was_tested_and_asks_for_positions(planned, saved):
    new = example_table("words", 60, seed=1)
    new["word"] += 1000
    saved(new, "new.csv")
    data = [*saved(example_table("words", 400)), "dataset.test_path=new.csv", "splitter=predefined"]
    (job,) = planned(*data, *IN_ORDER, "classifier=nearest_mean", "context=markov").jobs
    (tested,) = evaluate(job.task, job.resampling.splits, job.recipes).values()
    model = final_model(job)
    np.testing.assert_allclose(model.predict(new[::-1]).filter(like="posterior_")[::-1], tested.scores)
    with pytest.raises(UsageError, match="needs these columns: 'word', 'position'"):
        model.predict(new.drop(columns="word"))


@pytest.mark.slow
def test_a_run_is_reproduced_and_put_to_use_only_with_its_own_lexicon(command, saved, study):
    table = example_table("words", 400)
    (study / "words.txt").write_text("\n".join(table.groupby("word")["letter"].sum()))
    keys = ["classifier=nearest_mean", "context=lexicon", "context.path=words.txt"]
    ok(command(*saved(table), *IN_ORDER, *keys, *UNTRACKED))
    folder = latest_jobs(study)[0].folder
    (study / "words.txt").rename("moved.txt")
    (study / "words.txt").write_text("the\n")
    assert "The lexicon has changed" in command("predict", folder, "data.csv").stderr
    assert "identical" in command("reproduce", folder, "context.path=moved.txt").stdout
    ok(command("predict", folder, "data.csv", "-o", "out.csv", "context.path=moved.txt"))
    assert (pd.read_csv("out.csv")["decision"] == table["letter"]).mean() > 0.95


@pytest.mark.slow
def test_a_search_chooses_the_strength_and_its_model_is_exported(command, study):
    import mlflow

    search = ["selection=tuned", "selection.budget=4", "+selection.space.context.strength=[0,2]"]
    ok(
        command(
            "dataset=field", "dataset.rows=400", "classifier=logistic", "context=mrf", *search, *UNTRACKED
        )
    )
    assert "strength=2" in ok(command("export", latest_jobs(study)[0].folder, "-o", "model"))
    new = example_table("field", 400, seed=1)
    assert (mlflow.pyfunc.load_model("model").predict(new)["decision"] == new["cover"]).mean() > 0.9


def test_a_data_frame_has_positions_too(study):
    keys = [*ON_GRID, "classifier=lda", "context=mrf", "context.strength=0,1", *UNTRACKED]
    table = prexp.sweep(keys, data=example_table("field", 225)).sort_values("context.strength")
    assert table["accuracy"].diff().iloc[1] > 0.1


@pytest.mark.slow
def test_the_ocr_letters(assessed, reference):
    """The figures are those of scikit-learn's LDA on the same folds, whose posteriors were not calibrated."""
    data = ["dataset=file", f"dataset.path={reference}/ocr_letters.csv.gz", *IN_ORDER]
    folds = ["splitter=column", "splitter.column=fold", "classifier=lda", "calibration=none"]
    jobs = assessed(*data, *folds, "context=none,markov,lexicon", f"context.path={reference}/ocr_words.txt")
    found = [[measured(one, "accuracy"), measured(one, "group_accuracy")] for one in jobs]
    np.testing.assert_allclose(found, [[0.699, 0.171], [0.797, 0.371], [0.995, 0.986]], atol=0.005)


@pytest.mark.slow
def test_indian_pines(figures, reference):
    data = ["dataset=file", f"dataset.path={reference}/indian_pines.parquet", *ON_GRID]
    tenth = ["splitter=holdout", "splitter.test_size=0.9", "classifier=logistic"]
    found = figures("accuracy", *data, *tenth, "context=mrf", "context.strength=0,1,2")
    np.testing.assert_allclose(found, [0.73, 0.81, 0.83], atol=0.02)
