"""JSON Lines and arrays of records."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from data_support import assert_same_inputs, file_config, labels, read, roles, written
from hypothesis import given, settings
from hypothesis import strategies as st

from prexp.core.errors import UsageError
from prexp.datasets import read_inputs

SIZES = np.random.default_rng(0).normal(size=(40, 2)).round(2)
KINDS = ["ash", "oak"] * 20
RECORDS = [
    {"height": height, "width": width, "kind": kind}
    for (height, width), kind in zip(SIZES.tolist(), KINDS, strict=True)
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


FORMS = {
    "trees.jsonlines": lines(RECORDS).encode(),
    "trees.jsonl": lines(RECORDS).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "trees.ndjson": lines(RECORDS).encode("utf-16"),
    "trees.jsonl.gz": gzip.compress(lines(RECORDS).encode()),
    "misnamed.csv": lines(RECORDS).encode(),
    "array.json": json.dumps(RECORDS).encode(),
    "indented.txt": json.dumps(RECORDS, indent=2).encode(),
    "quoted_numbers.jsonl": lines(
        [*RECORDS[:-1], {key: str(RECORDS[-1][key]) for key in RECORDS[0]}]
    ).encode(),
    "other_order.jsonl": lines([RECORDS[0], *(dict(reversed(one.items())) for one in RECORDS[1:])]).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form_gives_the_clean_result(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name])
    dataset = read(tmp_path / name)
    assert roles(dataset) == {"height": "number", "width": "number", "kind": "target"}
    np.testing.assert_array_equal(dataset.inputs.numbers, SIZES)
    assert labels(dataset) == KINDS


@pytest.mark.parametrize("text", [lines, json.dumps])
def test_nested_objects_and_lists(tmp_path, text):
    records = [
        {"leaf": {"size": {"cm": 1.5}, "seen": "1970-01-03"}, "vector": [0.5, 2], "tags": ["a"], "y": "007"},
        {"leaf": None, "vector": [1.5, 4.5], "tags": [], "y": "7a"},
    ]
    dataset = read(written(tmp_path / "data.json", text(records)))
    assert roles(dataset) == {
        **{"leaf.size.cm": "number", "leaf.seen": "date", "vector.0": "number", "vector.1": "number"},
        **{"tags": "dropped", "y": "target"},
    }
    np.testing.assert_array_equal(dataset.inputs.numbers, [[1.5, 2, 0.5, 2], [np.nan, np.nan, 1.5, 4.5]])
    assert labels(dataset) == ["007", "7a"] and any("'tags'" in note for note in dataset.notes)


@settings(max_examples=15)
@given(
    st.lists(
        st.fixed_dictionaries(
            {},
            optional={
                "n": st.none() | st.floats(-1e6, 1e6),
                "o": st.fixed_dictionaries({"w": st.none() | st.sampled_from(["p", "q, r", 'é"'])}),
            },
        ),
        max_size=6,
    )
)
def test_lines_and_arrays_read_as_the_csv_of_pandas(tmp_path_factory, others):
    folder = tmp_path_factory.mktemp("records")
    rows = [{"n": 0.5, "o": {"w": "p"}}, {"n": 1.5, "o": {"w": "p"}}, *others]
    records = [row | {"y": "ab"[place % 2]} for place, row in enumerate(rows)]
    pd.json_normalize(records).to_csv(folder / "data.csv", index=False)
    expected = read(folder / "data.csv", target="y", header=True)
    for text in (lines(records), json.dumps(records)):
        assert_same_inputs(read(written(folder / "data.json", text)).inputs, expected.inputs)


def test_a_key_that_some_records_add_is_not_taken_for_the_target(tmp_path):
    records = [*RECORDS[:30], *(record | {"remark": record["kind"][0]} for record in RECORDS[30:])]
    path = written(tmp_path / "data.jsonl", lines(records))
    with pytest.raises(UsageError, match=r"Name one in dataset\.target"):
        read(path)
    assert labels(read(path, target="kind")) == KINDS


def test_long_ids_stay_whole(tmp_path):
    records = [{"site": 2**64 - 1 - place % 4} | record for place, record in enumerate(RECORDS)]
    assert len(set(read(written(tmp_path / "data.jsonl", lines(records)), group="site").groups)) == 4


def test_one_record_can_be_predicted(tmp_path):
    path = written(tmp_path / "data.jsonl", lines(RECORDS))
    new = written(tmp_path / "new.json", '{"width": 2, "height": 1}')
    assert read_inputs(str(new), file_config(path), read(path).columns, None).numbers.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(RECORDS)[:-9], "line 40, character .* is not JSON"),
        (json.dumps({"data": RECORDS}), "JSON, but no table: it holds a single object"),
        (lines([[0.5, 1, "a"], [1.5, 2, "b"]] * 9), r"JSON, but no table: record 1 is \[0\.5"),
        (json.dumps([[0.5, 1, "a"], [1.5, 2, "b"]] * 9, indent=1), "JSON, but no table"),
    ],
)
def test_json_that_is_no_table(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(written(tmp_path / "data.txt", text))
