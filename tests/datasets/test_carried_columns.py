"""Identifiers, groups and times go with the predictions, as the user wrote them."""

import io

import numpy as np
import pandas as pd
import pytest
from data_support import file_config, loaded, read, roles, table, written

from prexp.datasets import read_new_rows

ROWS = 24
COLUMNS = {
    "id": [f"{row:03}" for row in range(ROWS)],
    "order_id": [str(1234567890123456000 + row) for row in range(ROWS)],
    "row": [f"=K{row}" for row in range(ROWS)],
    "decision": [f"D{row}" for row in range(ROWS)],
    "score_id": [f"S{row}" for row in range(ROWS)],
    "ward": [f"1.{row // 2 + 1}" for row in range(ROWS)],  # 1.1 and 1.10 among them
    "day": [f"{13 + row // 2}/01/2024" for row in range(ROWS)],
    "x": [row % 5 + 0.25 for row in range(ROWS)],
    "y": list("ab") * (ROWS // 2),
}


def carried(dataset):
    columns = dataset.identifying(np.arange(len(dataset)), taken=())
    return {name: column.to_pylist() for name, column in columns.items()}


def test_a_run_and_its_model_carry_them(command, study):
    table(study / "data.csv", **COLUMNS)
    keys = ["dataset.path=data.csv", "dataset.group=ward", "dataset.time=day", "splitter=time"]
    assert command("dataset=file", *keys, "classifier.k=1", "tracking=none").returncode == 0
    (path,) = study.glob("outputs/**/predictions.parquet")
    stored = pd.read_parquet(path)
    names = {"group": "ward", "time": "day", "id": "id", "order_id": "order_id"}
    names |= {f"data_{name}": name for name in ("row", "decision", "score_id")}
    for name, own in names.items():
        assert list(stored[name]) == [COLUMNS[own][row] for row in stored["row"]]

    new = COLUMNS | {"x": ["1.50"] * ROWS, "note": ["@all"] * ROWS}
    table(study / "new.csv", **new)
    printed = command("predict", path.parent, "new.csv", "--keep", "note", "--keep", "X").stdout
    answers = pd.read_csv(io.StringIO(printed), dtype=str)
    assert set(answers["decision"]) <= {"a", "b"} and "y" not in answers
    for name in ("id", "order_id", "ward", "day", "x"):
        assert list(answers[name]) == new[name]
    assert list(answers.loc[0, ["row", "data_decision", "note"]]) == ["'=K0", "D0", "'@all"]
    assert (
        "--keep: new.csv has no column 'nte'"
        in command("predict", path.parent, "new.csv", "--keep", "nte").stderr
    )


@pytest.mark.parametrize("delimiter", [",", ";", " "])
def test_blank_rows_do_not_shift_them(tmp_path, delimiter):
    lines = [["id", "x", "y"], *zip(COLUMNS["id"], map(str, COLUMNS["x"]), COLUMNS["y"], strict=True)]
    lines.insert(3, ["", "", ""])
    path = written(tmp_path / "data.csv", "".join(delimiter.join(line) + "\n" for line in lines))
    assert carried(read(path)) == {"id": COLUMNS["id"]}


def test_long_numbers_stay_whole_in_frames(tmp_path):
    frame = pd.DataFrame(COLUMNS)[["order_id", "x", "y"]].astype({"order_id": "int64"})
    frame.to_parquet(tmp_path / "data.parquet")
    for dataset in (loaded(frame), read(tmp_path / "data.parquet")):
        assert roles(dataset)["order_id"] == "identifier"
        assert carried(dataset) == {"order_id": COLUMNS["order_id"]}


def test_dropped_columns_are_left_out_and_a_dropped_group_is_coded(tmp_path):
    path = table(tmp_path / "data.csv", **COLUMNS)
    found = carried(read(path, group="ward", time="day", drop=["0:5", "ward", "day"]))
    assert list(found) == ["group"] and set(found["group"]) == set(range(ROWS // 2))


def test_a_long_table_carries_the_names_of_its_sequences(tmp_path):
    path = table(
        tmp_path / "data.csv", s=["02", "02", "01", "01"], t=[1, 2, 1, 2], x=[0.5, 1, 2, 3], y=list("aabb")
    )
    dataset = read(path, sequence="s", time="t")
    assert carried(dataset) == {"s": ["02", "01"]}
    new = read_new_rows(str(path), file_config(path), dataset, ["y"]).carried
    assert {name: [one.names[code] for code in one.codes] for name, one in new.items()} == {
        "s": ["02", "01"],
        "y": ["a", "b"],
    }
