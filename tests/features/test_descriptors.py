"""Costly features are computed once, and the cache changes none of them."""

import numpy as np
import pytest
from operations_support import UNTRACKED, latest_jobs, ok
from skimage.feature import hog

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.disk_cache import DiskCache
from prexp.features.descriptors import VectorStore
from prexp.features.gradients import HogDescriptor

PIXELS = np.random.default_rng(0).uniform(0, 255, (90, 96))


@pytest.fixture
def described(tmp_path, monkeypatch):
    """In a new store each time. Gives the features, and how many images had to be described."""
    original, counts = HogDescriptor.vectors, []
    monkeypatch.setattr(
        HogDescriptor, "vectors", lambda self, items: counts.append(len(items)) or original(self, items)
    )

    def describe(rows, shape=(8, 12), orientations=4):
        counts.clear()
        store = VectorStore(HogDescriptor(schema.Hog(orientations=orientations, cells=2)))
        inputs = Inputs.of(len(rows), PIXELS[rows], image_shape=shape)
        return store.described(inputs, DiskCache(tmp_path, 1 << 24)).numbers, sum(counts)

    return describe


def test_only_what_is_new_is_described_and_each_row_gets_its_own_features(described):
    direct = np.array([hog(row.reshape(8, 12), 4, (4, 6), (2, 2)) for row in PIXELS])
    for rows, new in (([*range(60), 3, 3], 60), (list(range(89, 40, -1)), 30), (list(range(90)), 0)):
        features, count = described(rows)
        np.testing.assert_array_equal(features, direct[rows])
        assert count == new


def test_another_setting_or_shape_and_a_damaged_entry_are_described_again(described, tmp_path):
    features, _ = described([0, 1])
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[:-40])
    again, count = described([0, 1])
    assert (count, again.tolist()) == (2, features.tolist())
    assert described([0, 1], orientations=5)[1] == described([0, 1], shape=(12, 8))[1] == 2


def test_the_output_says_what_was_reused(command, study):
    images = ["dataset=shapes", "dataset.rows=30", "preprocess=hog", *UNTRACKED]
    assert "HOG features: 30 computed, 0 reused" in ok(command(*images))
    assert "HOG features: 0 computed, 30 reused" in ok(command(*images, "classifier=lda"))
    (cached,) = latest_jobs(study)
    assert "identical" in ok(command("reproduce", cached.folder))
    assert "HOG features: 30 computed, 0 reused" in ok(command(*images, "cache=false"))
