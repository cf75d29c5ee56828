"""Every alert on the public tables in PREXP_REFERENCE_DATA and on the built-in sets, and how many are false.

Each set is read with its defaults, and divided by its test file or else into five shuffled folds, stratified
for classes. An alert is true if TRUE_ALERTS lists it. Each test part is also shown to the profile of its
training part as new data: whole, and as 100 draws each of 1, 3 and 10 rows. There, every alert is false.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import yaml
from pydantic import TypeAdapter
from sklearn.model_selection import KFold, StratifiedKFold

from prexp import datasets
from prexp.core import schema
from prexp.core.split import Split

CONF = Path(__file__).parents[1] / "conf" / "dataset"
FILES = {
    "optdigits.tra": {"test_path": "optdigits.tes"},
    "vowel.train": {"test_path": "vowel.test", "target": "y"},
    "german.data": {},
    "letter-recognition.data": {"target": 0},
    "mnist_5k.csv.gz": {},
    "adult.data": {"test_path": "adult.test"},
    "titanic.csv": {"target": "Survived"},
    "penguins.csv": {"target": "species"},
    "winequality-red.csv": {},
    "iris.data": {},
    "watermelon_3_utf8.csv": {},
    "西瓜数据集3.0_gbk.csv": {},
    "parkinsons.data": {"target": "status"},
    "Raisin_Dataset.xlsx": {},
    "heart_scale": {},
    "heart_cleveland.csv": {},
    "ORL.mat": {},
    "labor.arff": {},
    "weather.numeric.arff": {},
    "emotions-train.arff": {"test_path": "emotions-test.arff", "target": "-6:"},
    "medical-train.arff": {"target": "-45:"},
    "SMSSpamCollection": {"target": 0},
    "JapaneseVowels_TRAIN.ts": {"test_path": "JapaneseVowels_TEST.ts"},
    "promoters.data": {"target": 0},
    "MUTAG": {},
    "ocr_letters.csv.gz": {},
    "indian_pines.parquet": {},
}
# Words of the alert, for facts that the data's own description states.
TRUE_ALERTS = {
    "parkinsons.data": "'name' looks like a subject id: 32 values",
    "ocr_letters.csv.gz": "'word' looks like a subject id: 6,877 values",
}
# This alert is a count. Whether such rows are copies or chance, the data does not say.
TWINS = "have the same inputs as a training row"


def configs(folder):
    for name, keys in FILES.items():
        paths = {"path": str(folder / name)}
        if "test_path" in keys:
            paths["test_path"] = str(folder / keys["test_path"])
        yield name, schema.FileData(source="file", **keys | paths)
    for path in sorted(CONF.glob("*.yaml")):
        keys = yaml.safe_load(path.read_text("utf-8"))
        if keys["source"] in ("builtin", "synthetic", "gaussians"):
            yield path.stem, TypeAdapter(schema.DataConfig).validate_python(keys)


def kind_of(name, config):
    if datasets.has_several_targets(config):
        return "labels"
    return "values" if name in ("sine", "diabetes") else "classes"


def splits_of(dataset, kind):
    rows = np.flatnonzero(dataset.labelled)
    if dataset.test_start is not None:
        return [Split(0, rows[rows >= dataset.test_start], rows[rows < dataset.test_start])]
    folds = StratifiedKFold if kind == "classes" else KFold
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than folds
        parts = list(folds(5, shuffle=True, random_state=0).split(rows, dataset.targets[rows]))
    return [Split(0, rows[test], rows[train]) for train, test in parts]


def alerts_on_held_out_rows(dataset, split):
    """A list of alerts for each batch."""
    random = np.random.default_rng(0)
    profile = datasets.Profile.of(dataset.inputs.take(split.train), dataset.columns)
    batches = [split.test]
    for size in (1, 3, 10):
        batches += [random.permutation(split.test)[:size] for _ in range(100)]
    return [profile.alerts(dataset.inputs.take(rows)) for rows in batches]


def main():
    if "PREXP_REFERENCE_DATA" not in os.environ:
        sys.exit("Set PREXP_REFERENCE_DATA to the folder of public data files.")
    verdicts = []
    batches = []
    sets = list(configs(Path(os.environ["PREXP_REFERENCE_DATA"])))
    for name, config in sets:
        kind = kind_of(name, config)
        dataset = datasets.load(config, kind)
        splits = splits_of(dataset, kind)
        print(f"{name}: {datasets.roles_in_brief(dataset)}")
        for alert in (*dataset.alerts, *datasets.split_alerts(dataset, splits)):
            if TWINS in alert:
                verdicts.append("count")
            elif name in TRUE_ALERTS and TRUE_ALERTS[name] in alert:
                verdicts.append("true")
            else:
                verdicts.append("FALSE")
            print(f"    {verdicts[-1]}: {alert}")
        found = alerts_on_held_out_rows(dataset, splits[0])
        for alert in sorted({alert for alerts in found for alert in alerts}):
            print(f"    FALSE, on held-out rows: {alert}")
        batches += found
    print(
        f"\n{len(sets)} data sets: {verdicts.count('FALSE')} false alerts, "
        f"{verdicts.count('true')} true ones, and {verdicts.count('count')} counts of equal rows.\n"
        f"{sum(map(bool, batches))} of {len(batches):,} batches of held-out rows got an alert."
    )


if __name__ == "__main__":
    main()
