"""Each message that suggests a setting is followed, as a shell would take it, and gives the right table."""

import io
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openpyxl
import pytest
from data_support import file_config, full, labels, read, written

from prexp import datasets
from prexp.config import overrides
from prexp.core.errors import UsageError

X = [0.5, 1.25, 2.75, 3.5, 4.25, 5.75, 6.5, 7.25]
Z = [3, 1, 4, 1, 5, 9, 2, 6]
Y = list("abbaabab")
ROWS = list(zip(X, Z, Y, strict=True))
TABLE = [("x", "z", "y"), *ROWS]
GENES = [
    ("gene", *(f"S{row}" for row in range(8))),
    ("y", *Y),
    ("x", *X),
    ("z", *Z),
    *((gene, *X) for gene in "pqr"),
]
LONG = [[row % 2 + 1, *(row + step / 8 + 0.01 for step in range(3))] for row in range(8)]
# With the quotes that a shell needs, or with none.
SETTING = re.compile(
    r"""("dataset\.[\w.]+=[^"]*"|'dataset\.[\w.]+=\S*'|dataset\.[\w.]+=\S+?(?=[.,]?(?:\s|$)))"""
)


def csv(rows, delimiter=",", encoding="utf-8"):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows).encode(encoding)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name.replace("_", " "))
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def with_x(cells):
    return csv([TABLE[0], *zip(cells, Z, Y, strict=True)], ";")


def with_kinds(kinds):
    return csv([("x", "z", "kind", "y"), *zip(X, Z, kinds, Y, strict=True)])


class Case(NamedTuple):
    content: bytes
    given: tuple = ()
    chosen: slice = slice(1)  # of the message's settings
    x: list = X
    y: list = Y
    kinds: tuple = ()
    name: str = "data.csv"


SECOND, BOTH = slice(1, 2), slice(2)
TWO_HEADERS = [("Patient", "Measures", "Outcome"), *TABLE]
SPELLINGS = ["male", "female", "MALE", "male", "female", "male.", "ｍａｌｅ", "female"]
COMMAS = [f"{row + 1},250" for row in range(8)]
DATES = [f"0{day}/01/1970" for day in range(1, 9)]
RUSSIAN = [{"a": "здоров", "b": "болен"}[label] for label in Y]
CASES = {
    "two headers": Case(workbook(data=[("Measures", None, "Outcome"), *TABLE]), name="data.xlsx"),
    "two headers in text": Case(csv(TWO_HEADERS)),
    "the target in the second header": Case(csv(TWO_HEADERS), ("dataset.target=y",)),
    "samples in columns": Case(csv(GENES), chosen=BOTH),
    "samples in columns of a workbook": Case(workbook(data=GENES), chosen=BOTH, name="data.xlsx"),
    "the target names a row": Case(csv(GENES), ("dataset.target=y",)),
    "a title above samples in columns": Case(
        csv([("Study",), *GENES]), ("dataset.transpose=true", "dataset.target=y")
    ),
    "a small sheet before a large one": Case(
        workbook(codes=[("a", 1), ("b", 2)], b=[], c=[], all_rows=TABLE), name="data.xlsx"
    ),
    "numbers for names": Case(csv([(400, 410, "y"), *ROWS])),
    "a stray word": Case(with_x([*X[:7], "n.d. (lost)"]), x=[*X[:7], np.nan]),
    "a stray word that a shell would expand": Case(with_x([*X[:7], "#DIV/0!"]), x=[*X[:7], np.nan]),
    "a second stray word": Case(
        with_x([-9, *X[1:7], "lost"]), ("dataset.gaps=[-9]",), x=[np.nan, *X[1:7], np.nan]
    ),
    "an infinity": Case(with_x([*X[:7], "-inf"]), x=[*X[:7], np.nan]),
    "thousands": Case(
        with_x(COMMAS),
        x=[1000 * row + 1250 for row in range(8)],
    ),
    "decimals": Case(
        with_x(COMMAS),
        chosen=SECOND,
        x=[row + 1.25 for row in range(8)],
    ),
    "day first": Case(with_x(DATES), x=list(range(8))),
    "month first": Case(with_x(DATES), chosen=SECOND, x=[0, 31, 59, 90, 120, 151, 181, 212]),
    "one class": Case(csv([*TABLE[:-1], (X[7], Z[7], "B")])),
    "two classes": Case(csv([*TABLE[:-1], (X[7], Z[7], "B")]), chosen=SECOND, y=[*Y[:7], "B"]),
    "one category": Case(with_kinds(SPELLINGS), kinds=("female", "male")),
    "two categories": Case(with_kinds(["Aa", "AA"] * 4), chosen=SECOND, kinds=("AA", "Aa")),
    "numbers that are classes": Case(
        csv([("x", "z", "the y"), *zip(X, Z, X, strict=True)]), y=list(map(str, X))
    ),
    "another encoding": Case(
        csv([TABLE[0], *zip(X, Z, RUSSIAN, strict=True)], encoding="cp1251"),
        ("dataset.encoding=utf-8",),
        y=RUSSIAN,
    ),
    "a comma in a name": Case(
        csv([("x", "z", '"old, lost"', "y"), *zip(X, Z, "pq" * 4, Y, strict=True)]),
        ("dataset.drop=[old, lost]",),
    ),
    "two columns of weights": Case(
        csv([("C#x", "C#z", "w#one", "w#other", "cD#y"), *((x, z, 1, 2, y) for x, z, y in ROWS)])
    ),
}


def keys_of(words):
    keys = {}
    for word in words:
        override = overrides.parse(word, multirun=False, options_of=list)
        assert not override.is_sweep
        *outer, key = override.key.split(".")[1:]
        (keys.setdefault(outer[0], {}) if outer else keys)[key] = override.values[0]
    return keys


def settings_in(message):
    return [word for found in SETTING.findall(message) for word in shlex.split(found)]


def advice_on(path, given=(), kind="classes"):
    with pytest.raises(UsageError) as refusal:
        read(path, kind, **keys_of(given))
    return settings_in(str(refusal.value))


@pytest.mark.parametrize("title", CASES)
def test_the_advice_gives_the_right_table(tmp_path, title):
    case = CASES[title]
    (path := tmp_path / case.name).write_bytes(case.content)
    advice = advice_on(path, case.given)[case.chosen]
    dataset = read(path, **keys_of([*case.given, *advice]))
    np.testing.assert_array_equal(dataset.inputs.numbers[:, :2].T, [case.x, Z])
    assert labels(dataset) == case.y
    kinds = [column.levels for column in dataset.columns if column.role == "category"]
    assert kinds == ([case.kinds] if case.kinds else [])
    assert (dataset.inputs.categories < len(case.kinds)).all()


def test_sequences_that_look_like_a_table(tmp_path):
    (path := tmp_path / "data.txt").write_bytes(csv(LONG))
    dataset = read(path, **keys_of(advice_on(path)[-1:]))
    assert [steps.ravel().tolist() for steps in dataset.inputs.structures] == [row[1:] for row in LONG]


def test_a_table_that_looks_like_sequences(tmp_path):
    (path := tmp_path / "data_TRAIN.tsv").write_bytes(csv(LONG, "\t"))
    dataset = read(path, "values", **keys_of(settings_in(read(path).notes[0])))
    assert dataset.inputs.numbers.tolist() == [row[:-1] for row in LONG]


@pytest.mark.parametrize(
    ("name", "content", "given"),
    [
        ("data.libsvm", "0,2 1:1\n1 1:2\n", ()),
        ("data.csv", "x,p,q,r\n1,1,0,1\n2,0,1,0\n", ("dataset.target=p,q,r",)),
    ],
)
def test_several_labels(tmp_path, name, content, given):
    path = written(tmp_path / name, content)
    keys = keys_of(advice_on(path, given))
    assert datasets.has_several_targets(file_config(path, **keys))
    dataset = read(path, "labels", **keys)
    assert dataset.targets.tolist() == [[1, 0, 1], [0, 1, 0]]
    assert full(dataset.inputs.numbers).tolist() == [[1], [2]]


def test_a_region_named_na(tmp_path):
    (path := tmp_path / "data.csv").write_bytes(with_kinds(["NA" if label == "a" else "EU" for label in Y]))
    dataset = read(path)
    assert dataset.columns[2].levels == ("EU",)
    advice = settings_in(" ".join(dataset.notes))
    dataset = read(path, **keys_of([*advice, "dataset.subgroups=[kind]"]), test_path=path)
    assert dataset.columns[2].levels == dataset.subgroups["kind"].names == ("EU", "NA")
    assert dataset.inputs.categories[:, 0].tolist() == [int(label == "a") for label in Y] * 2


def test_a_comma_in_the_targets_name(command, study):
    (study / "data.csv").write_bytes(csv([('"outcome, 5 years"', "x"), *zip(Y, X, strict=True)]))
    shown = command("inspect", "data.csv", "dataset.target=outcome, 5 years")
    assert shown.returncode == 0 and "target: outcome, 5 years" in shown.stdout


def test_no_key_is_suggested_that_no_test_follows(tmp_path):
    package = Path(datasets.__file__).parent
    files = [*package.glob("*.py"), *package.glob("readers/*.py"), *package.glob("columns/*.py")]
    source = "".join(file.read_text("utf-8") for file in files)
    suggested = {
        *re.findall(r"dataset\.([\w.]+)=", source),
        *re.findall(r"setting\(\s*.dataset\.([\w.]+)", source),
    }
    followed = {"format", "target", "not_gaps"}  # by the tests above
    for case in CASES.values():
        (path := tmp_path / case.name).write_bytes(case.content)
        advice = advice_on(path, case.given)[case.chosen]
        followed |= {word.partition("=")[0].removeprefix("dataset.") for word in advice}
    of_alerts = {"drop", "group", "group_pattern", "time"}
    assert suggested - of_alerts <= followed


def test_a_files_weights_and_a_learner_that_takes_none(command, study):
    header = "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n"
    written(study / "data.arff", header + "".join(f"{x},{y},{{{z}}}\n" for x, z, y in ROWS))
    words = [
        "dataset=file",
        "dataset.path=data.arff",
        "classifier._target_=sklearn.neighbors.NearestCentroid",
    ]
    words += ["splitter.folds=2", "metric=minimal", "tracking=none", "workers=1"]
    (advice,) = settings_in(command(*words).stderr)
    assert command(*words, advice).returncode == 0
