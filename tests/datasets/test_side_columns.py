"""Weights, times, subgroups, test parts and the amounts that costs name."""

import numpy as np
import pandas as pd
import pytest
from data_support import file_config, loader_config, option, roles, table, written

from prexp.core.errors import UsageError
from prexp.datasets import Wanted, frame_from_inputs, inputs_from_frame, load, read_inputs

COLUMNS = {
    "x": [0.5, 1.5, 2.5, 3.5],
    "w": [1, 0, 2.5, 1],
    "ward": ["010", "", "1.10", "010"],
    "amount": [10.5, 20, -3, 0],
    "day": ["2024-01-02", "2024-01-01 12:00", "2024-03-01", "2024-01-02"],
    "y": list("abab"),
}
AMOUNT = Wanted(amounts=("Amount",))


def read(folder, wanted=AMOUNT, changed=None, raw=False, **keys):
    path = table(folder / "data.csv", **COLUMNS | (changed or {}))
    return load(file_config(path, **keys), "classes", raw, wanted=wanted)


def names(levels):
    return [levels.names[code] for code in levels.codes]


@pytest.mark.parametrize("drop", [[], ["ward", "amount", "w", "day"]])
def test_each_column_is_read_from_both_files_whether_or_not_it_is_dropped(tmp_path, drop):
    test = table(tmp_path / "test.csv", **dict(reversed(COLUMNS.items())))
    dataset = read(tmp_path, weight="w", subgroups="ward", time="day", drop=drop, test_path=test)
    assert dataset.weights.tolist() == COLUMNS["w"] * 2
    assert dataset.inputs.amounts["Amount"].tolist() == COLUMNS["amount"] * 2
    assert names(dataset.subgroups["ward"]) == ["010", "(missing)", "1.10", "010"] * 2
    assert dataset.subgroups["ward"].names == ("1.10", "010", "(missing)")
    assert dataset.times.tolist() == [pd.Timestamp(day) for day in COLUMNS["day"]] * 2
    inputs = [column.name for column in dataset.columns if column.is_input]
    assert inputs == (["x"] if drop else ["x", "ward", "amount"])


def test_loaders_and_generated_data_take_the_same_keys():
    config = loader_config(weight="w", subgroups=["ward"], time="day")
    dataset = load(config, "classes", loader=lambda: pd.DataFrame(COLUMNS), wanted=AMOUNT)
    assert dataset.weights.tolist() == COLUMNS["w"]
    assert dataset.inputs.amounts["Amount"].tolist() == COLUMNS["amount"]
    tags = load(option("tags", time="x0", drop=["x1"]), "labels", wanted=Wanted(amounts=("x1",)))
    plain = load(option("tags"), "labels").inputs.numbers
    np.testing.assert_array_equal(np.c_[tags.times, tags.inputs.amounts["x1"], tags.inputs.numbers], plain)


def test_the_digest_covers_all_but_the_amounts(tmp_path):
    assert read(tmp_path).digest == read(tmp_path, Wanted()).digest
    other = {"w": [1, 1, 2, 1], "ward": list("pqpp"), "day": [4, 3, 2, 1]}
    uses = [{"weight": "w"}, {"subgroups": "ward"}, {"time": "day"}, {"wanted": Wanted(parts=("w",))}]
    for keys in [{}, *uses]:
        first = read(tmp_path, drop=list(other), **keys)
        assert (first.digest != read(tmp_path, changed=other, drop=list(other), **keys).digest) == bool(keys)


@pytest.mark.parametrize(
    ("changed", "keys", "message"),
    [
        ({"w": [1, "", 1, 1]}, {"weight": "w"}, "dataset.weight: .* row 2 is empty"),
        ({"w": [1, 1, -2, 1]}, {"weight": "w"}, "dataset.weight: .* row 3 is negative"),
        ({"w": [1, 1, "inf", 1]}, {"weight": "w"}, "dataset.weight: .* row 3 holds 'inf'"),
        ({"w": [0, 0, 0, 0]}, {"weight": "w"}, "0 in every row. Give"),
        ({"w": [1, 0, 1, 0]}, {"weight": "w"}, "every row of the class 'b'"),
        ({}, {"weight": "0:2"}, "dataset.weight names 2 columns"),
        ({"amount": [1, 2, "", 3]}, {}, "cost.matrix: .* row 3 is empty"),
        ({"amount": list("pqpq")}, {}, "cost.matrix: .* row 1 holds 'p'"),
        ({}, {"wanted": Wanted(amounts=("amont",))}, "cost.matrix: .* no column 'amont'.*amount"),
        ({}, {"wanted": Wanted(amounts=("y",))}, "cost.matrix names the column 'y', which is the target"),
        ({}, {"subgroups": "y"}, "dataset.subgroups names the column 'y', which is the target"),
        ({}, {"wanted": Wanted(parts=("ward",))}, "splitter.column: .* row 2 is empty"),
        ({}, {"time": "ward"}, "row 2: the time is empty"),
        ({"day": list("pqpq")}, {"time": "day"}, "dataset.time: .* neither dates nor numbers"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(tmp_path, changed, keys, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, changed=changed, **keys)


def test_too_many_subgroups_are_refused():
    with pytest.raises(UsageError, match=r"200 values, past the limit of 100\. Put them in bands"):
        load(option("sine", rows=200, subgroups=["x"]), "values")


@pytest.mark.parametrize(
    ("times", "keys", "hours"),
    [
        (["9:30", "10:30"], {}, 1),
        (["2023-12", "2024-01"], {}, 31 * 24),
        ([20240131, 20240201], {"date_format": "%Y%m%d"}, 24),
        (["2024-01-01T10:00+02:00", "2024-01-01T09:00Z"], {}, 1),
    ],
)
def test_times_as_people_write_them(tmp_path, times, keys, hours):
    found = read(tmp_path, changed={"day": times * 2}, time="day", **keys).times
    assert found[1] - found[0] == np.timedelta64(hours, "h")


@pytest.mark.parametrize("raw", [False, True])
def test_new_data_gives_the_amounts_of_a_dropped_column(tmp_path, raw):
    dataset = read(tmp_path, raw=raw, drop=["amount"], weight="w", time="day")
    frame = frame_from_inputs(dataset.inputs, dataset.columns)
    assert list(frame) == ["x", "ward", "amount"]
    assert inputs_from_frame(frame, dataset.columns, None).amounts["Amount"].tolist() == COLUMNS["amount"]
    path = written(tmp_path / "new.csv", "AMOUNT,x,ward\n$7.50,1,2\n")
    assert read_inputs(str(path), file_config(path), dataset.columns, None).amounts["Amount"] == [7.5]
    with pytest.raises(UsageError, match=r"'amount' \(which cost.matrix names\)"):
        inputs_from_frame(frame.drop(columns="amount"), dataset.columns, None)


def test_new_data_gives_its_groups_if_it_has_their_column(tmp_path):
    dataset = read(
        tmp_path, changed={"ward": ["S1_a", "S1_b", "S2_a", "S3_a"]}, group="ward", group_pattern="S."
    )
    frame = pd.DataFrame(COLUMNS | {"ward": ["S7_a", "", "S7_b", ""]})
    groups = inputs_from_frame(frame, dataset.columns, None).groups
    assert groups[0] == groups[2] and len(set(groups)) == 3
    assert inputs_from_frame(frame.drop(columns="ward"), dataset.columns, None).groups is None


def test_a_long_table_has_one_value_for_each_sequence(tmp_path):
    steps = {"s": list("ppqq"), "w": [2, 2, 3, 3], "amount": [5, 5, 6, 6], "y": list("aabb")}
    keys = {"sequence": "s", "weight": "w", "target": "y", "drop": ["ward", "amount", "day"]}
    dataset = read(tmp_path, changed=steps, **keys)
    assert dataset.weights.tolist() == [2, 3]
    assert roles(dataset)["x"] == "channel"
    for frame in (frame_from_inputs(dataset.inputs, dataset.columns), pd.DataFrame(COLUMNS | steps)):
        assert inputs_from_frame(frame, dataset.columns, None).amounts["Amount"].tolist() == [5, 6]
    with pytest.raises(UsageError, match="changes within the sequence 'q'"):
        read(tmp_path, changed=steps | {"w": [2, 2, 3, 4]}, **keys)
