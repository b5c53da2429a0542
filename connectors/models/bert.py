"""A small BERT, which both the embedder and the reranker are. Runs in their child processes."""

import base64
import functools
import json
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Read when numpy loads. With matrices this small, more threads only take cores from the person.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

from connectors import child
from connectors.errors import Cancelled, SaysoError, Unavailable

Matrix = NDArray[np.float32]
_TEXTS_AT_ONCE = 2
START, END = 0, 2
"""The tokens that enclose a text."""


@dataclass(frozen=True, eq=False)
class Taught:
    """Weights that teaching has added to the first `layers`: a low-rank pair (LoRA) for each dense layer."""

    layers: int
    weights: dict[str, Matrix]


UNTAUGHT = Taught(0, {})


def convert(source: Path, target: Path) -> None:
    """Packs the published files into one, at half the size."""
    with safe_open(source / "model.safetensors", framework="numpy") as weights:
        names = weights.keys()
        tensors = {n.removeprefix("roberta."): weights.get_tensor(n).astype(np.float16) for n in names}
    texts = {name: (source / f"{name}.json").read_text("utf-8") for name in ("config", "tokenizer")}
    try:
        save_file(tensors, target, metadata=texts)
    except SafetensorError:
        raise SaysoError(
            "The model could not be saved.", "Check that the disk has room, then try again."
        ) from None


@functools.cache
def load(path: Path, name: str) -> "Bert":
    try:
        return Bert(path)
    except SafetensorError:
        path.unlink()
        raise Unavailable(f"The {name}'s file was damaged.", "Sayso will download it again.") from None


@functools.cache
def load_taught(path: Path) -> Taught:
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
        weights = {name: file.get_tensor(name).astype(np.float32) for name in names}
        return Taught(int(file.metadata()["layers"]), weights)


class Bert:
    def __init__(self, path: Path) -> None:
        self._path = path
        file = safe_open(path, framework="numpy")
        self._config = json.loads(file.metadata()["config"])
        self._tokenizer = SentencePieceProcessor(model_proto=_sentencepiece(file.metadata()["tokenizer"]))
        is_roberta = self._config["model_type"] == "xlm-roberta"
        first_position = self._config["pad_token_id"] + 1 if is_roberta else 0
        # Four fifths of the file. Only the rows of the words at hand are read.
        self._words = file.get_slice("embeddings.word_embeddings.weight")
        names = file.keys()
        self._outer = {
            name: file.get_tensor(name).astype(np.float32)
            for name in names
            if not name.startswith(("encoder.", "embeddings.word_"))
        }
        self._positions = self._outer["embeddings.position_embeddings.weight"][first_position:]
        self._positions += self._outer["embeddings.token_type_embeddings.weight"][0]
        self._layers: dict[Taught, Callable[[Matrix], Matrix]] = {}
        self._building = threading.Lock()

    def pieces(self, text: str) -> list[int]:
        """The text's tokens. What looks like a special token is taken as plain text."""
        return list(self._tokenizer.encode(text.encode(errors="replace")))

    def read(self, ids: list[int], taught: Taught = UNTAUGHT, marks: Matrix | None = None) -> Matrix:
        """A row for each token. So has `marks`, which is added before the first layer."""
        if child.stop_requested.is_set():
            raise Cancelled()
        x: Matrix = np.concatenate([self._words[one : one + 1] for one in ids], dtype=np.float32)
        x += self._positions[: len(ids)]
        x -= x.mean(axis=1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        x = x * self._outer["embeddings.LayerNorm.weight"] + self._outer["embeddings.LayerNorm.bias"]
        with self._building:
            if taught not in self._layers:
                self._layers[taught] = self._built(taught)
        return self._layers[taught](x if marks is None else x + marks)

    def read_each(self, texts: Iterable[list[int]]) -> list[Matrix]:
        with ThreadPoolExecutor(_TEXTS_AT_ONCE) as threads:
            return list(threads.map(self.read, texts))

    def dense(self, name: str, x: Matrix) -> Matrix:
        """One that is not inside the layers."""
        y: Matrix = x @ self._outer[f"{name}.weight"].T + self._outer[f"{name}.bias"]
        return y

    def _built(self, taught: Taught) -> Callable[[Matrix], Matrix]:
        from connectors.models.bert_layers import layers  # late: teaching needs only the tokens

        with safe_open(self._path, framework="numpy") as file:

            def weight(name: str) -> Matrix:
                values: Matrix = file.get_tensor(name).astype(np.float32)
                if f"{(dense := name.removesuffix('.weight'))}.up" in taught.weights:
                    values += taught.weights[f"{dense}.up"] @ taught.weights[f"{dense}.down"]
                return values

            return layers(weight, taught.layers or self._config["num_hidden_layers"], self._config)


def _sentencepiece(tokenizer: str) -> bytes:
    """The published vocabulary in its first form. The tokenizers library would take 300 MB more for it."""
    published, model = json.loads(tokenizer), ModelProto()
    for piece, score in published["model"]["vocab"]:
        model.pieces.add(piece=piece, score=score)
    for special in published["added_tokens"]:
        model.pieces[special["id"]].type = ModelProto.SentencePiece.CONTROL
    model.pieces[published["model"]["unk_id"]].type = ModelProto.SentencePiece.UNKNOWN
    model.normalizer_spec.precompiled_charsmap = base64.b64decode(
        published["normalizer"]["precompiled_charsmap"]
    )
    return bytes(model.SerializeToString())
