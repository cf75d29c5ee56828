"""Loads a million rows of JSON Lines and of CSV, against the libraries alone. Usage: reading.py [ROWS]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv, json

from prexp.core import schema
from prexp.datasets import load


def write(folder, rows):
    """Ten numbers, a category and a class."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 10)).round(5)).add_prefix("x")
    frame["region"] = random.choice(["north", "south", "east", "west"], rows)
    frame["kind"] = random.choice(["ash", "oak"], rows)
    frame.to_json(folder / "table.jsonl", orient="records", lines=True)
    frame.to_csv(folder / "table.csv", index=False)


def by_prexp(path):
    return load(schema.FileData(source="file", path=str(path)), "classes")


def cpu_seconds(read, path):
    """The median of three."""
    times = []
    for _ in range(3):
        started = time.process_time()
        read(path)
        times.append(time.process_time() - started)
    return sorted(times)[1]


def main(rows=1_000_000):
    print("| File | Size | prexp | pyarrow | Ratio |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), int(rows))
        for name, by_pyarrow in (("table.jsonl", json.read_json), ("table.csv", csv.read_csv)):
            path = Path(folder, name)
            own, peer = cpu_seconds(by_prexp, path), cpu_seconds(by_pyarrow, path)
            size = path.stat().st_size / 1e6
            print(f"| {name} | {size:.0f} MB | {own:.2f} s | {peer:.2f} s | {own / peer:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
