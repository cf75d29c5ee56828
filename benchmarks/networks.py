"""The figures and times of docs/networks.md. Usage: networks.py [gan] [sms] [gan_times] [embed_times]

The first two read mnist_5k.csv.gz and SMSSpamCollection from the folder that PREXP_REFERENCE_DATA names.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd

LEAST_GAIN, LEAST_SMS_ACCURACY = 0.08, 0.98


def reference(name):
    if "PREXP_REFERENCE_DATA" not in os.environ:
        sys.exit(f"Set PREXP_REFERENCE_DATA to the folder that has {name}.")
    return ["dataset=file", f"dataset.path={START / os.environ['PREXP_REFERENCE_DATA'] / name}"]


def run(title, *overrides):
    """Prints how long the whole command took. Gives its results and what it printed."""
    folder = tempfile.mkdtemp(dir=".")
    whole = [sys.executable, "-m", "prexp", "-m", *overrides, "tracking=none", "workers=1"]
    started, before = time.perf_counter(), processor_seconds()
    done = subprocess.run([*whole, f"hydra.sweep.dir={folder}"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    print(f"{title}: {time.perf_counter() - started:.1f} s, {processor_seconds() - before:.1f} s of CPU")
    return pd.read_csv(Path(folder, "results.csv")), done.stdout


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def gan():
    split = ["splitter=holdout", "splitter.test_size=1000", "supervision.hidden=0.975"]
    study = [*reference("mnist_5k.csv.gz"), "supervision=gan", "classifier=mlp", *split, "seed=0,1,2"]
    results, _ = run("MNIST, 100 labels, three seeds", *study)
    print(results[["seed", "accuracy", "supervised_accuracy"]].to_string(index=False))
    gain = (results.accuracy - results.supervised_accuracy).mean()
    print(f"The GAN's mean gain: {gain:.3f}")
    return gain >= LEAST_GAIN


def sms():
    study = [*reference("SMSSpamCollection"), "dataset.target=0", "preprocess=embed", "classifier=logistic"]
    results, _ = run("SMS, first run", *study)
    print(f"Accuracy: {results.accuracy[0]:.4f}")
    _, said = run("SMS, with another C", *study, "classifier.C=0.1")
    print(*(line for line in said.splitlines() if "embeddings:" in line))
    return results.accuracy[0] >= LEAST_SMS_ACCURACY and "embeddings: 0 computed" in said


def gan_times():
    for rows in (3000, 30_000):
        data = ["dataset=shapes", f"dataset.rows={rows}", "splitter=holdout", "classifier=mlp"]
        run(f"GAN, {rows:,} images", *data, "supervision=gan", "supervision.hidden=0.97")
    return True


def embed_times():
    for dataset, sizes in (("sentences", (300, 3000)), ("shapes", (20, 200))):
        for rows in sizes:
            data = [f"dataset={dataset}", f"dataset.rows={rows}", f"dataset.seed={rows}"]
            run(f"{rows:,} {dataset}, first run", *data, "preprocess=embed", "classifier=logistic")
            run("  with another C", *data, "preprocess=embed", "classifier=logistic", "classifier.C=0.1")
    return True


START = Path.cwd()
PARTS = {part.__name__: part for part in (gan, sms, gan_times, embed_times)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"There is no part {min(unknown)}. {__doc__}")
    with tempfile.TemporaryDirectory() as study, chdir(study):
        missed = [name for name in sys.argv[1:] or PARTS if not PARTS[name]()]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
