"""Finds a pretrained model's files, in a folder or on the Hugging Face Hub, at one revision."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from prexp.core.digests import digest
from prexp.core.errors import UsageError, listing, reason

# Settings, vocabularies and weights. Neither code nor pickles are fetched, since both can run code.
_PATTERNS = ("*.json", "*.txt", "*.model", "*.codes", "model.safetensors", "model-*.safetensors")
_OF_A_FOLDER = "files-"  # how a folder's revision begins
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls", "lasttoken": "lasttoken"}
_SIGNS = {
    "texts": ("tokenizer.json", "tokenizer_config.json", "vocab.*"),
    "images": ("preprocessor_config.json", "processor_config.json"),
}


def is_in_a_folder(model: str, revision: str | None) -> bool:
    """A recorded revision says which it was, whatever folders there are today."""
    if revision:
        return revision.startswith(_OF_A_FOLDER)
    return Path(model).expanduser().is_dir() or model.startswith((".", "~")) or Path(model).is_absolute()


def fixed_revision(model: str, revision: str | None) -> str:
    """The commit that a branch or tag is at; for a folder, the digest of its files."""
    if is_in_a_folder(model, revision):
        return revision or _revision_of(_folder(model))
    from huggingface_hub import resolve_revision

    with _explaining_the_hub(model, revision):
        return resolve_revision(model, revision=revision).resolved


def _folder(model: str) -> Path:
    folder = Path(model).expanduser().resolve()
    if not folder.is_dir():
        raise UsageError(f"There is no folder {model}. Set preprocess.model to where the model is.")
    return folder


def _revision_of(folder: Path) -> str:
    contents = {}
    for path in {path for pattern in (*_PATTERNS, "*/config.json") for path in folder.glob(pattern)}:
        with path.open("rb") as file:
            contents[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return _OF_A_FOLDER + digest(contents)


@contextmanager
def _explaining_the_hub(model: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # those of the client and of its HTTP library have no base in common
        at = f" at the revision {revision}" if revision else ""
        raise UsageError(
            f"preprocess.model: the Hugging Face Hub did not give '{model}'{at}. Check the name and the "
            f"connection, or name a folder, with no revision. ({reason(error)[:200]})"
        ) from error


@dataclass(frozen=True)
class ModelFiles:
    name: str  # on the Hub, or its folder in full
    folder: Path

    @classmethod
    def of(cls, model: str, revision: str) -> Self:
        """`revision` is a fixed one. What the Hub's own cache lacks is downloaded."""
        if is_in_a_folder(model, revision):
            folder = _folder(model)
            if _revision_of(folder) != revision:
                raise UsageError(
                    f"The model in {model} has changed: it is no longer the revision {revision}. "
                    "Set preprocess.model to a copy of it as it was, or run the job anew."
                )
            return cls(str(folder), folder)
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import tqdm

        class OnlyForAWait(tqdm):
            def __init__(self, *arguments: object, **options: object) -> None:
                super().__init__(*arguments, **options | {"leave": False, "delay": 1})

        with _explaining_the_hub(model, revision):
            snapshot = snapshot_download(
                model, revision=revision, allow_patterns=list(_PATTERNS), tqdm_class=OnlyForAWait
            )
        return cls(model, Path(snapshot))

    def check(self, items: Literal["texts", "images"]) -> None:
        """Refuses what can be known to be unfit without loading it."""
        if not (config := self.settings("config.json")):
            raise self.refusal("has no config.json")
        if not any(self.folder.glob("model*.safetensors")):
            raise self.refusal("has no model.safetensors, and weights in other formats can run code")
        if "quantization_config" in config:
            raise self.refusal("is quantised, and so needs code from outside transformers")
        if not any(path for pattern in _SIGNS[items] for path in self.folder.glob(pattern)):
            raise self.refusal(f"does not take {items}, since it has no {_SIGNS[items][0]}")
        if others := self.modules.keys() - {"Transformer", "Pooling", "Normalize"}:
            raise self.refusal(f"ends in layers that prexp does not apply ({listing(sorted(others))})")
        if self.pooling not in _POOLINGS.values():
            raise self.refusal(f"pools its tokens in a way that prexp does not ({self.pooling})")

    def refusal(self, fault: str) -> UsageError:
        return UsageError(f"preprocess.model: {self.name} {fault}. Choose another model.")

    def settings(self, file: str) -> Any:
        """What a JSON file holds. Empty where there is no such file."""
        path = self.folder / file
        try:
            return json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise self.refusal(f"has a damaged {file}") from error

    @property
    def modules(self) -> dict[str, str]:
        """For a model of sentence-transformers: the folder of each of its stages, by the stage's class."""
        return {one["type"].rpartition(".")[2]: one["path"] for one in self.settings("modules.json")}

    @property
    def pooling(self) -> str:
        """How the model's makers make one vector of a text's tokens. Where they do not say, the mean."""
        if "Pooling" not in self.modules:
            return "mean"
        stated = self.settings(f"{self.modules['Pooling']}/config.json")
        ticked = [key.removeprefix("pooling_mode_") for key in stated if "_mode_" in key and stated[key]]
        return str(stated.get("pooling_mode") or " and ".join(_POOLINGS.get(one, one) for one in ticked))
