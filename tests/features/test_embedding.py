"""preprocess=embed, on tiny models."""

import json
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from networks_support import WORDS, skip_without, tiny_image_model, tiny_text_model
from operations_support import UNTRACKED, latest_jobs, ok, refusal
from PIL import Image

from prexp.core import networks
from prexp.core.dataset import Inputs
from prexp.core.disk_cache import DiskCache
from prexp.core.errors import UsageError
from prexp.core.schema.encoding_keys import Embed
from prexp.features import model_files
from prexp.features.descriptors import VectorStore
from prexp.features.embedding import TEXT_MODEL, Embedding, settled

TEXTS = ["the ball and a goal", "", "soup", "rain " * 40, "未知 snow"]
EMBED = ["preprocess=embed", "preprocess.model=tiny", "classifier=logistic"]


def of_texts(texts):
    return Inputs.of(len(texts), texts=np.array(texts, object)[:, None])


def embedded(inputs, model, **keys):
    descriptor = Embedding(settled(Embed(model=str(model), **keys), inputs))
    return VectorStore(descriptor).described(inputs, DiskCache()).numbers


def changed(file, **keys):
    file.write_text(json.dumps(json.loads(file.read_text()) | keys))


def with_stages(folder, pooling, *more):
    stages = [{"type": f"sentence_transformers.models.{name}", "path": name} for name in ("Pooling", *more)]
    (folder / "modules.json").write_text(json.dumps(stages))
    (folder / "Pooling").mkdir(exist_ok=True)
    (folder / "Pooling/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))


@pytest.fixture
def reviews(saved):
    """Two columns of text, and one of numbers."""
    random, words = np.random.default_rng(0), WORDS.split()
    topics = np.arange(40) % 2
    texts = {
        name: [" ".join(random.choice(words[3 * topic : 3 * topic + 6], 9)) for topic in topics]
        for name in ("title", "body")
    }
    return [
        *saved({**texts, "stars": random.normal(topics).round(2), "y": topics}),
        "dataset.text=[title,body]",
    ]


def test_a_text_gets_the_pooling_of_its_tokens_that_the_model_states(study):
    folder = tiny_text_model()
    from transformers import AutoModel, AutoTokenizer

    batch = AutoTokenizer.from_pretrained(folder)(
        TEXTS, padding=True, truncation=True, max_length=24, return_tensors="pt"
    )
    states = AutoModel.from_pretrained(folder)(**batch).last_hidden_state.detach().numpy()
    mask = batch["attention_mask"].numpy()[:, :, None]
    means = (states * mask).sum(axis=1) / mask.sum(axis=1)
    assert embedded(of_texts(TEXTS), folder) == pytest.approx(means, abs=1e-5)
    with_stages(folder, "cls_token", "Normalize")
    firsts = states[:, 0] / np.linalg.norm(states[:, 0], axis=1, keepdims=True)
    assert embedded(of_texts(TEXTS), folder) == pytest.approx(firsts, abs=1e-5)


def test_a_vector_does_not_depend_on_the_other_inputs_in_any_bit(study):
    descriptor = Embedding(settled(Embed(model=str(tiny_text_model())), of_texts(TEXTS)))
    alone = [descriptor.vectors([text])[0] for text in TEXTS]
    np.testing.assert_array_equal(descriptor.vectors(TEXTS[::-1])[::-1], alone)


def test_an_image_gets_its_class_token_whatever_its_unit_and_never_a_random_pooler(study):
    folder = tiny_image_model()
    import torch
    from transformers import ViTModel

    pixels = np.random.default_rng(0).integers(0, 256, (3, 64)) * 1.0
    standardised = torch.tensor(pixels / 127.5 - 1).float().reshape(3, 1, 8, 8).repeat(1, 3, 1, 1)
    tokens = ViTModel.from_pretrained(folder)(standardised).last_hidden_state[:, 0].detach().numpy()
    for same in (pixels, pixels / 255, pixels * 257):
        assert embedded(Inputs.of(3, same, image_shape=(8, 8)), folder) == pytest.approx(tokens, abs=1e-5)
    colour = Inputs.of(3, pixels.repeat(3, axis=1), image_shape=(8, 8, 3))
    assert embedded(colour, folder) == pytest.approx(tokens, abs=1e-5)
    with pytest.raises(UsageError, match=r"from 0 to preprocess\.white=16"):
        embedded(colour, folder, white=16)
    with pytest.raises(UsageError, match="does not take texts"):
        embedded(of_texts(TEXTS), folder)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda at: (at / "model.safetensors").rename(at / "pytorch_model.bin"), "no model.safetensors"),
        (lambda at: (at / "model.safetensors").write_bytes(b"cut"), "cannot be loaded"),
        (lambda at: (at / "config.json").write_text("{"), "damaged config.json"),
        (lambda at: changed(at / "config.json", num_hidden_layers=2), "lacks some of its weights"),
        (lambda at: with_stages(at, "mean_tokens", "Dense"), "layers that prexp does not apply"),
        (lambda at: with_stages(at, "max_tokens"), "pools its tokens"),
        (shutil.rmtree, "There is no folder"),
    ],
)
def test_a_model_that_would_give_wrong_vectors_is_refused(study, spoil, message):
    spoil(folder := tiny_text_model())
    with pytest.raises(UsageError, match=message):
        embedded(of_texts(TEXTS), folder)


def test_the_code_that_a_model_brings_is_not_run(study):
    folder = tiny_text_model()
    plain = embedded(of_texts(TEXTS), folder)
    (folder / "own.py").write_text(f"open({str(study / 'ran')!r}, 'w').close()")
    changed(folder / "config.json", auto_map={"AutoModel": "own.Model", "AutoConfig": "own.Config"})
    np.testing.assert_array_equal(embedded(of_texts(TEXTS), folder), plain)
    changed(folder / "config.json", model_type="own")
    with pytest.raises(UsageError, match="runs no code that a model brings"):
        embedded(of_texts(TEXTS), folder)
    assert not (study / "ran").exists()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["preprocess=embed"], "takes texts or images"),
        (["preprocess=embed", "dataset=sentences", "preprocess.white=1"], "white is for images"),
        (["preprocess=[hog,embed]", "dataset=digits"], "takes the place of HOG"),
        (["+preprocess.model=tiny"], "no such key"),
        (["preprocess=embed", "dataset=sentences"], r'pip install "\.\[networks\]"'),
        (["supervision=gan"], r'pip install "\.\[networks\]"'),
    ],
)
def test_what_cannot_run_is_refused_before_any_work(planned, monkeypatch, overrides, message):
    monkeypatch.setattr(networks, "find_spec", lambda name: None)
    monkeypatch.setattr("prexp.core.errors.import_module", lambda name: __import__("no_such_library"))
    with pytest.raises(UsageError, match=message):
        planned(*overrides)


def test_each_text_is_embedded_once_for_all_folds_jobs_candidates_and_shuffles(
    assessed, reviews, monkeypatch
):
    tiny_text_model()
    original, seen = Embedding.vectors, []
    monkeypatch.setattr(Embedding, "vectors", lambda self, items: seen.extend(items) or original(self, items))
    grid = ["selection=tuned", "selection.budget=3", "selection.splitter.folds=2"]
    first, _ = assessed(*reviews, *EMBED, *grid, "splitter.folds=2", "seed=0,1", "metric.importance=true")
    assert sorted(seen) == sorted(set(first.dataset.inputs.texts.ravel()))
    assert first.prediction.facts[0]["columns"] == 16 + 16 + 1


def test_the_record_holds_the_commit_and_keeps_to_it_when_the_branch_moves(planned, reviews, monkeypatch):
    commits = {"a" * 40: tiny_text_model("old"), "b" * 40: tiny_text_model("new", seed=1)}
    import huggingface_hub as hub

    from prexp.config.specs import Spec
    from prexp.runner.plan import Plan

    def with_main_at(commit):
        monkeypatch.setattr(
            hub, "resolve_revision", lambda name, revision: hub.ResolvedRevision(revision or commit)
        )

    monkeypatch.setattr(hub, "snapshot_download", lambda name, revision, **_: commits[revision])
    grid = [*reviews, "selection=nested", "+selection.grid.preprocess=[tfidf,embed]"]
    with_main_at("a" * 40)
    (record,) = planned(*grid).records
    assert {"model": TEXT_MODEL, "revision": "a" * 40}.items() <= record.candidates[1].config[
        "preprocess"
    ].items()
    assert {"torch", "transformers"} <= record.versions.keys()
    with_main_at("b" * 40)
    again = Plan.of([Spec.of(record.config, record.choices, record.varied, record.candidates)], "again")
    assert again.records[0].identity == record.identity != planned(*grid).records[0].identity


@pytest.mark.parametrize(
    ("side", "overrides", "read_at"),
    [(200, [], [32, 64]), (200, ["dataset.image_size=32"], [32, 32]), (32, [], [32, 32]), (48, [], [48, 48])],
)
def test_large_images_are_shrunk_less_for_a_model_and_the_record_says_so(planned, side, overrides, read_at):
    tiny_image_model()
    for number in range(10):
        (folder := Path("photos", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        Image.new("L", (side, side), 20 * number).save(folder / f"{number}.png")
    sweep = ["preprocess=standard,embed", *EMBED[1:]]
    plan = planned("dataset=file", "dataset.path=photos", *sweep, *overrides)
    assert [job.task.dataset.inputs.image_shape[0] for job in plan.jobs] == read_at
    plain, embedding = plan.records
    assert plain.data.problem == embedding.data.problem
    assert (embedding.config["dataset"]["image_size"] or side) == read_at[1]


@pytest.mark.slow
def test_a_second_run_embeds_nothing_and_every_command_keeps_to_the_revision(command, study, reviews):
    tiny_text_model()
    assert "embeddings: 80 computed, 0 reused" in ok(command(*reviews, *EMBED, *UNTRACKED))
    assert "embeddings: 0 computed, 80 reused" in ok(command(*reviews, *EMBED, *UNTRACKED, "cost.reject=0.3"))
    (job,) = latest_jobs(study)
    said = f"pretrained model (model = tiny; revision = {job.record.config['preprocess']['revision']})"
    assert said in max(study.glob("outputs/*/report.html")).read_text("utf-8")
    assert "identical" in ok(command("reproduce", job.folder))
    ok(command("predict", job.folder, "data.csv", "-o", "out.csv"))
    ok(command("export", job.folder, "-o", "model"))
    answers, served = (
        pd.read_csv("out.csv"),
        mlflow.pyfunc.load_model("model").predict(pd.read_csv("data.csv")),
    )
    assert served.select_dtypes(float).size
    for name in served.filter(regex="^p"):
        assert served[name].tolist() == pytest.approx(answers[name].tolist())
    assert "transformers==" in Path("model/requirements.txt").read_text()

    Path("tiny").rename("moved")
    tiny_text_model(seed=1)
    for arguments in (["reproduce", job.folder], ["predict", job.folder, "data.csv"], ["export", job.folder]):
        assert "has changed" in refusal(command(*arguments))
    with pytest.raises(Exception, match="has changed"):
        mlflow.pyfunc.load_model("model").predict(pd.read_csv("data.csv"))
    assert "identical" in ok(command("reproduce", job.folder, "preprocess.model=moved"))


@pytest.mark.slow
def test_the_default_model_gives_the_similarities_that_its_makers_publish(study):
    skip_without("torch", "transformers")
    try:
        model_files.fixed_revision(TEXT_MODEL, None)
    except UsageError:
        pytest.skip("the Hugging Face Hub is out of reach")
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    vectors = embedded(of_texts(texts), TEXT_MODEL)
    # From the quick start of Sentence Transformers.
    assert vectors @ vectors[0] == pytest.approx([1, 0.6660, 0.1046], abs=1e-4)
