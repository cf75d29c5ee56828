"""Tiny pretrained models, made on the spot, and the skips of the tests that need the extra `networks`."""

from importlib.util import find_spec
from pathlib import Path

import pytest

WORDS = "ball goal team salt soup oven rain snow wind the and a"


def skip_without(*libraries):
    for library in libraries:
        if not find_spec(library):
            pytest.skip(f"{library} is not installed; `make torch` does that")


def tiny_text_model(folder="tiny", seed=0):
    skip_without("torch", "transformers")
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split()]
    BertTokenizer({token: code for code, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=24, **sizes)).save_pretrained(folder)
    return Path(folder).resolve()


def tiny_image_model(folder="tiny"):
    """Like most of its kind that classify, it has no weights for its pooler."""
    skip_without("torch", "transformers")
    import torch
    from transformers import ViTConfig, ViTImageProcessorPil, ViTModel

    ViTImageProcessorPil(size={"height": 8, "width": 8}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    ViTModel(ViTConfig(image_size=8, patch_size=4, **sizes), add_pooling_layer=False).save_pretrained(folder)
    return Path(folder).resolve()


def prepare_for(option):
    """For the tests of every option and every ready study."""
    if option in ("supervision/gan", "experiment/gan"):
        skip_without("torch")
    if option in ("preprocess/embed", "experiment/embeddings"):
        tiny_text_model()
