"""Jobs whose columns have prices, and the policy that chooses among them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numerics_support import measured

from prexp.core.errors import UsageError

HEART_PRICES = "cost.features=[1,1,1,1,7.27,5.2,15.5,102.9,87.3,87.3,87.3,100.9,102.9]"
PRICES = {"cheap": 1, "dear": 10}
COSTS = ["cost.labels=[no,yes]", "cost.matrix=[[0,100],[100,0]]", "cost.features={cheap:1,dear:10}"]
QUICK = ["splitter=holdout", "classifier=sequential", "classifier.components=1"]
ALONE = ["tracking=none", "workers=1"]


def table(rows=300, seed=0):
    random = np.random.RandomState(seed)
    truth = np.arange(rows) // 3 % 2
    columns = {"age": random.randint(20, 80, rows), "cheap": 1.5 * truth + random.randn(rows)}
    return pd.DataFrame(
        columns | {"dear": 4 * truth + random.randn(rows), "ill": np.where(truth, "yes", "no")}
    )


def paid(answers):
    return [sum(PRICES[name] for name in names.split("; ") if name) for names in answers["bought"].fillna("")]


def test_the_cost_includes_all_the_columns_of_any_other_classifier(assessed, saved):
    data = [*saved(table()), *COSTS, "classifier=lda", "splitter=holdout"]
    whole, less = assessed(*data, "dataset.drop=[],[dear]")
    for one, spent in ((whole, 11), (less, 1)):
        assert measured(one, "spending") == pytest.approx(spent)
        assert measured(one, "expected_cost") == pytest.approx(spent + 100 * measured(one, "error_rate"))


def test_a_sweep_tells_what_was_bought(command, saved):
    done = command("-m", *saved(table()), *QUICK, *COSTS, "cost.reject=null,3", *ALONE)
    assert (done.returncode, done.stderr) == (0, "")
    (sweep,) = Path("outputs").glob("2*")
    assert (sweep / "spending.png").exists() and (sweep / "jobs/000/purchases.png").exists()
    bold, timid = (pd.read_parquet(sweep / f"jobs/00{job}/predictions.parquet") for job in (0, 1))
    assert bold["spending"].tolist() == paid(bold)
    assert {"cheap", "cheap; dear"} <= set(bold["bought"])
    assert bold["cost"].tolist() == (bold["spending"] + 100 * (bold["truth"] != bold["decision"])).tolist()
    shares = pd.read_csv(sweep / "jobs/000/purchases.csv", index_col="column")["share_bought"]
    assert shares.to_dict() == pytest.approx(
        {name: bold["bought"].str.contains(name).mean() for name in PRICES}
    )
    # Where rejecting is cheaper than the dear column, that is never bought.
    assert timid["rejected"].any() and timid["spending"].max() <= 1


def test_neither_a_sweep_nor_the_cache_mixes_up_the_policies_of_different_costs(command, saved):
    def spending(*more):
        assert command("-m", *data, *QUICK, *COSTS[:2], *ALONE, "metric=minimal", *more).returncode == 0
        newest = max(Path("outputs").glob("2*/results.csv"), key=lambda path: path.stat().st_mtime_ns)
        return pd.read_csv(newest)["spending"].tolist()

    data = saved(table())
    usual, dear = spending("cost.features={cheap:1,dear:10},{cheap:1,dear:1000}")
    assert usual > 1 >= dear
    assert spending(COSTS[2]) == [usual]
    assert spending(COSTS[2], "decision.priors=[0.999,0.001]") == [0]
    assert spending(COSTS[2], "cost.matrix=[[0,1],[1,0]]") == [0]


def test_a_tuned_policy_knows_the_costs(assessed, saved):
    (one,) = assessed(*saved(table()), *QUICK, *COSTS, "selection=tuned", "selection.budget=2")
    assert 1 < measured(one, "spending") < 11


def test_a_group_pays_for_all_its_rows(assessed, saved):
    data = [*saved(table().assign(person=np.arange(300) // 3)), "dataset.target=ill", "dataset.group=person"]
    rows, groups = assessed(*data, *QUICK, *COSTS, "metric.unit=row,group")
    assert measured(groups, "spending") == pytest.approx(3 * measured(rows, "spending"))
    assert groups.prediction.bought.shape == (len(groups.truth), 3)


def test_a_class_that_training_lacks_may_still_be_charged_for(assessed, saved):
    data = saved(table().assign(age=1))
    saved(table(30).assign(ill=["maybe", "no", "yes"] * 10), "test.csv")
    costs = ["cost.labels=[maybe,no,yes]", "cost.matrix=[[0,1,1],[100,0,100],[100,100,0]]", COSTS[2]]
    (one,) = assessed(*data, "dataset.test_path=test.csv", "splitter=predefined", *QUICK[1:], *costs)
    assert 1 < measured(one, "spending") < 11


@pytest.mark.slow
def test_the_policy_is_reproduced_and_deployed(command, saved):
    import mlflow.pyfunc

    done = command(*saved(table()), *QUICK, *COSTS, *ALONE)
    run = done.stdout.partition("prexp predict ")[2].split()[0]
    assert command("reproduce", run).returncode == 0
    saved(new := table(60, seed=1).drop(columns="ill"), "new.csv")
    assert command("predict", run, "new.csv", "-o", "out.csv").returncode == 0
    answers = pd.read_csv("out.csv")
    assert answers["spending"].tolist() == paid(answers)
    assert command("export", run, "-o", "model").returncode == 0
    unbought = answers["spending"] < 10
    assert 0 < unbought.sum() < 60
    served = mlflow.pyfunc.load_model("model").predict(new.assign(dear=new["dear"].mask(unbought)))
    assert served["posterior_yes"].tolist() == pytest.approx(answers["posterior_yes"].tolist())
    assert served["spending"].tolist() == answers["spending"].tolist()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["cost.features={cheep:1}"], "no column 'cheep'"),
        (["cost.features={ill:1}"], "no input that could be bought"),
        (["cost.features=[1,2]"], "has 2 prices, and the data has 3 inputs"),
        (["cost.features=-1"], "a price is a number from 0 up"),
        (
            ["preprocess=raw", "+preprocess.steps.pca._target_=sklearn.decomposition.PCA"],
            "takes its inputs as read",
        ),
        (["preprocess=pca"], "takes its inputs as read"),
        (["supervision=self_training"], "takes its inputs as read"),
        ([COSTS[0], "cost.matrix=[[0,9],[age,0]]", "cost.features=1"], "must know it from the start"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_what_is_refused(planned, saved, overrides, message):
    with pytest.raises(UsageError, match=message):
        planned(*saved(table()), "classifier=sequential", *overrides)


def test_the_heart_data(assessed, reference):
    data = ["dataset=file", f"dataset.path={reference / 'heart_cleveland.csv'}", HEART_PRICES]
    costs = ["cost.labels=[0,1]", "cost.matrix=[[0,1000],[1000,0]]"]
    policy, logistic = assessed(*data, *costs, "classifier=sequential,logistic")
    assert measured(policy, "expected_cost") < 260
    assert measured(logistic, "expected_cost") == pytest.approx(779, abs=20)


def test_a_policy_with_nothing_to_choose_says_so(command, saved):
    data = [*saved(table()), *QUICK, *ALONE, "metric=minimal"]
    assert "No input has a price" in command(*data).stdout
    assert "A policy bought nothing" in command(*data, COSTS[2]).stdout
