"""Tiny models with random weights. They talk nonsense, but take the runtimes through all their steps."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from connectors.models.convert import to_gguf

_WIDTH = 64
_END = "<|im_end|>"
_TOKENS = [_END, *string.ascii_letters, "He"]


def write(folder: Path) -> Path:
    """In the published format first, so that the conversion is tried too."""
    config = {
        "vocab_size": len(_TOKENS), "max_position_embeddings": 4096, "hidden_size": _WIDTH,
        "intermediate_size": _WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1,
        "num_key_value_heads": 1, "rms_norm_eps": 1e-5, "rope_theta": 1e4,
        "bos_token_id": 0, "eos_token_id": 0, "model_type": "llama",
    }  # fmt: skip
    vocabulary = {"vocab": {token: number for number, token in enumerate(_TOKENS)}, "merges": ["H e"]}
    files = {
        "config": config,
        "tokenizer": {"model": vocabulary, "added_tokens": [{"content": _END, "id": 0, "special": True}]},
        "tokenizer_config": {"chat_template": "{% for turn in messages %}{{ turn.content }}{% endfor %}"},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content), "utf-8")
    matrices = [*(f"self_attn.{part}" for part in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]
    shapes: dict[str, tuple[int, ...]] = {"embed_tokens": (len(_TOKENS), _WIDTH), "norm": (_WIDTH,)}
    shapes |= {f"layers.0.{name}_proj": (_WIDTH, _WIDTH) for name in matrices}
    shapes |= {f"layers.0.{name}_layernorm": (_WIDTH,) for name in ("input", "post_attention")}
    random = np.random.default_rng(0)
    weights = {f"model.{name}.weight": random.random(shape, np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    to_gguf(folder, folder / "toy.gguf")
    return folder / "toy.gguf"


def write_encoder(folder: Path) -> Path:
    """Like the models that sort and rank. It knows the words of one letter."""
    config = {
        "model_type": "bert", "hidden_size": _WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1,
        "layer_norm_eps": 1e-5,
    }  # fmt: skip
    pieces = ["<s>", "<unk>", "</s>", *(f"▁{letter}" for letter in string.ascii_lowercase)]
    tokenizer = {
        "model": {"vocab": [[piece, -1] for piece in pieces], "unk_id": 1},
        "added_tokens": [{"id": 0}, {"id": 2}],
        "normalizer": {"precompiled_charsmap": ""},
    }
    outputs = ["encoder.layer.0.attention.output", "encoder.layer.0.output"]
    dense = [f"encoder.layer.0.attention.self.{part}" for part in ("query", "key", "value")]
    dense += [f"{name}.dense" for name in (*outputs, "encoder.layer.0.intermediate")]
    norms = [f"{name}.LayerNorm" for name in (*outputs, "embeddings")]
    tables = [f"embeddings.{name}_embeddings" for name in ("word", "position", "token_type")]
    shapes: dict[str, tuple[int, ...]] = {f"{name}.weight": (_WIDTH, _WIDTH) for name in dense + tables}
    shapes |= {f"{name}.weight": (_WIDTH,) for name in norms}
    shapes |= {f"{name}.bias": (_WIDTH,) for name in dense + norms}
    random = np.random.default_rng(0)
    weights = {name: random.random(shape, np.float32) for name, shape in shapes.items()}
    texts = {"config": json.dumps(config), "tokenizer": json.dumps(tokenizer)}
    save_file(weights, folder / "toy.safetensors", metadata=texts)
    return folder / "toy.safetensors"
