"""Turns SmolLM2's or SmolLM3's published weights into a 4-bit GGUF file. Runs in a child process."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 - teaches numpy the bfloat16 that the weights are stored in
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from connectors import child
from connectors.errors import Cancelled
from connectors.models.fetch import cannot_save

_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


def to_gguf(source: Path, target: Path) -> None:
    """Reports (tensors done, tensors in all)."""
    config = _read_json(source / "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"])
    _add_shape(writer, config)
    _add_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    keys: dict[str, Path] = {}
    for file in sorted(source.glob("model*.safetensors")):
        with safe_open(file, framework="numpy") as weights:
            keys |= dict.fromkeys(weights.keys(), file)
    for done, (key, file) in enumerate(keys.items()):
        if child.stop_requested.is_set():
            raise Cancelled()
        child.report((done, len(keys)))
        # Opened afresh each time, or all the weights would end up mapped into memory at once.
        with safe_open(file, framework="numpy") as weights:
            tensor = weights.get_tensor(key).astype(np.float32)
        if heads := rotary_heads.get(key.split(".")[-2]):
            tensor = _interleave(tensor, heads)
        name = names.get_name(key, try_suffixes=(".weight",))
        assert name, key
        kind = _precision(name, tensor)
        writer.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
    except OSError as error:
        raise cannot_save(error) from None


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _precision(name: str, tensor: NDArray[np.float32]) -> gguf.GGMLQuantizationType:
    if tensor.ndim == 1:
        return gguf.GGMLQuantizationType.F32
    # The embedding doubles as the output layer, where rounding changes the choice of word most.
    return gguf.GGMLQuantizationType.Q8_0 if name == "token_embd.weight" else gguf.GGMLQuantizationType.Q4_0


def _interleave(tensor: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head; the published weights pair its two halves."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in added
    }
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = _read_json(source / "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or (source / "chat_template.jinja").read_text("utf-8"))
