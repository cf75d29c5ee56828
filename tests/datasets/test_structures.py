import networkx
import numpy as np
import pytest
from data_support import assert_same_inputs, file_config, labels, read, table, written
from PIL import Image

from prexp.core.dataset import Graph
from prexp.core.errors import UsageError
from prexp.datasets import read_inputs

TS = (
    "# a comment\n@problemName toy\n@classLabel true up down\n@data\n1,?,3:4,5,6:up\n\n2,1,NaN:0,0,NaN:down\n"
)
SEQUENCES = [[[1, 4], [2, 5], [3, 6]], [[2, 0], [1, 0]]]
GRAPHS = [Graph(("C", "O", "C"), ((0, 1), (1, 2))), Graph(("N", "C"), ((0, 1),))]


def test_ts(tmp_path):
    dataset = read(written(tmp_path / "data.ts", TS))
    assert [steps.tolist() for steps in dataset.inputs.objects] == SEQUENCES
    assert labels(dataset) == ["up", "down"] and dataset.notes == ("1 gap interpolated.",)
    with pytest.raises(UsageError, match="data row 3 is a sequence of 1 channel"):
        read(written(tmp_path / "data.ts", TS + "1,2:up\n"))
    with pytest.raises(UsageError, match="line 8"):
        read(written(tmp_path / "data.ts", TS + "1,x:1,2:up\n"))


@pytest.mark.parametrize("times", [[10, 2, 9, 1, 11], [f"2024-01-{day:02}" for day in (10, 2, 9, 1, 11)]])
def test_a_long_table_in_any_order(tmp_path, times):
    columns = {"take": list("zazaz"), "t": times, "u": ["", 1, 1, 2, 3], "v": [5, 0, 4, 0, 6]}
    path = table(tmp_path / "data.csv", **columns, who=list("pqpqp"), y=["up", "down"] * 2 + ["up"])
    keys = {"sequence": "take", "time": "t", "group": "who"}
    dataset = read(path, **keys)
    assert [steps.tolist() for steps in dataset.inputs.objects] == SEQUENCES
    assert labels(dataset) == ["up", "down"] and dataset.groups.tolist() == [0, 1]
    assert read(path, test_path=path, **keys).test_start == 2
    new = table(tmp_path / "new.csv", **columns)
    assert_same_inputs(
        read_inputs(str(new), file_config(path, **keys), dataset.columns, None), dataset.inputs
    )
    with pytest.raises(UsageError, match="changes within the sequence 'z'"):
        read(table(path, **columns, who=list("pqpqp"), y=list("ababb")), **keys)


def test_tu(tmp_path):
    parts = {"A": "1, 2\n2, 1\n3, 2\n4, 5\n", "graph_indicator": "1\n1\n1\n2\n2\n", "graph_labels": "1\n-1\n"}
    for part, content in (parts | {"node_labels": "C\nO\nC\nN\nC\n"}).items():
        written(tmp_path / f"TOY_{part}.txt", content)
    assert list(read(tmp_path).inputs.objects) == GRAPHS and labels(read(tmp_path)) == ["1", "-1"]
    written(tmp_path / "TOY_A.txt", "1, 5\n")
    with pytest.raises(UsageError, match="within one graph"):
        read(tmp_path)


def test_graphml_in_folders_and_in_one_file(tmp_path):
    writer = networkx.readwrite.graphml.GraphMLWriter()
    for name, graph in zip("ab", GRAPHS, strict=True):
        network = graph.network()
        (tmp_path / "folders" / name).mkdir(parents=True)
        networkx.write_graphml(network, tmp_path / "folders" / name / "one.graphml")
        network.graph["class"] = name
        writer.add_graph_element(network)
    with (tmp_path / "all.graphml").open("wb") as stream:
        writer.dump(stream)
    for dataset in (read(tmp_path / "folders"), read(tmp_path / "all.graphml")):
        assert list(dataset.inputs.objects) == GRAPHS and labels(dataset) == ["a", "b"]


def test_images_in_a_folder_for_each_class(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 6, 5), np.uint8)
    for number, name in enumerate(["cat", "cat", "狗", "狗"]):
        (tmp_path / name).mkdir(exist_ok=True)
        Image.fromarray(pixels[number]).save(tmp_path / name / f"{number}.png")
    written(tmp_path / "cat" / "notes.txt", "no image")
    dataset = read(tmp_path)
    assert dataset.inputs.image_shape == (6, 5) and labels(dataset) == ["cat", "cat", "狗", "狗"]
    np.testing.assert_array_equal(dataset.inputs.numbers, pixels.reshape(4, -1))
    assert "cat/notes.txt" in dataset.notes[1]
    for path, rows in ((tmp_path / "狗", [2, 3]), (tmp_path / "cat" / "1.png", [1])):
        found = read_inputs(str(path), file_config(tmp_path), dataset.columns, (6, 5))
        assert_same_inputs(found, dataset.inputs.take(np.array(rows)))
    Image.new("RGB", (9, 20), (255, 0, 10)).save(tmp_path / "狗" / "9.png")
    mixed = read(tmp_path, image_size=4).inputs
    assert mixed.image_shape == (4, 4, 3) and mixed.numbers[-1].tolist() == [255, 0, 10] * 16
