"""Lines of characters, from their images to their text."""

import base64
import csv
import shutil
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numerics_support import measured
from operations_support import UNTRACKED, latest_jobs, ok
from PIL import Image, ImageDraw, ImageFont, ImageOps

from prexp.core.errors import UsageError
from prexp.core.memo import Memo
from prexp.core.schema.line_keys import Cutting
from prexp.datasets.lines.cutting import cut
from prexp.datasets.lines.plates import save_plates
from prexp.fitting.evaluate import evaluate
from prexp.reports.plots import displays_of

FONT = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 28)
LINES = ["dataset=lines", "dataset.path=lines.csv"]
NEAREST = [*LINES, "classifier.k=1", "splitter.folds=2"]
TEXTS = ["007", "0.70", "NA", "7 0A", "AN0", "N.7", "700", "A0N", "0N", "7.A", "NN7", "A.0"]


def typed(text, margin=6):
    image = Image.new("L", (28 * len(text) + 2 * margin, 32 + 2 * margin), 230)
    for place, character in enumerate(text):
        ImageDraw.Draw(image).text((margin + 28 * place, margin), character, 20, FONT)
    return image


def framed(image):
    return ImageOps.expand(ImageOps.expand(image, 3, 20), 2, 230)


def shaded(image):
    light = np.linspace(0.4, 1, image.width)
    noise = np.random.default_rng(0).normal(0, 4, (image.height, image.width))
    return Image.fromarray((np.asarray(image) * light + noise).clip(0, 255).astype(np.uint8))


def dusty(image):
    image.paste(20, (2, 2, 3, 3))
    return image


@pytest.mark.parametrize(
    "changed",
    [framed, shaded, dusty, ImageOps.invert, lambda image: ImageOps.scale(image, 6)],
)
def test_a_line_gives_the_same_pieces_however_it_was_photographed(changed):
    plain = cut(typed("Ri7.0-B"), Cutting()).pieces.reshape(-1, 256).astype(float)
    pieces = cut(changed(typed("Ri7.0-B")), Cutting()).pieces.reshape(-1, 256)
    assert np.linalg.norm(pieces[:, None] - plain, axis=2).argmin(axis=1).tolist() == list(range(7))


def test_the_segments_of_a_digit_are_one_character_and_a_point_is_another():
    upright = [(left, top, left + 4, top + 18) for left in (0, 23) for top in (4, 26)]
    eight = [(6, top, 21, top + 4) for top in (0, 22, 44)] + upright
    image = Image.new("L", (140, 64), 200)
    for left, segments in ((10, eight), (50, upright[2:]), (81, [(0, 43, 5, 48)]), (90, eight)):
        for segment in segments:
            image.paste(30, tuple(np.add(segment, [left, 8, left, 8])))
    assert (2 * cut(image, Cutting()).boxes[:, 0]).tolist() == [10, 73, 81, 90]
    assert len(cut(image, Cutting(gap=0)).pieces) == 8
    assert len(cut(image, Cutting(gap=0.3)).pieces) == 2


@pytest.fixture
def lines(study):
    """Saves an image of each text, or of what is to be drawn in its place, and a table of them all."""

    def save(texts=TEXTS, drawn=(), header=True):
        rows = [(f"{number}.png", text) for number, text in enumerate(texts)]
        for number, (name, text) in enumerate(rows):
            typed(dict(drawn).get(number, text), 6 + number).save(study / name)
        with (study / "lines.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("image", "text")] * header + rows)

    return save


@pytest.mark.parametrize("header", [True, False])
def test_transcripts_are_taken_as_they_are_written(assessed, lines, header):
    lines(header=header)
    (one,) = assessed(*NEAREST)
    read = dict(zip(one.lines.tolist(), one.prediction.texts, strict=True))
    assert read == {line: text.replace(" ", "") for line, text in enumerate(TEXTS)}
    assert measured(one, "line_accuracy") == 1


def test_lines_that_are_cut_wrongly_count_as_errors_and_are_drawn_first(assessed, lines):
    lines([*TEXTS, "7007", "A0", "N0N", "A7A"], drawn={12: "707", 13: "A00", 14: " ", 15: "A0A"})
    (one,) = assessed(*LINES, "classifier.k=1", "splitter=loo")
    characters = len("".join(TEXTS).replace(" ", "")) + 12
    # The wrong transcript of line 15 may teach the others a wrong character.
    taught = sum(one.edits[one.lines < 12])
    assert measured(one, "miscut_rate") == 3 / 16
    assert measured(one, "character_error_rate") == pytest.approx((1 + 1 + 3 + 1 + taught) / characters)
    assert measured(one, "line_accuracy") == (12 - np.count_nonzero(one.edits[one.lines < 12])) / 16
    shown = displays_of(one.job.task, one)["worst_lines.png"].lines
    assert [(*line.captions, len(line.boxes)) for line in shown[:3]] == [
        ("row 14: N0N", "no ink found", 0),
        ("row 12: 7007", "3 pieces: 707", 3),
        ("row 13: A0", "3 pieces: A00", 3),
    ]
    assert ("row 15: A7A", "read as A0A") in [line.captions for line in shown[3:]]


@pytest.mark.parametrize("splitter", ["kfold", "holdout", "bootstrap", "loo"])
def test_neither_a_line_nor_its_copy_is_on_both_sides(planned, lines, study, splitter):
    lines([*TEXTS, *TEXTS[:6]])
    for number in range(6):
        shutil.copy(study / f"{number}.png", study / f"{number + 12}.png")
    (job,) = planned(*LINES, f"splitter={splitter}").jobs
    images = job.task.layout.groups % 12
    for split in job.resampling.splits:
        assert len(split.test) and not set(images[split.train]) & set(images[split.test])


def test_held_out_transcripts_reach_nothing(planned):
    (job,) = planned("dataset=plates", "dataset.rows=40", "classifier=nearest_mean", "context=lexicon").jobs
    dataset, split = job.task.dataset, job.resampling.splits[0]
    targets, transcripts = dataset.targets.copy(), dataset.lines.transcripts.copy()
    targets[split.test], transcripts[job.task.layout.groups[split.test]] = 0, "0"
    changed = replace(dataset, targets=targets, lines=replace(dataset.lines, transcripts=transcripts))
    before, after = (
        evaluate(type(job.task)(data, Memo()), [split], job.recipes)[job.recipes[0].key]
        for data in (dataset, changed)
    )
    np.testing.assert_array_equal(before.scores, after.scores)


@pytest.mark.parametrize(
    ("table", "overrides", "message"),
    [
        ("image,text\n0.png,007\n99.png,7\n", [], "there is no image '99.png'"),
        ("image,text\n0.png,007\nlines.png,7\n", [], "cannot be read as an image"),
        ("name,text\na,007\nb,7\n", [], "needs one column with the images' files"),
        ("image\n0.png\n1.png\n", [], "has no column of transcripts"),
        ("image,text\n0.png,7\n1.png,0\n", [], "2 of 2 lines. Characters must not touch"),
        (None, ["dataset.path=0.png"], "must be a table with a row for each line"),
        (None, ["dataset.test_path=lines.csv", "splitter=predefined"], "Keep each line in one of the two"),
        (None, ["cost=balanced"], "only cost.reject can be set"),
        (None, ["regressor=ridge"], "read by a classifier"),
    ],
)
def test_what_cannot_be_read_is_refused(planned, lines, study, table, overrides, message):
    lines(TEXTS[:3])
    (study / "lines.png").write_text("no image")
    if table:
        (study / "lines.csv").write_text(table)
    with pytest.raises(UsageError, match=message):
        planned(*LINES, *overrides)


@pytest.mark.slow
def test_a_run_is_reproduced_and_reads_a_table_a_folder_or_one_image(command, lines, study):
    lines([*TEXTS, "77"], drawn={12: "7"})
    ok(command(*LINES, "classifier.k=1", *UNTRACKED))
    (job,) = latest_jobs(study)
    assert job.record.local_files == ["worst_lines.png"]
    assert (job.folder / "worst_lines.png").stat().st_size
    assert "identical" in command("reproduce", job.folder).stdout
    (study / "new").mkdir()
    typed("00A7").save(study / "new/a.jpg")
    ImageOps.invert(typed("N.0")).save(study / "new/b.png")
    (study / "new.csv").write_text("file,site\nnew/b.png,gate\n")
    for given, texts in (("new", ["00A7", "N.0"]), ("new/a.jpg", ["00A7"]), ("new.csv", ["N.0"])):
        ok(command("predict", job.folder, given, "-o", "out.csv"))
        assert pd.read_csv("out.csv")["decision"].tolist() == texts


@pytest.mark.slow
def test_a_lexicon_wins_and_its_exported_model_reads_images_but_no_paths(command, study):
    import mlflow

    save_plates("cars", 120)
    data = ["dataset=lines", "dataset.path=cars/transcripts.csv", "classifier=nearest_mean"]
    done = ok(command("-m", *data, "context=lexicon,none", "context.path=cars/register.txt", *UNTRACKED))
    assert "context=lexicon wins" in done
    ok(command("export", latest_jobs(study)[0].folder, "-o", "model"))
    shutil.rmtree("cars")
    save_plates("new", 3, seed=1)
    table, model = pd.read_csv("new/transcripts.csv"), mlflow.pyfunc.load_model("model")
    files = [Path("new", name).read_bytes() for name in table["image"]]
    for cells in (files, [base64.b64encode(file).decode() for file in files]):
        assert model.predict(pd.DataFrame({"image": cells}))["decision"].tolist() == table["text"].tolist()
    with pytest.raises(Exception, match="holds no image"):
        model.predict(pd.DataFrame({"image": ["new/00000.png"]}))
