"""From lines and their transcripts to a Dataset with a row for each piece."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from prexp.core import limits
from prexp.core.dataset import GAP, Column, Dataset, Inputs, Levels, Lines, object_array
from prexp.core.digests import digest
from prexp.core.errors import UsageError, counted
from prexp.core.schema.line_keys import Cutting, LineData, PlateData
from prexp.datasets import naming
from prexp.datasets.columns.side_columns import Wanted
from prexp.datasets.lines.cutting import Cut, cut
from prexp.datasets.lines.images import LineTable, line_table
from prexp.datasets.lines.plates import plates
from prexp.datasets.sheet import Words, numbered

_MANY_CUT_WRONGLY = 0.2


def load_lines(config: LineData | PlateData, raw: bool, wanted: Wanted) -> Dataset:
    if raw:
        raise UsageError("preprocess=raw gives a table to its steps, but this data is images. Use another.")
    if isinstance(config, PlateData):
        if wanted.parts:
            raise UsageError("splitter=column needs a column, and dataset=plates has none. Use another.")
        images, texts = zip(*plates(config.rows, config.seed), strict=True)
        return _dataset("plates", _cuts(images, config, config.rows), texts)
    files = {"dataset.path": config.path, "dataset.test_path": config.test_path}
    tables = [line_table(path, key, config) for key, path in files.items() if path is not None]
    targets = [_target(table, config, wanted) for table in tables]
    transcripts = [
        text for table, target in zip(tables, targets, strict=True) for text in table.texts(target)
    ]
    notes = [note for table in tables for note in table.sheet.notes]
    if not config.target and len(columns := tables[0].sheet.names) > 2:
        notes.append(f"The transcripts are the column '{columns[targets[0]]}' (dataset.target).")
    groups = _column(tables, config.group, "dataset.group") if config.group else None
    parts = {name: _column(tables, name, "splitter.column") for name in wanted.parts}
    cuts = _cuts((image for table in tables for image in table.images()), config, len(transcripts))
    dataset = _dataset(config.name or Path(config.path).name.partition(".")[0], cuts, transcripts, groups)
    line = np.asarray(dataset.inputs.groups)
    names = Words.of(name for table in tables for name in table.texts(table.image))
    _check_apart(cuts, tables[0].sheet.rows, names)
    return replace(
        dataset,
        notes=(*notes, *dataset.notes),
        test_start=int(np.searchsorted(line, tables[0].sheet.rows)) if len(tables) > 1 else None,
        parts={name: Levels(part.codes[line], part.names) for name, part in parts.items()},
        identifiers={"image": Levels(names.codes[line], tuple(names.levels))},
    )


def line_inputs(images: Iterable[Image.Image], keys: Cutting) -> Inputs:
    """Of new lines."""
    return _inputs([cut(image, keys) for image in images])


def _cuts(images: Iterable[Image.Image], keys: Cutting, count: int) -> list[Cut]:
    cuts, pieces = [], count
    for image in images:
        limits.check_dense(pieces, keys.image_size**2, "The characters", "Lower dataset.image_size.")
        cuts.append(cut(image, keys))
        pieces += len(cuts[-1].pieces) - 1
    return cuts


def _target(table: LineTable, config: LineData, wanted: Wanted) -> int:
    sheet = table.sheet
    if config.target:
        return naming.only_one(naming.find(config.target, sheet, "dataset.target"), "dataset.target")
    named = [
        place for name in (config.group, *wanted.parts) if name for place in naming.matches(name, sheet.names)
    ]
    others = [place for place in range(len(sheet.names)) if place not in (table.image, *named)]
    if not others:
        raise UsageError(f"{sheet.source} has no column of transcripts. Add one, with each line's text.")
    return others[-1]


def _column(tables: Sequence[LineTable], name: str, key: str) -> Levels:
    texts = []
    for table in tables:
        position = naming.only_one(naming.find(name, table.sheet, key), key)
        if "" in (own := table.texts(position)):
            raise UsageError(f"{key}: {table.sheet.where(position, own.index('') + 1)} is empty. Fill it in.")
        texts += own
    codes = {text: code for code, text in enumerate(naming.in_natural_order(list(set(texts))))}
    return Levels(np.array([codes[text] for text in texts]), tuple(codes))


def _inputs(cuts: Sequence[Cut]) -> Inputs:
    """Positions count from 1. A line without ink gets one blank row at 0, so that it is still answered."""
    shape = cuts[0].pieces.shape[1:]
    pieces = [one.pieces if len(one.pieces) else np.zeros((1, *shape), np.uint8) for one in cuts]
    positions = np.concatenate(
        [np.arange(1, len(one.pieces) + 1) if len(one.pieces) else [0] for one in cuts]
    )
    pixels = np.concatenate(pieces).reshape(len(positions), -1).astype(float)
    return replace(
        Inputs.of(len(pixels), pixels, image_shape=shape),
        groups=np.repeat(np.arange(len(cuts)), [len(own) for own in pieces]),
        positions=positions[:, None].astype(float),
    )


def _dataset(name: str, cuts: Sequence[Cut], texts: Sequence[str], groups: Levels | None = None) -> Dataset:
    transcripts = ["".join(unicodedata.normalize("NFC", text).split()) for text in texts]
    classes = sorted(set("".join(transcripts)))
    if not 2 <= len(classes) <= limits.CLASSES:
        raise UsageError(
            f"The transcripts have {counted(len(classes), 'different character')}, and need from 2 to "
            f"{limits.CLASSES:,}. Name their column in dataset.target."
        )
    codes = {character: code for code, character in enumerate(classes)}
    targets = [_targets(text, len(one.pieces), codes) for text, one in zip(transcripts, cuts, strict=True)]
    notes, alerts = _findings(len(cuts), sum(map(bool, transcripts)), sum(own[0] != GAP for own in targets))
    inputs = _inputs(cuts)
    return Dataset(
        name,
        inputs,
        np.concatenate(targets),
        tuple(classes),
        tuple(Column(pixel, "number") for pixel in numbered(inputs.numbers.shape[1], "pixel_")),
        _kept_together(cuts, groups)[inputs.groups],
        notes=notes,
        alerts=alerts,
        lines=Lines(object_array(transcripts), [one.preview for one in cuts], [one.boxes for one in cuts]),
    )


def _targets(transcript: str, pieces: int, codes: dict[str, int]) -> list[int]:
    """A line's pieces have classes only if they are as many as its characters."""
    if pieces and pieces == len(transcript):
        return [codes[character] for character in transcript]
    return [GAP] * max(1, pieces)


def _findings(lines: int, transcribed: int, fitting: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The notes and the alerts."""
    wrong = transcribed - fitting
    finding = (
        f"Cut into more or fewer pieces than their text has: {wrong:,} of {counted(transcribed, 'line')}."
    )
    cure = "Characters must not touch. Check dataset.target, dataset.ink, dataset.speck and dataset.gap."
    if fitting < 2:
        raise UsageError(f"{finding} {cure}")
    notes = [f"The rows are the pieces that were cut from {counted(lines, 'line')}."]
    if wrong:
        notes.append(f"{finding} They train nothing, and count as errors.")
    if transcribed < lines:
        notes.append(f"Left out: {counted(lines - transcribed, 'line')} with no transcript.")
    alerts = [f"Many lines are cut wrongly: see worst_lines.png. {cure}"]
    return tuple(notes), tuple(alerts if wrong > _MANY_CUT_WRONGLY * transcribed else ())


def _contents(cuts: Sequence[Cut]) -> np.ndarray:
    """A code for each line. Copies of an image have one, whatever their names."""
    return Words.of(digest(one.preview, one.pieces) for one in cuts).codes.astype(int)


def _check_apart(cuts: Sequence[Cut], test_start: int, names: Words) -> None:
    if test_start == len(cuts):
        return
    training, test = np.split(_contents(cuts), [test_start])
    if (seen := np.isin(test, training)).any():
        name = names.levels[names.codes[test_start + seen.argmax()]]
        raise UsageError(
            f"dataset.test_path has {counted(int(seen.sum()), 'image')} that dataset.path has too, such as "
            f"'{name}'. Keep each line in one of the two."
        )


def _kept_together(cuts: Sequence[Cut], groups: Levels | None) -> np.ndarray:
    """A code for each line, by which no split parts a group, or the copies of an image."""
    from scipy.sparse import coo_array, csgraph

    count, images = len(cuts), _contents(cuts)
    if groups is None:
        return images
    links = coo_array((np.ones(count), (images, count + groups.codes)), shape=(2 * count, 2 * count))
    return np.unique(csgraph.connected_components(links, directed=False)[1][images], return_inverse=True)[1]
