"""Generated tables whose rows say something about their neighbours."""

import math

import numpy as np

from prexp.datasets.synthetic.glyphs import glyph

Columns = dict[str, np.ndarray | list[str]]
_WORDS = (
    "and are but can for had her not one our the was you "
    "been from have here more much only over some than that them then they this time very were what when "
    "with word work about after again could every first found great house large never other place right "
    "shall small sound still their there these thing think three under water where which world would"
)
VOCABULARY = _WORDS.split()
_COVERS = ("forest", "maize", "meadow", "water", "wheat")
_BANDS = 6


def words(rows: int, random: np.random.RandomState) -> Columns:
    """Common English words, a row for each letter, which is 7 × 5 dots under heavy noise."""
    spelt: list[str] = []
    left = rows
    while left:
        spelt.append(VOCABULARY[random.randint(len(VOCABULARY))][:left])
        left -= len(spelt[-1])
    letters = list("".join(spelt))
    shapes = {letter: glyph(letter).ravel() for letter in set(letters)}
    dots = np.array([shapes[letter] for letter in letters]) + random.normal(0, 0.95, (rows, 35))
    return {
        "word": np.repeat(np.arange(len(spelt)), [len(word) for word in spelt]),
        "position": np.concatenate([np.arange(len(word)) for word in spelt]),
        **{f"dot_{place}": column.round(2) for place, column in enumerate(dots.T)},
        "letter": letters,
    }


def field(rows: int, random: np.random.RandomState) -> Columns:
    """A square scene of plots of land, a row for each pixel, with noisy spectral bands."""
    from scipy.spatial import KDTree

    side = math.ceil(math.sqrt(rows))
    down, across = np.divmod(np.arange(rows), side)
    centres = random.uniform(0, side, (max(len(_COVERS), rows // 150), 2))
    cover = KDTree(centres).query(np.column_stack([down, across]))[1] % len(_COVERS)
    bands = 1.7 * np.eye(_BANDS)[cover] + random.normal(3, 1, (rows, _BANDS))
    return {
        "row": down,
        "column": across,
        **{f"band_{place}": column.round(2) for place, column in enumerate(bands.T)},
        "cover": np.array(_COVERS)[cover],
    }
