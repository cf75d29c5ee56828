"""Jobs of classifier=grammar, which rejects the strings that it cannot parse."""

from pathlib import Path

import pandas as pd
import pytest
from numerics_support import measured

from prexp.core.errors import UsageError

SMALL = ["experiment=grammar", "splitter=holdout", "dataset.rows=150"]
ALONE = ["tracking=none", "workers=1"]


def test_every_rule_rejects_just_the_strings_that_are_not_parsed(assessed):
    for one in assessed(*SMALL, "dataset.rows=450", "decision=bayes,map", "decision.priors=train,equal"):
        garbled = ["?" in string for string in one.dataset.inputs.objects[one.prediction.rows]]
        assert any(garbled)
        assert (one.final < 0).tolist() == garbled


def test_written_rules_see_what_inferred_ones_cannot(assessed):
    (written,), (inferred,) = assessed(*SMALL), assessed(*SMALL, "classifier.rules=null")
    assert measured(written, "error_rate") + 0.05 < measured(inferred, "error_rate")


def test_a_job_shows_its_rules_and_trees_from_the_cache_too(command):
    for _ in range(2):
        assert command(*SMALL, *ALONE).returncode == 0
    first, second = Path("outputs").glob("2*/jobs/000")
    for name in ("parse_trees.png", "rules.csv"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
    rules = pd.read_csv(first / "rules.csv")
    sums = rules.groupby([rules["class"], rules["rule"].str.split().str[0]])["probability"].sum()
    assert sums.tolist() == pytest.approx([1] * 7)


def test_rules_that_miss_their_class_are_pointed_out(command):
    done = command(*SMALL, *ALONE, "classifier.rules.peak='S -> u S | d'", "metric.rank=expected_cost")
    assert "The rules for 'peak' do not parse 100%" in done.stdout
    done = command(*SMALL, *ALONE, "classifier.rules=null", "classifier.smoothing=0", "classifier.memory=9")
    assert "An inferred grammar accepts more" in done.stdout


@pytest.mark.slow
def test_tuning_searches_the_memory_only_where_there_is_one(assessed):
    for rules, keys in (([], {"smoothing"}), (["classifier.rules=null"], {"smoothing", "memory"})):
        (one,) = assessed(*SMALL, "dataset.rows=30", *rules, "selection=tuned", "selection.budget=2")
        assert set(one.prediction.facts[0]["settings"][-1]) == {f"classifier.{key}" for key in keys}


@pytest.mark.slow
@pytest.mark.parametrize("rules", [[], ["classifier.rules=null"]], ids=["written", "inferred"])
def test_a_grammar_is_reproduced_and_deployed(command, saved, rules):
    import mlflow.pyfunc

    run = command(*SMALL, *ALONE, *rules).stdout.partition("prexp predict ")[2].split()[0]
    assert command("reproduce", run).returncode == 0
    saved(
        new := pd.DataFrame({"text": ["udududududfudududud", "uuuufdduufddddfuuufddd", "udxud"]}), "new.csv"
    )
    assert command("predict", run, "new.csv", "-o", "out.csv").returncode == 0
    assert command("export", run, "-o", "model").returncode == 0
    for answers in (pd.read_csv("out.csv"), mlflow.pyfunc.load_model("model").predict(new)):
        assert answers["decision"][:2].tolist() == ["hills", "peak"]
        assert answers["rejected"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["experiment=grammar", "classifier.memory=3"], "memory is for inferred grammars"),
        (["experiment=grammar", "classifier.rules.peak=rules.txt"], "is no rule"),
        (["classifier=grammar"], "name it in dataset.text"),
        (["classifier=grammar", "dataset=tags"], "is for one class a row"),
        (["classifier=sequential", "dataset=trails"], "and no text"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_what_is_refused(planned, overrides, message):
    with pytest.raises(UsageError, match=message):
        planned(*overrides)


@pytest.mark.slow
def test_text_messages(assessed, reference):
    data = ["dataset=file", f"dataset.path={reference / 'SMSSpamCollection'}", "dataset.target=0"]
    (one,) = assessed(*data, "classifier=grammar", "splitter=holdout")
    assert measured(one, "accuracy") > 0.976  # that of naive Bayes on words
