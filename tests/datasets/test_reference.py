import numpy as np
import pytest
from data_support import assert_same_inputs, labels, read

# The file, its keys, and its rows, classes and input columns.
FILES = [
    ("optdigits.tra", {"test_path": "optdigits.tes"}, (3823 + 1797, 10, 64)),
    ("vowel.train", {"test_path": "vowel.test", "target": "y"}, (528 + 462, 11, 10)),
    ("german.data", {}, (1000, 2, 20)),
    ("letter-recognition.data", {"target": 0}, (20000, 26, 16)),
    ("mnist_5k.csv.gz", {}, (5000, 10, 784)),
    ("adult.data", {"test_path": "adult.test"}, (32561 + 16281, 2, 14)),
    ("titanic.csv", {"target": "Survived"}, (891, 2, 8)),
    ("penguins.csv", {"target": "species"}, (344, 3, 7)),
    ("winequality-red.csv", {}, (1599, 6, 11)),
    ("iris.data", {}, (150, 3, 4)),
    ("parkinsons.data", {"target": "status"}, (195, 2, 22)),
    ("Raisin_Dataset.xlsx", {}, (900, 2, 7)),
    ("heart_scale", {}, (270, 2, 13)),
    ("ORL.mat", {}, (400, 40, 1024)),
    ("labor.arff", {}, (57, 2, 16)),
    ("weather.numeric.arff", {}, (14, 2, 4)),
    ("emotions-train.arff", {"test_path": "emotions-test.arff", "target": "-6:"}, (391 + 202, 6, 72)),
    ("medical-train.arff", {"target": "-45:"}, (333, 45, 1449)),
    ("SMSSpamCollection", {"target": 0}, (5574, 2, 1)),
    ("JapaneseVowels_TRAIN.ts", {"test_path": "JapaneseVowels_TEST.ts"}, (270 + 370, 9, 0)),
    ("promoters.data", {"target": 0}, (106, 2, 1)),
    ("MUTAG", {}, (188, 2, 0)),
]


@pytest.mark.parametrize(("name", "keys", "sizes"), FILES, ids=[name for name, *_ in FILES])
def test_a_public_file_loads_as_it_is(reference, name, keys, sizes):
    keys = {key: reference / value if key == "test_path" else value for key, value in keys.items()}
    dataset = read(reference / name, "labels" if ":" in str(keys.get("target")) else "classes", **keys)
    assert (len(dataset), len(dataset.classes), sum(column.is_input for column in dataset.columns)) == sizes
    assert dataset.labelled.all()
    assert dataset.alerts == ()
    assert len(dataset.subjects) == (name == "parkinsons.data")


def test_both_watermelon_files_are_the_same_data(reference):
    one, other = read(reference / "watermelon_3_utf8.csv"), read(reference / "西瓜数据集3.0_gbk.csv")
    assert_same_inputs(one.inputs, other.inputs)
    assert len(one) == 17 and labels(one) == labels(other)


def test_the_subjects_of_parkinsons(reference):
    dataset = read(reference / "parkinsons.data", target="status", group="name", group_pattern=r"S\d+")
    assert len(np.unique(dataset.groups)) == 32
