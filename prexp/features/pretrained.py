"""Runs a pretrained model. Importing this takes seconds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from prexp.core.errors import PrexpError, reason
from prexp.core.networks import best_device, one_torch_thread
from prexp.core.schema.encoding_keys import Embed
from prexp.features.descriptors import Item
from prexp.features.model_files import ModelFiles

_NO_CODE = {"trust_remote_code": False, "local_files_only": True}
_USUAL_TOKENS = 512  # for a model that states no limit


def embedded(config: Embed, items: Sequence[Item]) -> list[np.ndarray]:
    """One item at a time: in a batch, the others would change an item's padding and the order of its sums."""
    with one_torch_thread():
        model = _loaded(config)
        with _explaining(model.files, "cannot embed these inputs"), torch.inference_mode():
            return [model.vector(item).cpu().numpy().copy() for item in items]


class _TextModel:
    def __init__(self, files: ModelFiles) -> None:
        self.files, self._pooling, self._is_normalised = files, files.pooling, "Normalize" in files.modules
        self._network, _ = _network(files, "text_model")
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **_NO_CODE)
        stated = files.settings("sentence_bert_config.json")
        self._lowers = stated.get("do_lower_case", False)
        positions = getattr(self._network.config, "max_position_embeddings", _USUAL_TOKENS)
        self._most_tokens = stated.get("max_seq_length") or min(self._tokenizer.model_max_length, positions)

    def vector(self, item: Item) -> torch.Tensor:
        text = str(item).lower() if self._lowers else str(item)
        tokens = self._tokenizer(text, truncation=True, max_length=self._most_tokens)["input_ids"]
        # Some tokenizers add no token of their own, and a network needs one.
        tokens = torch.tensor([tokens or [self._tokenizer.eos_token_id or 0]], device=self._network.device)
        states = self._network(input_ids=tokens).last_hidden_state[0]
        vector = {"mean": states.mean(dim=0), "cls": states[0], "lasttoken": states[-1]}[self._pooling]
        return torch.nn.functional.normalize(vector, dim=0) if self._is_normalised else vector


class _ImageModel:
    def __init__(self, files: ModelFiles, white: float) -> None:
        self.files, self._white = files, white
        self._network, self._has_pooler = _network(files, "vision_model")
        # By Pillow, so that the vectors do not depend on whether torchvision is installed.
        self._processor = transformers.AutoImageProcessor.from_pretrained(
            files.folder, backend="pil", **_NO_CODE
        )

    def vector(self, item: Item) -> torch.Tensor:
        pixels = np.clip(np.asarray(item) * (255 / self._white), 0, 255).round().astype(np.uint8)
        prepared = self._processor(Image.fromarray(pixels).convert("RGB"), return_tensors="pt")
        output = self._network(**prepared.to(self._network.device))
        pooled = output.get("pooler_output") if self._has_pooler else None
        return output.last_hidden_state[0, 0] if pooled is None else pooled.flatten()


@lru_cache(maxsize=1)
def _loaded(config: Embed) -> _TextModel | _ImageModel:
    assert config.model and config.revision
    files = ModelFiles.of(config.model, config.revision)
    with _explaining(files, "cannot be loaded"), _quietly():
        return _ImageModel(files, config.white) if config.white else _TextModel(files)


def _network(files: ModelFiles, tower: str) -> tuple[Any, bool]:
    """The part that encodes, and whether its pooler was trained. `tower` is its name in a model of two."""
    if files.settings("config.json").get("model_type") not in transformers.CONFIG_MAPPING:
        raise files.refusal(
            "is of a type that transformers lacks, and prexp runs no code that a model brings"
        )
    network, loading = transformers.AutoModel.from_pretrained(
        files.folder,
        use_safetensors=True,
        dtype=torch.float32,
        attn_implementation="eager",  # a model's config could name a kernel, to be fetched and run
        output_loading_info=True,
        **_NO_CODE,
    )
    # What the file lacks is drawn at random.
    if untrained := sorted(name for name in loading["missing_keys"] if "pooler." not in name):
        raise files.refusal(f"lacks some of its weights, such as {untrained[0]}")
    encoder = network.get_encoder() if network.config.is_encoder_decoder else getattr(network, tower, network)
    return encoder.to(best_device()).eval(), not loading["missing_keys"]


@contextmanager
def _explaining(files: ModelFiles, fault: str) -> Iterator[None]:
    try:
        yield
    except PrexpError:
        raise
    except Exception as error:
        raise files.refusal(f"{fault} ({reason(error)[:300]})") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Without a progress bar from each worker."""
    showed = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        if showed:
            transformers.logging.enable_progress_bar()
