"""Generated number plates: worn, unevenly lit, and now and then with characters that touch."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from prexp.datasets.synthetic.glyphs import glyph

_LETTERS, _DIGITS = list("ABDGHMNORS"), list("0123456789")
_CARS = 30
_DOT = 3  # pixels
_HEIGHT = 7 * _DOT + 12


def register() -> list[str]:
    """The plates of all the cars, whatever the seed."""
    random = np.random.RandomState(0)
    drawn = [
        [*random.choice(_LETTERS, 2), *random.choice(_DIGITS, random.randint(3, 5))] for _ in range(_CARS)
    ]
    return ["".join(characters) for characters in drawn]


def plates(count: int, seed: int) -> Iterator[tuple[Image.Image, str]]:
    random, cars = np.random.RandomState(seed), register()
    for car in random.randint(len(cars), size=count):
        yield _photograph(cars[car], random), cars[car]


def save_plates(folder: str, count: int, seed: int = 0) -> None:
    """The data of `dataset=plates` as files to practise on: images, transcripts.csv and register.txt."""
    Path(folder).mkdir(parents=True)
    rows = [("image", "text")]
    for number, (image, text) in enumerate(plates(count, seed)):
        rows.append((f"{number:05d}.png", text))
        image.save(Path(folder, rows[-1][0]))
    with Path(folder, "transcripts.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    Path(folder, "register.txt").write_text("\n".join(register()) + "\n")


def _photograph(text: str, random: np.random.RandomState) -> Image.Image:
    parts = [np.zeros((_HEIGHT, 5))]
    for character in text:
        dots = glyph(character)
        worn = np.where(dots, random.rand(7, 5) > 0.07, random.rand(7, 5) < 0.15)
        above = random.randint(4, 9)
        parts.append(np.pad(np.kron(worn, np.ones((_DOT, _DOT))), ((above, 12 - above), (0, 0))))
        parts.append(np.zeros((_HEIGHT, 0 if random.rand() < 0.005 else random.randint(6, 9))))
    ink = ndimage.gaussian_filter(np.hstack([*parts, parts[0]]), 0.8)
    left, right = random.uniform(150, 240, 2)
    light = np.linspace(left, right, ink.shape[1])
    pixels = light * (1 - 0.75 * ink) + random.normal(0, 6, ink.shape)
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))
